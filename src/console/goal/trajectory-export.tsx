import { type Goal, read } from "../data/api.ts";
import { language } from "../data/preferences.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Field, Form, type Values } from "../ui/form.tsx";
import { t } from "../words/index.ts";

function download(name: string, type: string, text: string): void {
  const link = Object.assign(document.createElement("a"), {
    download: name,
    href: URL.createObjectURL(new Blob([text], { type })),
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

export function ExportButton({ goal, period }: { goal: Goal; period: { from?: string; to?: string } }) {
  /** The file's name leaves out the goal's, which is text like any other. */
  async function save({ format, text }: Values): Promise<void> {
    const { svg, trajectory } = await read("trajectory.export", {
      goal: goal.id,
      ...period,
      include_text: Boolean(text),
      language: language.get(),
    });
    if (format === "svg") download("trajectory.svg", "image/svg+xml", svg);
    else download("trajectory.json", "application/json", JSON.stringify(trajectory));
  }
  return (
    <DialogButton label={t("Export")} title={t("Export for sharing")}>
      {(close) => (
        <Form submit={t("Download")} onCancel={close} onSubmit={(values) => save(values).then(close)}>
          <p>
            {t(
              "The file holds the shapes, times and counts of the period shown. It has no titles, names, paths or links.",
            )}
          </p>
          <Field
            name="format"
            label={t("Format")}
            initial="svg"
            options={[
              ["svg", t("Picture (SVG)")],
              ["json", t("Data (JSON)")],
            ]}
          />
          {goal.role === "owner" && (
            <label class="check">
              <input type="checkbox" name="text" />
              {t("Include the objective, agents' names, titles and questions")}
            </label>
          )}
        </Form>
      )}
    </DialogButton>
  );
}
