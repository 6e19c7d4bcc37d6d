import { act } from "../data/api.ts";
import { language } from "../data/preferences.ts";
import { goalPath, navigate } from "../data/route.ts";
import { Field, Form, type Values } from "../ui/form.tsx";
import { t } from "../words/index.ts";

async function create({ id = "", objective = "", plan }: Values): Promise<void> {
  const { goal } = await act("goal.create", {
    id: id.replace(/\s+/g, "-"),
    objective,
    plan: Boolean(plan),
    language: language.get(),
  });
  navigate(goalPath(goal.id));
}

export function NewGoalForm({ onCancel }: { onCancel?: () => void }) {
  return (
    <Form submit={t("Create goal")} onSubmit={create} onCancel={onCancel}>
      <Field
        name="id"
        label={t("Short name")}
        required
        placeholder="ship-2"
        hint={t("Letters a to z, digits and dashes. Agents and links use it.")}
      />
      <Field
        name="objective"
        label={t("Objective")}
        required
        rows={3}
        placeholder={t("Ship version 2.0 with CSV export and no open security reports")}
      />
      <label class="check">
        <input type="checkbox" name="plan" defaultChecked />
        {t("Let the first agent break it into todos")}
      </label>
    </Form>
  );
}

export function Welcome() {
  return (
    <div class="welcome">
      <div>
        <h1>{t("Give your agents a goal")}</h1>
        <p>
          {t("Agents work on it for as long as it takes, within a quota, and stop to ask when a decision is yours.")}
        </p>
        <ol class="steps">
          <li>
            <strong>{t("Create a goal")}</strong>
            {t("Say what should be true at the end.")}
          </li>
          <li>
            <strong>{t("Add an agent")}</strong>
            {t("You get its token, and the commands that connect it.")}
          </li>
          <li>
            <strong>{t("Answer its gates")}</strong>
            {t("Here in the inbox, or in Slack or Lark.")}
          </li>
        </ol>
      </div>
      <div class="card padded">
        <NewGoalForm />
      </div>
    </div>
  );
}
