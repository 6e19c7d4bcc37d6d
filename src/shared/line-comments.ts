/** A reviewer's comment on one line of a diff, as the service, the console and an agent's prompt know it. */
import { visible } from "./text.ts";

/** Lengths are in characters. */
export const LINE_COMMENT_LIMITS = { count: 50, path: 500, code: 200, comment: 1000 } as const;

interface LineComment {
  path: string;
  line: number;
  side: "old" | "new";
  code: string;
  comment: string;
}

const onOneLine = (text: string) => visible(text).replaceAll("\n", "\\n");

/** The path and the code come from the work under review, so neither may begin a line and pass for the reviewer's words. */
export function lineCommentText({ path, line, side, code, comment }: LineComment): string {
  const place = `On ${onOneLine(path)}:${line}${side === "old" ? " (a removed line, numbered as before the change)" : ""}`;
  return [place, `> ${onOneLine(code)}`, comment].join("\n");
}
