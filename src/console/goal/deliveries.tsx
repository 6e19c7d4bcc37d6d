import { type Goal, type OutputOf } from "../data/api.ts";
import { gatePath } from "../data/route.ts";
import { Empty, Link, Loaded, Pill, Section, Snippet, When } from "../ui/elements.tsx";
import { Pager, Table, usePagedQuery } from "../ui/lists.tsx";
import { named, t } from "../words/index.ts";
import { DELIVERY, MESSAGE, PLATFORM } from "../words/names.ts";

type Message = OutputOf<"delivery.list">["deliveries"][number];

function State({ status, error }: Pick<Message, "status" | "error">) {
  return (
    <>
      <Pill tone={status}>{named(DELIVERY, status)}</Pill> {error && <small>{error}</small>}
    </>
  );
}

function Place({ platform, channel }: Pick<Message, "platform" | "channel">) {
  return (
    <>
      {named(PLATFORM, platform)} {channel && <code>{channel}</code>}
    </>
  );
}

export function Deliveries({ goal }: { goal: Goal }) {
  const query = usePagedQuery("delivery.list", { goal: goal.id });
  const what = ({ kind, subject, question }: Message) =>
    subject && question ? <Link href={gatePath(goal.id, subject)} text={question} clamp /> : named(MESSAGE, kind);
  return (
    <>
      <Section title={t("Channels")}>
        <Table
          rows={goal.channels}
          rowKey={({ platform, channel }) => platform + channel}
          columns={[
            [t("Channel"), Place],
            [t("Status"), State, "lead"],
          ]}
          empty={
            <Empty title={t("No channel shows this goal")}>
              {t("Once Slack or Lark is set up, bind a channel, and its gates arrive there as cards.")}
              <Snippet text={`loopgate channel bind --goal ${goal.id} --platform slack --channel C0123456789`} />
            </Empty>
          }
        />
      </Section>
      <Loaded query={query}>
        {({ deliveries }) =>
          deliveries.length > 0 && (
            <Section title={t("Messages")}>
              <Table
                rows={deliveries}
                rowKey={(_, index) => index}
                columns={[
                  [t("Message"), what, "lead"],
                  [t("Channel"), Place],
                  [t("Status"), State],
                  [t("Last delivered"), ({ delivered_at }) => delivered_at && <When at={delivered_at} />],
                  [t("Next try"), ({ status, due_at }) => status !== "delivered" && due_at && <When at={due_at} />],
                ]}
              />
              <Pager query={query} />
            </Section>
          )
        }
      </Loaded>
    </>
  );
}
