/** A diff as a list of files. However large it is, only what is near the screen is drawn. */
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { ApiError } from "../data/api.ts";
import { type Attachment, type Fetched, fetchText, useFetched } from "../data/files.ts";
import { Exact, LinesChanged, Pill } from "../ui/elements.tsx";
import { named, type Phrase, t } from "../words/index.ts";
import { FILE_MODE } from "../words/names.ts";
import { type Commenting, FIRST_ROWS, Lines } from "./lines.tsx";
import type { FileDiff } from "./parse.ts";

const FIRST_FILES = 30;
const MORE_FILES = 200;
const FILTER_FROM = 8;
/** A diff of ordinary size is drawn whole, so that the browser's search finds all of it. */
const DRAWN_AT_ONCE_BYTES = 60_000;
const ROW_PIXELS = 20;

export function useDiff(file: Attachment | null | undefined): Fetched<FileDiff[]> {
  return useFetched(file?.id ?? null, async () => {
    const [text, { parseDiff }] = await Promise.all([file ? fetchText(file) : "", import("./parse.ts")]);
    const files = parseDiff(text);
    if (!files) throw new ApiError("invalid_input", t("This file is not a diff that git wrote."));
    return files;
  });
}

/** Turns true, for good, when the element comes near the visible part of its sheet. */
function useApproached(already: boolean) {
  const element = useRef<HTMLDetailsElement>(null);
  const [approached, setApproached] = useState(already);
  useLayoutEffect(() => {
    if (approached || !element.current) return undefined;
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setApproached(true),
      { root: element.current.closest("dialog"), rootMargin: "800px" },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [approached]);
  return [element, approached] as const;
}

const STATUS: Record<FileDiff["status"], [label: Phrase, tone: string] | null> = {
  added: ["New", "done"],
  deleted: ["Deleted", "failed"],
  renamed: ["Renamed", "continue"],
  changed: null,
};

const PLAIN_MODE = "100644";

/** A link, a submodule or a program looks like any other file in a diff, so the page says which it is. */
function modeOf({ oldMode, newMode }: FileDiff): string | null {
  if (oldMode && newMode) return `${named(FILE_MODE, oldMode)} → ${named(FILE_MODE, newMode)}`;
  const mode = newMode ?? oldMode ?? PLAIN_MODE;
  return mode === PLAIN_MODE ? null : named(FILE_MODE, mode);
}

function whyNoLines({ binary, status, oldMode, newMode }: FileDiff): Phrase {
  if (binary) return "A binary file. Its content is not shown.";
  if (status === "added" || status === "deleted") return "An empty file.";
  return status === "renamed" || (oldMode && newMode) ? "Its content is unchanged." : "The diff has no lines for it.";
}

function File({ file, atOnce, commenting }: { file: FileDiff; atOnce: boolean; commenting?: Commenting }) {
  const [element, approached] = useApproached(atOnce);
  const { added, removed, rows } = useMemo(() => file.count(), [file]);
  const [status, mode] = [STATUS[file.status], modeOf(file)];
  return (
    <details ref={element} class="file" open>
      <summary>
        <code class="path">
          {file.oldPath !== file.path && (
            <>
              <Exact text={file.oldPath} oneLine /> →{" "}
            </>
          )}
          <Exact text={file.path} oneLine />
        </code>
        {status && <Pill tone={status[1]}>{t(status[0])}</Pill>}
        {mode && <Pill tone="user_gate">{mode}</Pill>}
        {rows > 0 && <LinesChanged added={added} removed={removed} />}
      </summary>
      {rows === 0 && <p class="meta">{t(whyNoLines(file))}</p>}
      {rows > 0 && approached && <Lines key={Boolean(commenting)} file={file} total={rows} commenting={commenting} />}
      {rows > 0 && !approached && <div style={{ height: `${Math.min(rows, FIRST_ROWS) * ROW_PIXELS}px` }} />}
    </details>
  );
}

export function Files({ files, bytes, commenting }: { files: FileDiff[]; bytes: number; commenting?: Commenting }) {
  const [most, setMost] = useState(FIRST_FILES);
  const [filter, setFilter] = useState("");
  const wanted = filter.trim().toLowerCase();
  const found = wanted
    ? files.filter(({ path, oldPath }) => `${path}\n${oldPath}`.toLowerCase().includes(wanted))
    : files;
  return (
    <div class="diff">
      {files.length >= FILTER_FROM && (
        <input
          type="search"
          aria-label={t("Find a file by its path")}
          placeholder={t("Find a file by its path")}
          value={filter}
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      )}
      {wanted && (
        <p class="meta" role="status">
          {t("{count} of {total} files", { count: found.length, total: files.length })}
        </p>
      )}
      {found.slice(0, most).map((file, index) => (
        <File
          key={file.offset}
          file={file}
          atOnce={index === 0 || bytes <= DRAWN_AT_ONCE_BYTES}
          commenting={commenting}
        />
      ))}
      {found.length > most && (
        <button type="button" onClick={() => setMost(most + MORE_FILES)}>
          {t("Show more ({count} files left)", { count: found.length - most })}
        </button>
      )}
    </div>
  );
}
