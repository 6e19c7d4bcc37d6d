import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { act, type Goal, type OutputOf } from "../data/api.ts";
import { serviceUrl } from "../data/route.ts";
import { ConfirmButton, Dialog, FormButton } from "../ui/dialog.tsx";
import { Avatar, Empty, Pill, Section, Snippet, When } from "../ui/elements.tsx";
import { Field, type FormValues, listOf } from "../ui/form.tsx";
import { Paged, Table, usePagedQuery } from "../ui/lists.tsx";
import { named, t } from "../words/index.ts";
import { ROLE } from "../words/names.ts";

/** Held apart from the button that issued it, which may leave the page as soon as the agent exists. */
const issued = signal<{ agent: string; token: string | null } | null>(null);

export function AddAgent({ goal }: { goal: string }) {
  async function register({ id = "", capabilities }: FormValues): Promise<void> {
    const { agent, token } = await act("agent.register", {
      id: id.replace(/\s+/g, "-"),
      goals: [goal],
      capabilities: listOf(capabilities),
    });
    issued.value = { agent: agent.id, token };
  }
  return (
    <FormButton label={t("Add agent")} look="primary" submit={t("Get its token")} onSubmit={register}>
      <Field name="id" label={t("Short name")} required placeholder="builder" />
      <Field
        name="capabilities"
        label={t("Capabilities")}
        placeholder="code, review"
        hint={t("Optional. A todo may ask for them.")}
      />
    </FormButton>
  );
}

export function TokenDialog({ goal }: { goal: string }) {
  const shown = issued.value;
  const close = () => {
    issued.value = null;
  };
  useEffect(() => close, []);
  if (!shown) return null;
  return (
    <Dialog title={t("The token of {agent}", { agent: shown.agent })} onClose={close}>
      {shown.token ? (
        <>
          <p>{t("It is shown only now. Set these where the agent runs:")}</p>
          <Snippet
            text={`export LOOPGATE_URL=${serviceUrl}\nexport LOOPGATE_GOAL=${goal}\nexport LOOPGATE_TOKEN=${shown.token}`}
          />
          <p>{t("Then connect its host: claude-code, codex, opencode, cursor or shell.")}</p>
          <Snippet text="loopgate connect claude-code" />
          <p>{t("Or be the agent yourself, and watch the question reach your inbox:")}</p>
          <Snippet
            text={`curl $LOOPGATE_URL/v1/gate.ask -H "Authorization: Bearer $LOOPGATE_TOKEN" -d '{"goal": "${goal}", "question": "May I begin?"}'`}
          />
        </>
      ) : (
        <p>{t("The reply that held the token was lost. Issue a new one on the Team tab.")}</p>
      )}
      <div class="actions end">
        <button type="button" class="primary" onClick={close}>
          {t("I have copied it")}
        </button>
      </div>
    </Dialog>
  );
}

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
  const consequence = t("Any token that {agent} has now stops working, in all its goals.", { agent });
  const rotate = () => act("token.rotate", { agent }).then(({ token }) => (issued.value = { agent, token }));
  return (
    <div class="actions end">
      <ConfirmButton label={t("New token")} consequence={consequence} run={rotate} />
      {member.has_token && (
        <ConfirmButton label={t("Revoke token")} consequence={consequence} run={() => act("token.revoke", { agent })} />
      )}
      <Remove goal={goal} member={member} />
    </div>
  );
}

function SetPerson({ goal, member }: { goal: string; member?: Member }) {
  const save = ({ person = member?.id, role }: FormValues) =>
    act("member.set", { goal, person, role: role as Member["role"] });
  const label = t(member ? "Change role" : "Add person");
  return (
    <FormButton label={label} title={member?.id} look={member && "small"} onSubmit={save}>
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
    </FormButton>
  );
}

function Name({ id, name }: Member) {
  return (
    <span class="holder">
      <Avatar name={id} />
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
        <Table
          rows={agents}
          rowKey={({ id }) => id}
          columns={[
            [t("Agent"), Name, "name"],
            [t("Last seen"), ({ last_seen_at }) => (last_seen_at ? <When at={last_seen_at} /> : t("Never"))],
            [t("Capabilities"), ({ capabilities }) => capabilities.join(", ")],
            [
              t("Token"),
              ({ has_token }) => <Pill tone={has_token ? "done" : "failed"}>{t(has_token ? "Valid" : "Revoked")}</Pill>,
            ],
            owner && [t("Actions"), (member) => <AgentActions goal={goal.id} member={member} />, "controls"],
          ]}
          empty={<Empty title={t("No agents here")}>{t("An owner adds one, and gets its token.")}</Empty>}
        />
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
  const query = usePagedQuery("member.list", { goal: goal.id, limit: 100 });
  return <Paged query={query}>{({ members }) => <Members goal={goal} members={members} />}</Paged>;
}
