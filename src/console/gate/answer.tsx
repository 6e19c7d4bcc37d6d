import { useRef } from "preact/hooks";
import { act, type Gate } from "../data/api.ts";
import { Problem } from "../ui/bits.tsx";
import { useAction } from "../ui/form.tsx";
import { t } from "../words/index.ts";

type Option = Gate["options"][number];

/** An option's label is the agent's, so the page says beside it what the option really does. */
function effectOf({ effect }: Option, { blocks, kind, command }: Gate): string {
  if (command) return t(effect === "approve" ? "It runs this once." : "It is told no and goes on.");
  if (effect === "revise")
    return t(kind === "review" ? "Sends the work back, with your comment." : "Work goes on, with your comment.");
  if (effect === "approve") return t(kind === "review" ? "Completes the todo." : "Work goes on.");
  const rejected = {
    todo: "Blocks the todo until an owner reopens it.",
    goal: "Pauses the goal.",
    nothing: "Tells the agent no.",
  } as const;
  return t(rejected[blocks]);
}

export function Answer({ gate, onAnswered }: { gate: Gate; onAnswered?(label: string): void }) {
  const { busy, error, run } = useAction();
  const comment = useRef<HTMLTextAreaElement>(null);

  function choose(option: Option): void {
    const text = comment.current?.value.trim();
    if (option.effect === "revise" && !text) comment.current?.focus();
    run(async () => {
      if (option.effect === "revise" && !text) throw new Error(t("Say in the comment what should change."));
      await act("gate.answer", { goal: gate.goal, gate: gate.id, option: option.id, comment: text });
      onAnswered?.(option.label);
    });
  }

  const suggested = gate.recommend ?? gate.options.find(({ effect }) => effect === "approve")?.id;
  return (
    <div class="answer" aria-busy={busy}>
      <textarea
        ref={comment}
        rows={1}
        aria-label={t("Comment for the agent")}
        placeholder={t("Comment for the agent")}
      />
      <Problem error={error} />
      {gate.options.map((option) => (
        <div class="option" key={option.id}>
          <button
            type="button"
            class={option.effect === "reject" ? "danger" : option.id === suggested ? "primary" : ""}
            aria-describedby={`${gate.id}-${option.id}`}
            onClick={() => choose(option)}
          >
            {option.label}
          </button>
          <small id={`${gate.id}-${option.id}`}>
            {option.id === gate.recommend && <b>{t("Recommended.")} </b>}
            {effectOf(option, gate)}
            {option.description && <span>{option.description}</span>}
          </small>
        </div>
      ))}
    </div>
  );
}
