/** Starts `opencode serve`, and speaks to it. */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { createParser } from "eventsource-parser";
import { type Program, spawnTree } from "../../process-tree.ts";

/** It is slow to start on a busy machine. */
const START_MS = 120_000;
const MAX_DETAIL_LENGTH = 2000;

export type Server = Awaited<ReturnType<typeof startServer>>;

export async function startServer({ argv, cwd, env }: Program) {
  const password = randomBytes(24).toString("hex");
  const tree = await spawnTree({
    argv: [...argv, "--hostname", "127.0.0.1", "--port", "0"],
    cwd,
    env: { ...env, OPENCODE_SERVER_USERNAME: "opencode", OPENCODE_SERVER_PASSWORD: password },
  });
  let stderr = "";
  tree.child.stderr.setEncoding("utf8").on("data", (text) => (stderr = (stderr + text).slice(-MAX_DETAIL_LENGTH)));
  const detail = () => stripVTControlCharacters(stderr).trim();

  const url = await new Promise<string | undefined>((resolve) => {
    createInterface({ input: tree.child.stdout }).on("line", (line) => {
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line)?.[1];
      if (address) resolve(address);
    });
    setTimeout(() => resolve(undefined), START_MS).unref();
    void tree.exited.then(() => resolve(undefined));
  });
  if (!url) {
    await tree.stop();
    throw new Error(`\`opencode serve\` did not start. Check the arguments after \`--\`. It said: ${detail()}`);
  }
  const headers = { authorization: `Basic ${btoa(`opencode:${password}`)}`, "content-type": "application/json" };

  return {
    exited: tree.exited,
    stop: tree.stop,
    detail,
    /** A POST if there is a body. */
    async call(path: string, body?: object, timeoutMs = START_MS): Promise<unknown> {
      const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
      const response = await fetch(url + path, { ...request, headers, signal: AbortSignal.timeout(timeoutMs) });
      const text = await response.text();
      if (response.ok) return text ? JSON.parse(text) : null;
      throw new Error(
        `OpenCode answered ${response.status} to ${path}. Run \`opencode\` in your checkout to check its settings. It said: ${text.slice(0, MAX_DETAIL_LENGTH)}`,
      );
    },
    /** Resolves once events flow. Unlike `fetch`, `http` puts no time limit on a stream. */
    async subscribe(onEvent: (event: unknown) => void, onEnd: () => void): Promise<void> {
      const request = get(`${url}/event`, { headers }).on("error", onEnd);
      const [response] = (await once(request, "response", { signal: AbortSignal.timeout(START_MS) })) as [
        IncomingMessage,
      ];
      const parser = createParser({ onEvent: ({ data }) => onEvent(JSON.parse(data)) });
      response.setEncoding("utf8").on("data", parser.feed).on("close", onEnd);
    },
  };
}
