import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { answerNextGate, launch } from "../support/cli.ts";
import { builtCli, spawnService } from "../support/process.ts";
import { scratchFolder } from "../support/scratch.ts";
import { caller } from "../support/service.ts";

const blocks = [...readFileSync("docs/getting-started/tutorial.md", "utf8").matchAll(/```(sh|text)\n(.*?)```/gs)];
const inLanguage = (wanted) => blocks.filter(([, language]) => language === wanted).map(([, , text]) => text);

const withoutIds = (text) => text.replace(/\b(todo|turn|gate)_[a-z0-9]{16}\b/g, "$1_id");

/** In the page's output, a line of `...` stands for any lines. */
function asPattern(shown) {
  const parts = withoutIds(shown).split(/^ *\.\.\.\n/m);
  return new RegExp(`^${parts.map((part) => part.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("(?:.*\\n)*")}$`);
}

test("the tutorial's commands print what it shows", async () => {
  const [welcome, ...outputs] = inLanguage("text");
  const [home, bin] = [scratchFolder(), scratchFolder()];
  const dataDir = join(home, ".local/state/loopgate");
  mkdirSync(dataDir, { recursive: true });
  const service = await spawnService({ LOOPGATE_DATA_DIR: dataDir, LOOPGATE_ADMIN_TOKEN: "" });
  onTestFinished(() => service.stop());
  const started = service.output().replaceAll(service.url, "http://127.0.0.1:7420").replaceAll(home, "~");
  expect(started.replace(/lgl_\S+/, "lgl_<secret>")).toContain(welcome);

  writeFileSync(join(bin, "loopgate"), `#!/bin/sh\nexec "${process.execPath}" "${await builtCli()}" "$@"\n`, {
    mode: 0o755,
  });
  const admin = caller(service.url, readFileSync(join(dataDir, "admin-token"), "utf8").trim());
  const { token } = await admin("token.rotate", { person: "operator" });
  const shell = launch("bash", ["-c", `exec 2>&1\n${inLanguage("sh").join("echo '<next>'\n")}`], {
    cwd: home,
    env: { HOME: home, PATH: `${bin}:${process.env.PATH}`, LOOPGATE_URL: service.url },
  });
  await expect.poll(shell.output, { timeout: 60_000 }).toContain("Waiting for operator");
  await answerNextGate(caller(service.url, token, { goal: "launch" }));
  await shell.exited;

  expect(withoutIds(shell.output()).split("<next>\n")).toEqual(
    outputs.map((shown) => expect.stringMatching(asPattern(shown))),
  );
});
