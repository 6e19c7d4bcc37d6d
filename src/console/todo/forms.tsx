import { act, type Todo } from "../data/api.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Field, Form, type FormValues, listOf } from "../ui/form.tsx";
import { t } from "../words/index.ts";

function fieldsOf({
  title,
  description,
  priority,
  review,
  requires,
  capabilities,
  write_scope,
  depends_on,
}: Partial<FormValues>) {
  return {
    title,
    description,
    priority: priority as Todo["priority"] | undefined,
    review: review === "" ? null : (review as Todo["review"] | undefined),
    requires: listOf(requires),
    capabilities: listOf(capabilities),
    write_scope: listOf(write_scope),
    depends_on: listOf(depends_on),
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
  return (
    <DialogButton label={t(todo ? "Edit" : "Add todo")} look={look}>
      {(close) => (
        <Form
          submit={t(todo ? "Save" : "Add todo")}
          onCancel={close}
          onSubmit={(...typed) => save(...typed).then(close)}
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
              <Field
                name="requires"
                label={t("Evidence needed")}
                placeholder="tests, lint"
                initial={todo?.requires.join(", ")}
              />
              <Field
                name="capabilities"
                label={t("Capabilities")}
                placeholder="code"
                initial={todo?.capabilities.join(", ")}
              />
              <Field
                name="write_scope"
                label={t("Write scope")}
                placeholder="src/api/**"
                initial={todo?.write_scope.join(", ")}
              />
              <Field
                name="depends_on"
                label={t("Depends on")}
                placeholder={t("Ids of todos")}
                initial={todo?.depends_on.join(", ")}
              />
            </div>
          </details>
          {todo && <EditWarning todo={todo} />}
        </Form>
      )}
    </DialogButton>
  );
}

export function NoteButton({ goal, todo, look }: { goal: string; todo?: string; look?: string }) {
  return (
    <DialogButton label={t("Leave a note")} look={look}>
      {(close) => (
        <Form
          submit={t("Save")}
          onCancel={close}
          onSubmit={({ text = "" }) => act("note.add", { goal, todo, text }).then(close)}
        >
          <Field
            name="text"
            label={t("Note")}
            required
            rows={4}
            hint={t("Agents read it in the briefs of their later turns.")}
          />
        </Form>
      )}
    </DialogButton>
  );
}
