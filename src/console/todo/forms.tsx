import { act, type Todo } from "../data/api.ts";
import { FormButton } from "../ui/dialog.tsx";
import { Field, type FormValues, listOf } from "../ui/form.tsx";
import { t } from "../words/index.ts";

type Condition = "requires" | "capabilities" | "write_scope" | "depends_on";

function fieldsOf({ title, description, priority, review, ...lists }: Partial<FormValues>) {
  return {
    title,
    description,
    priority: priority as Todo["priority"] | undefined,
    review: review === "" ? null : (review as Todo["review"] | undefined),
    requires: listOf(lists.requires),
    capabilities: listOf(lists.capabilities),
    write_scope: listOf(lists.write_scope),
    depends_on: listOf(lists.depends_on),
  };
}

/** Says, before the owner saves, which changes would cost the work that has been done. */
function EditWarning({ todo: { in_review, description } }: { todo: Todo }) {
  const fields = t(
    description ? "the description or the evidence needed" : "the title, the description or the evidence needed",
  );
  return in_review ? (
    <p role="note" class="callout">
      {t("This todo is in review. Changing {fields} withdraws the review, and the work is done again.", { fields })}
    </p>
  ) : (
    <small>{t("Changing {fields} makes its evidence stale, unless that evidence names a ref.", { fields })}</small>
  );
}

export function TodoButton({ goal, todo, look }: { goal: string; todo?: Todo; look: string }) {
  const save = (values: FormValues, changed: Partial<FormValues>) =>
    todo
      ? act("todo.edit", { goal, todo: todo.id, ...fieldsOf(changed) })
      : act("todo.add", { goal, ...fieldsOf(values), title: values.title ?? "" });
  const condition = (name: Condition, label: string, placeholder: string) => (
    <Field name={name} label={label} placeholder={placeholder} initial={todo?.[name].join(", ")} />
  );
  return (
    <FormButton
      label={t(todo ? "Edit" : "Add todo")}
      look={look}
      submit={t(todo ? "Save" : "Add todo")}
      onSubmit={save}
    >
      <Field name="title" label={t("Title")} required initial={todo?.title} />
      <Field name="description" label={t("Description")} rows={4} initial={todo?.description} />
      <div class="pair">
        <Field
          name="priority"
          label={t("Priority")}
          initial={todo?.priority ?? "P2"}
          options={["P0", "P1", "P2", "P3"].map((level) => [level, level])}
        />
        <Field
          name="review"
          label={t("Reviewed by")}
          initial={todo?.review}
          options={[
            ["", t("Nobody")],
            ["agent", t("Another agent")],
            ["person", t("A person")],
          ]}
        />
      </div>
      <details>
        <summary>{t("Conditions, each a list with commas")}</summary>
        <div class="pair">
          {condition("requires", t("Evidence needed"), "tests, lint")}
          {condition("capabilities", t("Capabilities"), "code")}
          {condition("write_scope", t("Write scope"), "src/api/**")}
          {condition("depends_on", t("Depends on"), t("Ids of todos"))}
        </div>
      </details>
      {todo && <EditWarning todo={todo} />}
    </FormButton>
  );
}

export function NoteButton({ goal, todo, look }: { goal: string; todo?: string; look?: string }) {
  const save = ({ text = "" }: FormValues) => act("note.add", { goal, todo, text });
  return (
    <FormButton label={t("Leave a note")} look={look} onSubmit={save}>
      <Field
        name="text"
        label={t("Note")}
        required
        rows={4}
        hint={t("Agents read it in the briefs of their later turns.")}
      />
    </FormButton>
  );
}
