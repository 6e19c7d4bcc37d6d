import { fingerprint } from "../../core/kernel/fingerprint.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import type { Service } from "../../core/runtime/service.ts";
import type { Person } from "../../core/store/directory.ts";
import type { InputOf, OutputOf } from "../../server/registry.ts";
import type { Edit } from "./sql/inbox.ts";
import { baseWords } from "./words.ts";
import type { Writer } from "./writer.ts";

/** Whom Lark named as making an edit. */
export interface Editor {
  service: Service;
  writer: Writer;
  edit: Edit;
  /** Who that is, if Loopgate knows. */
  person: Person | undefined;
}

/** All that an edit in a Base can ask for. None of them answers a gate or completes a todo. */
type Requested = "todo.add" | "todo.edit" | "todo.reopen";

/** Calls an operation as the editor. Gives its reply or, in words for the card, why it was refused. */
export async function request<Name extends Requested>(
  { service, writer, edit, person }: Editor,
  name: Name,
  input: InputOf<Name>,
): Promise<OutputOf<Name> | string> {
  const words = baseWords(writer.base.language).notice;
  if (!person) return words.stranger;
  const idempotencyKey = `kanban:${fingerprint([edit.event, name, input])}`;
  try {
    return await service.call(name, input, { kind: "person", id: person.id, via: "lark" }, { idempotencyKey });
  } catch (error) {
    // The edit stays in the inbox until the service can decide it.
    if (!(error instanceof Refusal) || error.status >= 500) throw error;
    if (error.code === "forbidden") return name === "todo.add" ? words.viewer : words.notAllowed;
    return error.code === "not_found" ? words.stranger : error.message;
  }
}
