/** The lines of one file's diff, and the comments that are being written on them. */
import { useComputed } from "@preact/signals";
import { Fragment } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { LINE_COMMENT_LIMITS as LIMITS } from "../../shared/line-comments.ts";
import { shorten, storable } from "../../shared/text.ts";
import { type Draft, forget, type LineDraft, placeKey, writtenLines } from "../data/drafts.ts";
import { useFetched } from "../data/files.ts";
import { Exact } from "../ui/elements.tsx";
import { t } from "../words/index.ts";
import type { Token } from "./highlight.ts";
import type { FileDiff, Row } from "./parse.ts";

/** Where comments go. Without one, the lines can only be read. */
export interface Commenting {
  draft: Draft;
  diff: string;
}

export const FIRST_ROWS = 200;
const MORE_ROWS = 1000;
const FIRST_CHARACTERS = 1000;

type CodeRow = Extract<Row, { old: unknown }>;

function Code({ text, tokens }: { text: string; tokens?: Token[] }) {
  const [most, setMost] = useState(FIRST_CHARACTERS);
  const shown = tokens ?? [{ text: text.slice(0, most) }];
  // A carriage return that ends a line is common enough to get a quiet mark. Anywhere else it is spelled out.
  const crlf = text.endsWith("\r") && text.length <= most;
  return (
    <code>
      {shown.map((token, index) => (
        <span key={index} class={token.look}>
          <Exact text={crlf && index === shown.length - 1 ? token.text.slice(0, -1) : token.text} />
        </span>
      ))}
      {crlf && <small title={t("This line ends in CRLF")}>CR</small>}
      {text.length > most && (
        <button type="button" class="small" onClick={() => setMost(most + Math.min(most * 9, 100_000))}>
          {t("{count} more characters", { count: text.length - most })}
        </button>
      )}
    </code>
  );
}

function Editor({ draft, place }: { draft: Draft; place: string }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const line = draft.typed.value.lines.find((one) => placeKey(one) === place);
  useLayoutEffect(() => {
    if (!line?.comment) box.current?.focus();
  }, []);
  if (!line) return null;
  const write = (comment: string) =>
    draft.change(({ lines }) => ({ lines: lines.map((one) => (placeKey(one) === place ? { ...one, comment } : one)) }));
  const remove = () => {
    box.current?.parentElement?.previousElementSibling?.querySelector("button")?.focus();
    forget(draft, { lines: [line] });
  };
  return (
    <div class="line-comment">
      <textarea
        ref={box}
        rows={2}
        aria-label={t("Your comment on line {line}", { line: String(line.line) })}
        placeholder={t("What should change here?")}
        value={line.comment}
        onInput={({ currentTarget }) => write(currentTarget.value)}
      />
      <button type="button" class="small" onClick={remove}>
        {t("Remove")}
      </button>
      {Array.from(line.comment.trim()).length > LIMITS.comment && (
        <p class="problem" role="alert">
          {t("A comment on a line can have {count} characters. Shorten it.", { count: LIMITS.comment })}
        </p>
      )}
    </div>
  );
}

function blankComment(file: FileDiff, row: CodeRow, diff: string): LineDraft {
  const side = row.new === null ? "old" : "new";
  const path = shorten(side === "old" ? file.oldPath : file.path, LIMITS.path);
  const code = storable(shorten(row.text, LIMITS.code).replace(/\r$/, ""));
  return { diff, path, side, line: row.new ?? row.old ?? 0, code, comment: "" };
}

const SIGN = { added: "+", removed: "−", same: "" };

interface LineProps {
  row: CodeRow;
  tokens?: Token[];
  /** One line of each file takes the Tab key, and the arrow keys lead to the others. */
  first: boolean;
  onComment?(row: Element | null): void;
}

function Line({ row, tokens, first, onComment }: LineProps) {
  const line = String(row.new ?? row.old);
  const numbers = (
    <>
      <span class="wide-only">{row.old}</span>
      <span class="wide-only">{row.new}</span>
      <span class="narrow-only">{line}</span>
    </>
  );
  return (
    <div class="line" data-kind={row.kind}>
      {onComment ? (
        <button
          type="button"
          class="numbers"
          tabIndex={first ? 0 : -1}
          aria-label={t(row.new === null ? "Comment on removed line {line}" : "Comment on line {line}", { line })}
          onClick={({ currentTarget }) => onComment(currentTarget.parentElement)}
        >
          {numbers}
        </button>
      ) : (
        <span class="numbers">{numbers}</span>
      )}
      <span class="sign">{SIGN[row.kind]}</span>
      <Code text={row.text} tokens={tokens} />
    </div>
  );
}

function stepThroughLines(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const buttons = step ? [...event.currentTarget.querySelectorAll<HTMLElement>("button.numbers")] : [];
  const at = buttons.findIndex((button) => button === event.target);
  if (!step || at < 0) return;
  event.preventDefault();
  buttons[at + step]?.focus();
}

function firstRows(file: FileDiff, most: number): Row[] {
  const rows: Row[] = [];
  for (const row of file.rows()) if (rows.push(row) >= most) break;
  return rows;
}

export function Lines({ file, total, commenting }: { file: FileDiff; total: number; commenting?: Commenting }) {
  const [most, setMost] = useState(FIRST_ROWS);
  const rows = useMemo(() => firstRows(file, most), [file, most]);
  // The lines are shown plain until the highlighter has come, and stay so if it never does.
  const highlighter = useFetched("highlight", () => import("./highlight.ts")).data;
  const coloured = useMemo(() => highlighter?.highlight(file.path, rows), [highlighter, rows]);
  // Only the places are watched here, so that a keystroke draws one comment again and not every line.
  const places = useComputed(() => {
    const here = commenting?.draft.typed.value.lines.filter(({ path }) => path === file.path || path === file.oldPath);
    return here?.map(placeKey).join("\n") ?? "";
  }).value.split("\n");
  const first = rows.find((row) => "old" in row);

  function drawn(row: Row) {
    if (!("old" in row)) {
      const text = row.kind === "no_newline" ? t("No newline at the end of the file") : row.text;
      return (
        <div class="line" data-kind={row.kind}>
          <Code text={text} />
        </div>
      );
    }
    if (!commenting) return <Line row={row} tokens={coloured?.get(row)} first={false} />;
    const { draft, diff } = commenting;
    const blank = blankComment(file, row, diff);
    const open = places.includes(placeKey(blank));
    const begin = (element: Element | null) =>
      open
        ? element?.nextElementSibling?.querySelector("textarea")?.focus()
        : draft.change((typed) => ({ lines: [...writtenLines(typed), blank] }));
    return (
      <>
        <Line row={row} tokens={coloured?.get(row)} first={row === first} onComment={begin} />
        {open && <Editor draft={draft} place={placeKey(blank)} />}
      </>
    );
  }

  return (
    <div class="diff-lines" onKeyDown={stepThroughLines}>
      {rows.map((row, index) => (
        <Fragment key={index}>{drawn(row)}</Fragment>
      ))}
      {total > rows.length && (
        <button type="button" class="rest" onClick={() => setMost(most + MORE_ROWS)}>
          {t("Show more ({count} lines left)", { count: total - rows.length })}
        </button>
      )}
    </div>
  );
}
