/** Attachments: a picture is shown, text can be unfolded, and anything can be downloaded. */
import { useState } from "preact/hooks";
import { isPicture, RUNNER_FILES } from "../../shared/files.ts";
import { type Attachment, type Fetched, fetchText, fileUrl, useFetched } from "../data/files.ts";
import { fileSize, named, type Phrase, t } from "../words/index.ts";
import { ErrorMessage, Exact } from "./elements.tsx";

const FIRST_CHARACTERS = 20_000;
const MORE_CHARACTERS = 200_000;

const TITLES: Record<string, Phrase> = {
  [RUNNER_FILES.log]: "The check's log",
  [RUNNER_FILES.transcript]: "Transcript",
  [RUNNER_FILES.message]: "The agent's whole message",
};

const isText = ({ media_type }: Attachment) => /^text\/|(json|xml|yaml|toml|sql|x-sh)$/.test(media_type);

/** The codes with which a program colours its output. */
const COLOURS = new RegExp(`${String.fromCharCode(27)}\\[[\\d;]*m`, "g");

export function Download({ file, label }: { file: Attachment; label?: string }) {
  return (
    <a class="link" href={fileUrl(file)} download={file.name}>
      {label ?? file.name} ({fileSize(file.bytes)})
    </a>
  );
}

export function NotFetched({ fetched }: { fetched: Fetched<unknown> }) {
  if (!fetched.error) return <p class="loading">{t("Loading…")}</p>;
  return (
    <div class="actions">
      <ErrorMessage error={fetched.error} />
      <button type="button" class="small" onClick={() => fetched.retry()}>
        {t("Try again")}
      </button>
    </div>
  );
}

/** A log opens at its end, where its result is. */
function Text({ file }: { file: Attachment }) {
  const fetched = useFetched(file.id, () => fetchText(file));
  const [most, setMost] = useState(FIRST_CHARACTERS);
  const [toEnd] = useState(() => (box: HTMLElement | null) => box?.scrollTo(0, box.scrollHeight));
  if (fetched.data === undefined) return <NotFetched fetched={fetched} />;
  const isLog = file.name.endsWith(".log");
  const part = isLog ? fetched.data.slice(-most) : fetched.data.slice(0, most);
  const left = fetched.data.length - part.length;
  return (
    <>
      <pre ref={isLog ? toEnd : undefined} tabIndex={0} role="group" aria-label={file.name}>
        <Exact text={part.replace(COLOURS, "").replace(/\r\n?/g, "\n")} />
      </pre>
      <p class="meta">
        {left > 0 && (
          <button type="button" class="small" onClick={() => setMost(most + MORE_CHARACTERS)}>
            {t(isLog ? "{count} earlier characters" : "{count} more characters", { count: left })}
          </button>
        )}
        <Download file={file} label={t("Download")} />
      </p>
    </>
  );
}

function FoldedText({ file }: { file: Attachment }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="text-file" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {named(TITLES, file.name)} <small>{fileSize(file.bytes)}</small>
      </summary>
      {open && <Text file={file} />}
    </details>
  );
}

function Picture({ file }: { file: Attachment }) {
  const [large, setLarge] = useState(false);
  const [broken, setBroken] = useState(false);
  return (
    <figure class="picture" data-large={large}>
      {broken ? (
        <p class="meta">{t("This picture could not be shown.")}</p>
      ) : (
        <button type="button" aria-pressed={large} title={t("Zoom in")} onClick={() => setLarge(!large)}>
          <img src={fileUrl(file)} alt={file.name} loading="lazy" onError={() => setBroken(true)} />
        </button>
      )}
      <figcaption class="meta">
        <Download file={file} />
      </figcaption>
    </figure>
  );
}

function Shown({ file }: { file: Attachment }) {
  if (isPicture(file.media_type)) return <Picture file={file} />;
  if (isText(file)) return <FoldedText file={file} />;
  return (
    <p>
      <Download file={file} />
    </p>
  );
}

export function Attachments({ files }: { files: readonly Attachment[] }) {
  if (files.length === 0) return null;
  return (
    <div class="attachments">
      {files.map((file) => (
        <Shown key={file.id} file={file} />
      ))}
    </div>
  );
}
