import { setImmediate as nextTick } from "node:timers/promises";
import { z } from "zod";
import { messageOf } from "../../../shared/errors.ts";
import type { Launch, Session } from "../host.ts";
import { type AppServer, isConnectGuard, listHooks, willRun, withAppServer } from "./app-server.ts";
import { createGuard, type HookAnswer, type Relay, startRelay } from "./guard.ts";
import { followProgress } from "./progress.ts";
import { serverArguments, threadSettings } from "./settings.ts";

const StartedThread = z.object({
  thread: z.object({ id: z.string(), environments: z.array(z.object({ cwd: z.string() })).nullish() }),
  approvalPolicy: z.unknown(),
  approvalsReviewer: z.string(),
  sandbox: z.object({ type: z.string() }),
});
const HookEvent = z.object({ hook_event_name: z.string() });

const UPGRADE = "Upgrade it with: npm install -g @openai/codex";

export async function start(launch: Launch): Promise<Session> {
  let answerHook = async (_input: unknown): Promise<HookAnswer> => ({ deny: "The session has not begun." });
  const relay = await startRelay(launch.scratch, (input) => answerHook(input));
  try {
    // Codex reads settings, hooks and rules from the folder that it is started in, wherever its thread then works.
    const cwd = launch.checkout.at(-1) ?? launch.scratch;
    const program = { args: serverArguments(launch.args, relay.command), cwd, env: launch.env };
    return await withAppServer(program, async (server) => {
      const { session, hook } = runThread(launch, server, relay, await startThread(launch, server, relay));
      answerHook = hook;
      return session;
    });
  } catch (error) {
    relay.close();
    throw error;
  }
}

/** Starts the thread, and then checks that Codex did as it was told: managed settings outrank ours. */
async function startThread(launch: Launch, server: AppServer, relay: Relay) {
  const ours = (await listHooks(server)).filter(({ command }) => command === relay.command);
  const reply = await server.call("thread/start", threadSettings(launch, ours)).catch((error) => {
    throw new Error(
      `Codex could not start with Loopgate's tools: ${messageOf(error)}. Check mcp_servers in its config.toml files.`,
    );
  });
  const { thread, approvalPolicy, approvalsReviewer, sandbox } = StartedThread.parse(reply);
  if (thread.environments?.[0]?.cwd !== launch.cwd)
    throw new Error(`This Codex cannot work in ${launch.cwd}. ${UPGRADE}`);
  if (approvalPolicy !== "on-request" || approvalsReviewer !== "user" || sandbox.type !== "workspaceWrite") {
    throw new Error(
      "Codex cannot be guarded, because its managed settings forbid the workspace-write sandbox or approvals by a person. Ask whoever manages its requirements.toml to allow both.",
    );
  }

  const running = (await listHooks(server, thread.id)).filter(willRun);
  const live = running.filter(({ command }) => command === relay.command).map(({ eventName }) => eventName);
  if (!live.includes("preToolUse")) {
    throw new Error(
      "Codex cannot be guarded, because it would not run Loopgate's hook. Remove --disable hooks, and any managed setting that turns hooks off or allows only managed ones.",
    );
  }
  if (!live.includes("postModelRequest")) throw new Error(`This Codex cannot report each model call. ${UPGRADE}`);
  const others = running.filter((hook) => hook.command !== relay.command && !isConnectGuard(hook));
  return { id: thread.id, hasOtherHooks: others.some(({ eventName }) => eventName === "preToolUse") };
}

function runThread(launch: Launch, server: AppServer, relay: Relay, thread: { id: string; hasOtherHooks: boolean }) {
  let stopping: Promise<void> | undefined;
  const isStopped = () => stopping !== undefined;
  const emit: Launch["emit"] = (event) => {
    if (!isStopped() || event.type === "usage") launch.emit(event);
  };
  const guard = createGuard({ ...launch, emit }, { ...thread, server, isStopped });
  const progress = followProgress({ ...launch, emit }, thread.id, guard);
  server.listen({ notified: progress.notified, asked: guard.answer });
  void server.exited.then((exit) => {
    relay.close();
    emit({ type: "exit", ...exit });
  });

  async function hook(input: unknown): Promise<HookAnswer> {
    let answer: HookAnswer = {};
    if (HookEvent.parse(input).hook_event_name === "PostModelRequest") progress.modelCalled(input);
    else if (!isStopped()) answer = await guard.beforeTool(input);
    // Codex waits for its hook, so a runner that stops at this usage does so before the next model call.
    await nextTick();
    await stopping;
    return answer;
  }

  const session: Session = {
    // While a turn runs, Codex adds the message to that turn.
    async send(text) {
      await server.call("turn/start", { threadId: thread.id, input: [{ type: "text", text }] });
    },
    stop: () => (stopping ??= server.close()),
  };
  return { session, hook };
}
