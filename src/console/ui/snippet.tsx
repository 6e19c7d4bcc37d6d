import { useRef, useState } from "preact/hooks";
import { t } from "../words/index.ts";

export function Snippet({ text }: { text: string }) {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState(false);
  /** The clipboard is there only over HTTPS and on loopback. Elsewhere, the text is left selected. */
  function copy(): void {
    if (code.current) getSelection()?.selectAllChildren(code.current);
    navigator.clipboard?.writeText(text).then(
      () => setCopied(true),
      () => setCopied(false),
    );
  }
  return (
    <div class="snippet">
      <code ref={code}>{text}</code>
      <button type="button" class="small" onClick={copy}>
        {t(copied ? "Copied" : "Copy")}
      </button>
    </div>
  );
}
