/** Diffs for the console's tests and its benchmark. */
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

type Files = Record<string, string | Buffer | { link: string } | { program: string }>;

/** What git itself prints for the step from one set of files to another. */
export function gitDiff(before: Files, after: Files): string {
  const folder = mkdtempSync(join(tmpdir(), "loopgate-diff-"));
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args: string[]) => execFileSync("git", args, { cwd: folder, env, encoding: "utf8" });
  function tree(files: Files) {
    git("rm", "-rfq", "--ignore-unmatch", ".");
    for (const [name, file] of Object.entries(files)) {
      const path = join(folder, name);
      mkdirSync(dirname(path), { recursive: true });
      if (typeof file === "string" || Buffer.isBuffer(file)) writeFileSync(path, file);
      else if ("link" in file) symlinkSync(file.link, path);
      else writeFileSync(path, file.program, { mode: 0o755 });
    }
    git("add", "--all");
    return git("write-tree").trim();
  }
  try {
    git("init", "--quiet");
    return git("-c", "core.quotePath=false", "diff", "--full-index", "--find-renames", tree(before), tree(after));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const header = (path: string) => `diff --git a/${path} b/${path}\nnew file mode 100644\nindex 0000000..1111111\n`;

export function newFile(path: string, lines: number): string {
  const body = Array.from({ length: lines }, (_, at) => `+export const value${at + 1} = compute("${path}", ${at});\n`);
  return `${header(path)}--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines} @@\n${body.join("")}`;
}

export const binaryFile = (path: string) => `${header(path)}Binary files /dev/null and b/${path} differ\n`;

export const manyFiles = (count: number, one: (number: number) => string) =>
  Array.from({ length: count }, (_, at) => one(at + 1)).join("");

/** A diff's text is often too large for `attachment.add`. Returns the attachment's id. */
export async function uploadDiff(url: string, token: string, goal: string, text: string): Promise<string> {
  const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: text };
  const reply = await fetch(`${url}/v1/attachments?goal=${goal}&name=changes.diff`, request);
  if (!reply.ok) throw new Error(await reply.text());
  return ((await reply.json()) as { attachment: { id: string } }).attachment.id;
}
