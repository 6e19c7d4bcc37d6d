import { useEffect } from "preact/hooks";
import { act } from "../data/api.ts";
import { serviceUrl } from "../data/route.ts";
import { signal, useSignal } from "../data/signal.ts";
import { Dialog, DialogButton } from "../ui/dialog.tsx";
import { Field, Form, listOf, type Values } from "../ui/form.tsx";
import { Snippet } from "../ui/snippet.tsx";
import { t } from "../words/index.ts";

/** Held apart from the button that issued it, which may leave the page as soon as the agent exists. */
export const issued = signal<{ agent: string; token: string | null } | null>(null);

export function AddAgent({ goal }: { goal: string }) {
  async function register({ id = "", capabilities }: Values): Promise<void> {
    const { agent, token } = await act("agent.register", {
      id: id.replace(/\s+/g, "-"),
      goals: [goal],
      capabilities: listOf(capabilities),
    });
    issued.set({ agent: agent.id, token });
  }
  return (
    <DialogButton label={t("Add agent")} look="primary">
      {(close) => (
        <Form submit={t("Get its token")} onCancel={close} onSubmit={(values) => register(values).then(close)}>
          <Field name="id" label={t("Short name")} required placeholder="builder" />
          <Field
            name="capabilities"
            label={t("Capabilities")}
            placeholder="code, review"
            hint={t("Optional. A todo may ask for them.")}
          />
        </Form>
      )}
    </DialogButton>
  );
}

export function TokenDialog({ goal }: { goal: string }) {
  const shown = useSignal(issued);
  const close = () => issued.set(null);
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
