import { act, type Goal } from "../data/api.ts";
import { NoteButton, TodoButton } from "../todo/forms.tsx";
import { Problem } from "../ui/bits.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Field, Form, useAction } from "../ui/form.tsx";
import { t } from "../words/index.ts";
import { type Health, HealthText } from "./health.tsx";

function EditGoal({ goal }: { goal: Goal }) {
  return (
    <DialogButton label={t("Edit goal")}>
      {(close) => (
        <Form
          submit={t("Save")}
          onCancel={close}
          onSubmit={(_, { objective, scope }) => act("goal.update", { goal: goal.id, objective, scope }).then(close)}
        >
          <Field name="objective" label={t("Objective")} required rows={3} initial={goal.objective} />
          <Field
            name="scope"
            label={t("Scope")}
            rows={4}
            initial={goal.scope}
            hint={t("What is in bounds, and what is not.")}
          />
        </Form>
      )}
    </DialogButton>
  );
}

export function GoalHeader({ goal, health }: { goal: Goal; health: Health | undefined }) {
  const { error, run } = useAction();
  const [owner, paused] = [goal.role === "owner", goal.status === "paused"];
  return (
    <>
      <div class="page-head">
        <div>
          <h1>{goal.id}</h1>
          <HealthText goal={goal} health={health} />
        </div>
        {goal.role !== "viewer" && goal.status !== "closed" && (
          <div class="actions">
            {owner && (
              <button
                type="button"
                onClick={() => run(() => act(paused ? "goal.resume" : "goal.pause", { goal: goal.id }))}
              >
                {t(paused ? "Resume" : "Pause")}
              </button>
            )}
            {owner && <EditGoal goal={goal} />}
            <NoteButton goal={goal.id} />
            <TodoButton goal={goal.id} look="primary" />
          </div>
        )}
      </div>
      <Problem error={error} />
    </>
  );
}
