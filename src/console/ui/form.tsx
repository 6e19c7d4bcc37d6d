import type { ComponentChildren } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { t } from "../words/index.ts";
import { ErrorMessage } from "./elements.tsx";

export type FormValues = Record<string, string>;

/** Runs one change at a time, and keeps its failure for the page to show. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: unknown }>({});
  const running = useRef(false);
  function run(change: () => Promise<unknown>): void {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    void change()
      .then(
        () => setState({}),
        (error: unknown) => setState({ error }),
      )
      .finally(() => (running.current = false));
  }
  return { ...state, run };
}

export interface FormProps {
  submit: string;
  danger?: boolean;
  /** `changed` holds only what the person edited, so that saving does not undo another's change to the rest. */
  onSubmit(values: FormValues, changed: Partial<FormValues>): Promise<unknown>;
  onCancel?(): void;
  children?: ComponentChildren;
}

export function Form({ submit, danger, onSubmit, onCancel, children }: FormProps) {
  const { busy, error, run } = useAction();
  const edited = useRef(new Set<string>());
  return (
    <form
      class="form"
      onInput={({ target }) => edited.current.add((target as HTMLInputElement).name)}
      onSubmit={(event) => {
        event.preventDefault();
        const entries = [...new FormData(event.currentTarget)].map(
          ([name, value]) => [name, (value as string).trim()] as const,
        );
        run(() =>
          onSubmit(
            Object.fromEntries(entries),
            Object.fromEntries(entries.filter(([name]) => edited.current.has(name))),
          ),
        );
      }}
    >
      {children}
      <ErrorMessage error={error} />
      <div class="actions end">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            {t("Cancel")}
          </button>
        )}
        <button type="submit" class={danger ? "danger solid" : "primary"} aria-busy={busy}>
          {submit}
        </button>
      </div>
    </form>
  );
}

interface FieldProps {
  name: string;
  label: string;
  initial?: string | number | null;
  hint?: string;
  placeholder?: string;
  required?: boolean;
  rows?: number;
  /** Makes it a number, with this step. */
  step?: number | "any";
  options?: readonly (readonly [value: string, label: string])[];
}

export function Field({ name, label, initial, hint, placeholder, required, rows, step, options }: FieldProps) {
  const id = useId();
  // Taken once: the page behind a form goes on changing.
  const [start] = useState(String(initial ?? ""));
  const common = { id, name, required, "aria-describedby": hint && `${id}-hint` };
  const typed = { ...common, placeholder, defaultValue: start, autocomplete: "off" };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options && (
        <select {...common}>
          {options.map(([value, text]) => (
            <option key={value} value={value} selected={value === start}>
              {text}
            </option>
          ))}
        </select>
      )}
      {rows && <textarea {...typed} rows={rows} />}
      {step && <input {...typed} type="number" min={0} step={step} />}
      {!options && !rows && !step && <input {...typed} type="text" />}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** Undefined stays undefined, which leaves the field as it is; blank clears it. */
export function numberOf(typed: string | undefined): number | null | undefined {
  if (typed === undefined) return undefined;
  return typed === "" ? null : Number(typed);
}

export function listOf(typed: string | undefined): string[] | undefined {
  return typed
    ?.split(/[,，、]/)
    .map((item) => item.trim())
    .filter(Boolean);
}
