/** What each of Lark's refusals means for a Base, and what to tell the person who can mend it. */

import { ChatFailure } from "../../chat/failure.ts";
import type { Fault } from "./sql/model.ts";

const AGAIN = "run kanban.create again (in chat: kanban)";

export const tableGone: Fault = {
  cause: "One of the Kanban's tables was deleted.",
  fix: `Restore it from the Base's history, or ${AGAIN} to make it anew.`,
};
export const rowsHidden: Fault = {
  cause: "The Base's advanced permissions hide its rows from the app.",
  fix: `Let the app manage the Base (··· > More > Add Applications > Can manage), then ${AGAIN}.`,
};

/** A failure that only a person can mend. */
export class BaseFault extends Error {
  readonly fault: Fault;

  constructor(fault: Fault) {
    super(`${fault.cause} ${fault.fix}`);
    this.fault = fault;
  }
}

const CODES = {
  /** The call had no effect, and may work soon. */
  busy: [1254290, 1254291, 1254607, 1254036],
  /** The call may have worked. */
  lost: [1255040, 1255001, 1255002, 1255003, 1255004, 1255005, 1254002],
  noBase: [1254040, 1254003, 91402, 1002],
  noTable: [1254041, 1254004],
  noRecord: [1254043, 1254006],
  /** A field was renamed, deleted or given another type. */
  badField: [1254044, 1254045, 1254060, 1254061, 1254062, 1254063, 1254064, 1254065, 1254066, 1254067, 1254068],
  nameTaken: [1254013, 1254014],
  full: [1254103],
  repeated: [1254608],
  denied: [91403, 1254302, 131006, 1063002, 1063004, 1069603],
  noNode: [131005],
  plan: [1254306, 1254100, 1254101, 1254107],
};
type Reason = keyof typeof CODES;

export function reasonFor(error: unknown): Reason | undefined {
  if (!(error instanceof ChatFailure)) return undefined;
  if (error.kind === "wait") return "busy";
  if (error.code === "unreachable") return "lost";
  return (Object.keys(CODES) as Reason[]).find((reason) => CODES[reason].includes(Number(error.code)));
}

export const because = (error: unknown, ...reasons: Reason[]) => reasons.some((one) => one === reasonFor(error));

const FAULTS: Partial<Record<Reason, Fault>> = {
  noBase: {
    cause: "Lark has no such Base: it was deleted, or the link is wrong.",
    fix: `Restore it from Lark's trash or check the link, or ${AGAIN} with no link to make a new one.`,
  },
  noTable: tableGone,
  noNode: { cause: "Lark has no such wiki page.", fix: "Open the Base, and copy its link from the address bar." },
  denied: {
    cause: "The app lacks permission on this Base.",
    fix: `In the Base, choose ··· > More > Add Applications and give the app "Can manage", then ${AGAIN}.`,
  },
  plan: { cause: "The Base is at a limit of its plan.", fix: "Delete tables or views from it, or upgrade the plan." },
  full: { cause: "A table of the Base is full.", fix: "Delete rows that people added to it, or upgrade the plan." },
};

/** The cause and the fix, for any error that Lark gave. */
export function faultOf(error: BaseFault | ChatFailure): Fault {
  if (error instanceof BaseFault) return error.fault;
  const reason = reasonFor(error);
  const known = reason && FAULTS[reason];
  if (known) return { cause: `${known.cause} (Lark said ${error.code}.)`, fix: known.fix };
  return { cause: error.message.replace(/\.?$/, "."), fix: error.fix ?? `Mend that in Lark, then ${AGAIN}.` };
}

export const isLarks = (error: unknown): error is BaseFault | ChatFailure =>
  error instanceof BaseFault || error instanceof ChatFailure;
