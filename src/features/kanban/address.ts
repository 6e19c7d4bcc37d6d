import { Refusal } from "../../core/kernel/refusal.ts";

export interface Address {
  kind: "base" | "wiki";
  token: string;
  origin: string;
}

const LINK = /(?:https?:\/\/)?((?:[a-z0-9-]+\.)+[a-z0-9-]+(?::\d+)?)\/([a-z]+)\/([a-z0-9]+)/i;

export const notABase = (cause: string) =>
  new Refusal(
    "invalid_input",
    `url: ${cause} Open the Base in Lark and copy its address, like https://team.larksuite.com/base/Abc123.`,
  );

/** Reads a link as people paste it: bare, in brackets or Markdown, with or without its query. It is never fetched. */
export function readAddress(pasted: string): Address {
  const [, host = "", path = "", token = ""] = LINK.exec(pasted.replace(/[\u200b\ufeff]/g, "")) ?? [];
  const kind = path.toLowerCase();
  if (kind === "base" || kind === "wiki") return { kind, token, origin: `https://${host.toLowerCase()}` };
  if (kind === "share") throw notABase("is a link to a shared view or form, which does not name its Base.");
  throw notABase(kind ? `is not a Base: its path starts with /${kind.slice(0, 20)}/.` : "is not a link to a Base.");
}
