import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "../words/index.ts";
import { Form, type FormProps } from "./form.tsx";

interface DialogProps {
  title: string;
  /** A sheet slides in at the side, and closes on a click beside it, as nothing typed is at stake. */
  sheet?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, sheet, onClose, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    element.current?.showModal();
    element.current?.querySelector<HTMLElement>(sheet ? "h2" : "input, textarea")?.focus();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  return (
    <dialog
      ref={element}
      class={sheet ? "sheet" : "modal"}
      aria-labelledby={id}
      onClose={onClose}
      onMouseDown={({ target }) => sheet && target === element.current && onClose()}
    >
      <div class="dialog-body">
        <div class="dialog-head">
          <h2 id={id} tabIndex={-1}>
            {title}
          </h2>
          <button type="button" class="quiet close" aria-label={t("Close")} onClick={onClose}>
            ×
          </button>
        </div>
        {children}
      </div>
    </dialog>
  );
}

interface FormButtonProps extends Omit<FormProps, "submit" | "onCancel"> {
  label: string;
  title?: string;
  look?: string;
  submit?: string;
}

/** Opens a form in a dialog, which closes once the form has been submitted without an error. */
export function FormButton({ label, title = label, look, submit = t("Save"), onSubmit, ...form }: FormButtonProps) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <button type="button" class={look} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && (
        <Dialog title={title} onClose={close}>
          <Form {...form} submit={submit} onCancel={close} onSubmit={(...typed) => onSubmit(...typed).then(close)} />
        </Dialog>
      )}
    </>
  );
}

interface ConfirmProps {
  label: string;
  /** What will happen. */
  consequence: string;
  look?: string;
  run(): Promise<unknown>;
}

export function ConfirmButton({ label, consequence, look = "small", run }: ConfirmProps) {
  return (
    <FormButton label={label} look={look} submit={label} danger onSubmit={() => run()}>
      <p>{consequence}</p>
    </FormButton>
  );
}
