/** Runs one session of OpenCode for the runner. */
import { existsSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { gitOrNull } from "../../git/git.ts";
import type { Launch, PermissionAnswer, Session } from "../host.ts";
import { activityOf } from "./parts.ts";
import { permissionBroker } from "./permissions.ts";
import { type Notice, servePlugin } from "./plugin.ts";
import { followSession, type Server, startServer } from "./session.ts";
import { writeSettings } from "./settings.ts";

/** OpenCode forgets a folder's services after an idle hour, and would then read the worktree's settings anew. */
const KEEP_LOADED_MS = 10 * 60_000;
const MCP_START_MS = 90_000;

/** Flags of `opencode run` that `opencode serve` lacks. They go with each message. */
const MESSAGE_FLAGS: Record<string, string> = {
  "--model": "model",
  "-m": "model",
  "--agent": "agent",
  "--variant": "variant",
};

const Agents = z.array(
  z.object({ name: z.string(), permission: z.array(z.object({ permission: z.string(), action: z.string() })) }),
);
const Servers = z.object({ loopgate: z.object({ status: z.string(), error: z.string().optional() }).optional() });

export async function start(launch: Launch): Promise<Session> {
  const { serveArgs, choices } = splitArgs(launch.args);
  const broker = permissionBroker(launch);
  let session: ReturnType<typeof followSession> | undefined;
  let guarded = false;

  async function answer(notice: Notice): Promise<PermissionAnswer> {
    if (notice.type === "ready") {
      // Only the first counts, since a later one could come from the agent's shell.
      if (!guarded) broker.obey(notice);
      guarded = true;
      return { allow: true };
    }
    if (!session) return { allow: false, message: "The session has not begun." };
    const { unlessStopped, beforeModel } = session;
    switch (notice.type) {
      case "tool":
        launch.emit(activityOf(notice.tool, notice.input, launch.cwd));
        return unlessStopped(() => broker.beforeTool(notice));
      case "spawn":
        return unlessStopped(() => broker.beforeSpawn(notice.id));
      case "model":
        return unlessStopped(() => beforeModel(notice.session));
    }
  }

  const removeProjectId = await projectIdRemover(launch.cwd);
  const plugin = await servePlugin(launch, answer);
  let server: Server | undefined;
  try {
    const env = { ...launch.env, ...writeSettings(launch, plugin.url) };
    server = await startServer({ argv: ["opencode", "serve", ...serveArgs], cwd: launch.cwd, env });
    requireGuard(Agents.parse(await server.call("/agent")), guarded);
    await requireTools(server);
    await keepServicesLoaded(server);
    // With a title, OpenCode does not call a model to make one up.
    const { id } = z.object({ id: z.string() }).parse(await server.call("/session", { title: "Loopgate" }));
    session = followSession(server, id, broker, launch);
    // Without its events, nothing that it does can be followed.
    await server.subscribe(session.onEvent, () => void server?.stop());
  } catch (error) {
    await server?.stop();
    plugin.close();
    throw error;
  } finally {
    removeProjectId();
  }

  const { send, interrupt } = session;
  const { exited, detail, stop } = server;
  let stopping: Promise<void> | undefined;
  void exited.then((code) => {
    plugin.close();
    if (!stopping) launch.emit({ type: "exit", code, detail: detail() });
  });
  return {
    send: (text) => send({ ...choices, parts: [{ type: "text", text }] }),
    stop: () => (stopping ??= interrupt().then(stop)),
  };
}

function splitArgs(args: readonly string[]): { serveArgs: string[]; choices: object } {
  const words = args.flatMap((arg) => /^(--model|--agent|--variant)=(.*)/.exec(arg)?.slice(1) ?? arg);
  const serveArgs: string[] = [];
  const chosen: Record<string, string | undefined> = {};
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const field = MESSAGE_FLAGS[word];
    if (field) chosen[field] = words.shift();
    else serveArgs.push(word);
  }
  if (chosen.model === undefined) return { serveArgs, choices: chosen };
  const [, providerID, modelID] = /^([^/]+)\/(.+)/.exec(chosen.model) ?? [];
  if (!modelID) throw new Error(`OpenCode's --model is "${chosen.model}". Write it as provider/model.`);
  return { serveArgs, choices: { ...chosen, model: { providerID, modelID } } };
}

function requireGuard(agents: z.infer<typeof Agents>, pluginSpoke: boolean): void {
  if (!pluginSpoke)
    throw new Error(
      "OpenCode did not load Loopgate's guard, which is a plugin. Start it without --pure or OPENCODE_PURE.",
    );
  const unguarded = agents.find(
    ({ permission }) => permission.findLast((rule) => /^(bas.|\*)$/.test(rule.permission))?.action === "allow",
  );
  if (unguarded)
    throw new Error(
      `OpenCode's agent "${unguarded.name}" would run commands unasked. Turn off the plugin that adds it.`,
    );
}

async function requireTools(server: Server): Promise<void> {
  const answer = await server.call("/mcp", undefined, MCP_START_MS).catch(() => ({}));
  const { status = "no answer", error = status } = Servers.parse(answer).loopgate ?? {};
  if (status !== "connected") {
    throw new Error(
      `OpenCode could not use the MCP server "loopgate" (${error}). Check that \`opencode mcp list\` works in your checkout.`,
    );
  }
}

/** Any search loads the part of OpenCode that reads the worktree's settings, before the agent can change them. */
async function keepServicesLoaded(server: Server): Promise<void> {
  const search = () => server.call("/find/file?query=loopgate&limit=1");
  await search();
  const timer = setInterval(() => void search().catch(() => {}), KEEP_LOADED_MS);
  void server.exited.then(() => clearInterval(timer));
}

/** As it opens a project, OpenCode notes an id in the repository's `.git`. It can work that id out again. */
async function projectIdRemover(cwd: string): Promise<() => void> {
  const gitFolder = await gitOrNull(cwd, "rev-parse", "--git-common-dir");
  const file = gitFolder && resolve(cwd, gitFolder, "opencode");
  return file && !existsSync(file) ? () => rmSync(file, { force: true }) : () => {};
}
