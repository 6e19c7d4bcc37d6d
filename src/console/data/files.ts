/** Attachments, and the parts of the console that are fetched only when they are needed. */
import { useEffect, useState } from "preact/hooks";
import { t } from "../words/index.ts";
import { ApiError, type Gate, signedOut } from "./api.ts";

export type Attachment = Gate["attachments"][number];

export const fileUrl = ({ id }: Attachment): string => `console/attachments/${encodeURIComponent(id)}`;

export async function fetchText(file: Attachment): Promise<string> {
  const unreachable = (): never => {
    throw new ApiError("unreachable", "");
  };
  const response = await fetch(fileUrl(file)).catch(unreachable);
  if (response.status === 401) signedOut.value = true;
  if (response.status === 404) throw new ApiError("not_found", t("This file is no longer kept."));
  const bytes = await response.arrayBuffer().catch(unreachable);
  if (!response.ok || bytes.byteLength !== file.bytes) unreachable();
  return new TextDecoder().decode(bytes);
}

export interface Fetched<Value> {
  data?: Value;
  error?: unknown;
  retry(): void;
}

/** Fetches what never changes, once for each key. It never gives what was fetched for another key. */
export function useFetched<Value>(key: string | null, load: () => Promise<Value>): Fetched<Value> {
  const [attempt, setAttempt] = useState(0);
  const [result, setResult] = useState<{ key: string; attempt: number; data?: Value; error?: unknown }>();
  useEffect(() => {
    if (key === null) return undefined;
    let wanted = true;
    load().then(
      (data) => wanted && setResult({ key, attempt, data }),
      (error: unknown) => wanted && setResult({ key, attempt, error }),
    );
    return () => {
      wanted = false;
    };
  }, [key, attempt]);
  const current = result?.key === key && result.attempt === attempt ? result : undefined;
  // A browser remembers that a script failed to load, and an upgrade may have renamed it. Only a reload mends either.
  const retry = () => (current?.error instanceof ApiError ? setAttempt(attempt + 1) : location.reload());
  return { data: current?.data, error: current?.error, retry };
}
