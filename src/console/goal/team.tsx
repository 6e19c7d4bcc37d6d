import { act, type Goal, type OutputOf } from "../data/api.ts";
import { useQuery } from "../data/query.ts";
import { Empty, Loaded, Pill, Section, When } from "../ui/bits.tsx";
import { ConfirmButton, DialogButton } from "../ui/dialog.tsx";
import { Field, Form, type Values } from "../ui/form.tsx";
import { Pager, Table, usePages } from "../ui/lists.tsx";
import { named, t } from "../words/index.ts";
import { ROLE } from "../words/names.ts";
import { AddAgent, issued } from "./agent-token.tsx";

type Member = OutputOf<"member.list">["members"][number];

function Remove({ goal, member: { kind, id } }: { goal: string; member: Member }) {
  return (
    <ConfirmButton
      label={t("Remove")}
      look="small danger"
      consequence={t("{member} will no longer see this goal or work on it.", { member: id })}
      run={() => act("member.remove", { goal, [kind]: id })}
    />
  );
}

function AgentActions({ goal, member }: { goal: string; member: Member }) {
  const agent = member.id;
  const rotate = () => act("token.rotate", { agent }).then(({ token }) => issued.set({ agent, token }));
  return (
    <div class="actions end">
      <ConfirmButton
        label={t("New token")}
        consequence={t("Any token that {agent} has now stops working, in all its goals.", { agent })}
        run={rotate}
      />
      {member.has_token && (
        <ConfirmButton
          label={t("Revoke token")}
          consequence={t("Any token that {agent} has now stops working, in all its goals.", { agent })}
          run={() => act("token.revoke", { agent })}
        />
      )}
      <Remove goal={goal} member={member} />
    </div>
  );
}

function SetPerson({ goal, member }: { goal: string; member?: Member }) {
  const save = ({ person = member?.id, role }: Values) =>
    act("member.set", { goal, person, role: role as Member["role"] });
  return (
    <DialogButton label={t(member ? "Change role" : "Add person")} title={member?.id} look={member && "small"}>
      {(close) => (
        <Form submit={t("Save")} onCancel={close} onSubmit={(values) => save(values).then(close)}>
          {!member && (
            <Field
              name="person"
              label={t("Person")}
              required
              hint={t("The id that the admin gave them with “loopgate person add”.")}
            />
          )}
          <Field
            name="role"
            label={t("Role")}
            initial={member?.role ?? "member"}
            options={Object.keys(ROLE).map((role) => [role, named(ROLE, role)])}
            hint={t("Owners run the goal and answer its gates. Members add todos and notes. Viewers read.")}
          />
        </Form>
      )}
    </DialogButton>
  );
}

function Name({ id, name }: Member) {
  return (
    <span class="holder">
      <span class="avatar" aria-hidden="true">
        {id.slice(0, 1)}
      </span>
      <b>{id}</b> <small>{name}</small>
    </span>
  );
}

function Members({ goal, members }: { goal: Goal; members: Member[] }) {
  const owner = goal.role === "owner" && goal.status !== "closed";
  const agents = members.filter(({ kind }) => kind === "agent");
  const people = members.filter(({ kind }) => kind === "person");
  return (
    <>
      <Section title={t("Agents")} aside={owner && <AddAgent goal={goal.id} />}>
        {agents.length === 0 ? (
          <Empty title={t("No agents here")}>{t("An owner adds one, and gets its token.")}</Empty>
        ) : (
          <Table
            rows={agents}
            rowKey={({ id }) => id}
            columns={[
              [t("Agent"), Name, "name"],
              [t("Last seen"), ({ last_seen_at }) => (last_seen_at ? <When at={last_seen_at} /> : t("Never"))],
              [t("Capabilities"), ({ capabilities }) => capabilities.join(", ")],
              [
                t("Token"),
                ({ has_token }) => (
                  <Pill tone={has_token ? "done" : "failed"}>{t(has_token ? "Valid" : "Revoked")}</Pill>
                ),
              ],
              owner && [t("Actions"), (member) => <AgentActions goal={goal.id} member={member} />, "controls"],
            ]}
          />
        )}
      </Section>
      {people.length > 0 && (
        <Section title={t("People")} aside={owner && <SetPerson goal={goal.id} />}>
          <Table
            rows={people}
            rowKey={({ id }) => id}
            columns={[
              [t("Person"), Name, "name"],
              [t("Role"), ({ role }) => named(ROLE, role)],
              owner && [
                t("Actions"),
                (member) => (
                  <div class="actions end">
                    <SetPerson goal={goal.id} member={member} />
                    <Remove goal={goal.id} member={member} />
                  </div>
                ),
                "controls",
              ],
            ]}
          />
        </Section>
      )}
    </>
  );
}

export function Team({ goal }: { goal: Goal }) {
  const pages = usePages();
  const query = useQuery("member.list", { goal: goal.id, limit: 100, cursor: pages.cursor }, { keep: true });
  return (
    <Loaded query={query}>
      {({ members, next_cursor }) => (
        <>
          <Members goal={goal} members={members} />
          <Pager pages={pages} next={next_cursor} />
        </>
      )}
    </Loaded>
  );
}
