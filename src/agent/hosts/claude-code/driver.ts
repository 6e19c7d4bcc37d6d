/** Runs one session of Claude Code for the runner. */
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { messageOf } from "../../../shared/errors.ts";
import { spawnTree } from "../../process-tree.ts";
import type { HostEvent, Launch, Session, Usage } from "../host.ts";
import { LONGEST_WAIT_MS } from "../launch.ts";
import { followStderr } from "../output.ts";
import { type Control, openControl } from "./control.ts";
import { eventReader, usageOf } from "./events.ts";
import { Prompt, permissionBroker, SCREENED_TOOLS, ToolCall } from "./permissions.ts";
import { Permissions, programOf, withCheckoutRules } from "./settings.ts";

const START_MS = 90_000;
const ANSWER_MS = 5000;
const BANS_OUR_TOOLS = /^(\*|mcp__\*|mcp__loopgate(__\*|__turn_finish)?)$/;

/** Unlike a hook that is a command, these block when they time out, and `disableAllHooks` leaves them alone. */
const HOOKS = {
  PreToolUse: [
    { matcher: SCREENED_TOOLS, hookCallbackIds: ["screen"], timeout: LONGEST_WAIT_MS / 1000, onFailure: "block" },
  ],
  PostToolBatch: [{ hookCallbackIds: ["meter"] }],
};

const Initialized = z.object({ hooks_applied: z.boolean().optional() });
const Settings = z.object({
  sources: z.array(z.object({ source: z.string(), settings: z.object({ permissions: Permissions }) })),
});
const Servers = z.object({
  mcpServers: z.array(z.object({ name: z.string(), status: z.string(), error: z.string().optional() })),
});
const Rules = z.object({
  state: z.object({ rules: z.array(z.object({ behavior: z.string(), source: z.string(), rule: z.string() })) }),
});
const Totals = z.object({ session: z.object({ total_cost_usd: z.number(), model_usage: z.unknown() }) });
const CallEnd = z.object({ event: z.object({ type: z.literal("message_stop") }) });

export async function start(launch: Launch): Promise<Session> {
  const tree = await spawnTree(programOf(launch));
  const stderr = followStderr(tree);

  const broker = permissionBroker(launch);
  const read = eventReader(broker.refused);
  const control = openControl(tree, { onEvent, onRequest });
  const meter = usageMeter(control, launch.emit);
  let stopping: Promise<void> | undefined;
  /** A message that is sent during the last model call brings a second result, so one waits here until all is idle. */
  let result: HostEvent | undefined;
  let lastMessage = "";
  let providerReported = false;

  function onEvent(event: Record<string, unknown>): void {
    for (const one of read(event) ?? []) relay(one);
    if (CallEnd.safeParse(event).success) void meter.refresh();
    if (event.subtype === "session_state_changed" && event.state === "idle") comeToRest();
  }

  function relay(event: HostEvent): void {
    if (event.type === "usage") meter.record(event.usage);
    else if (event.type === "result") result = event;
    else if (event.type === "message") {
      // A result repeats the last message.
      if (event.text.trim() !== lastMessage) launch.emit(event);
      lastMessage = event.text.trim();
    } else if (event.type === "provider") {
      if (!providerReported) launch.emit(event);
      providerReported = true;
    } else if (event.type !== "session") launch.emit(event);
  }

  function comeToRest(): void {
    const ending = result;
    [result, lastMessage, providerReported] = [undefined, "", false];
    broker.forgetCalls();
    if (ending && !stopping) launch.emit(ending);
  }

  async function onRequest(request: Record<string, unknown>): Promise<object> {
    if (request.subtype === "can_use_tool") return broker.onPrompt(Prompt.parse(request));
    if (request.subtype === "elicitation") return { action: "decline" };
    if (request.callback_id === "screen") return broker.beforeTool(ToolCall.parse(request.input));
    if (request.callback_id !== "meter") throw new Error("Nobody is at this terminal. Ask a person with gate_ask.");
    // The next model call waits for this answer, so the runner can stop an agent or subagent before it.
    await meter.refresh();
    await sleep(0);
    return stopping ? { continue: false } : {};
  }

  async function stop(): Promise<void> {
    await control.request({ subtype: "interrupt", cancel_queued: true }, ANSWER_MS).catch(() => {});
    await meter.refresh();
    await tree.stop();
  }

  try {
    await prepare(control, launch);
    await meter.begin();
  } catch (error) {
    const endedByItself = tree.child.exitCode !== null;
    await tree.stop();
    if (!endedByItself) throw error;
    const said = stderr().trim() || messageOf(error);
    throw new Error(
      `Claude Code ended as it started. Check its arguments, and that it is up to date. It said: ${said}`,
    );
  }
  void tree.exited.then((code) => {
    comeToRest();
    if (!stopping) launch.emit({ type: "exit", code, detail: stderr().trim() });
  });
  return { send: async (text) => control.say(text), stop: () => (stopping ??= stop()) };
}

async function prepare(control: Control, launch: Launch): Promise<void> {
  const { hooks_applied } = Initialized.parse(await control.request({ subtype: "initialize", hooks: HOOKS }, START_MS));
  if (hooks_applied === false)
    throw new Error("Claude Code did not accept Loopgate's guard. Take away the arguments after `--`, and try again.");

  const { sources } = Settings.parse(await control.request({ subtype: "get_settings" }, START_MS));
  const operators = sources.find(({ source }) => source === "flagSettings")?.settings.permissions;
  const permissions = withCheckoutRules(Permissions.parse(operators), launch);
  // No hook sees the commands that a skill runs as it is loaded.
  const settings = { permissions, disableSkillShellExecution: true };
  await control.request({ subtype: "apply_flag_settings", settings }, START_MS);
  await requireTools(control);
}

async function requireTools(control: Control): Promise<void> {
  const { rules } = Rules.parse(await control.request({ subtype: "list_permission_rules" }, START_MS)).state;
  const ban = rules.find(({ behavior, rule }) => behavior === "deny" && BANS_OUR_TOOLS.test(rule));
  if (ban) throw new Error(`Claude Code's rule "${ban.rule}" (${ban.source}) denies Loopgate's tools. Remove it.`);

  for (const deadline = Date.now() + START_MS; ; await sleep(100)) {
    const { mcpServers } = Servers.parse(await control.request({ subtype: "mcp_status" }, START_MS));
    const { status = "not allowed", error = status } = mcpServers.find(({ name }) => name === "loopgate") ?? {};
    if (status === "connected") return;
    if (status !== "pending" || Date.now() > deadline) {
      throw new Error(
        `Claude Code could not use the MCP server "loopgate" (${error}). Check that its settings and arguments do not turn that server off.`,
      );
    }
  }
}

/** Only `get_usage` tells of subagents and dollars before the end. A resumed session's totals begin above zero. */
function usageMeter(control: Control, emit: Launch["emit"]) {
  const nothing: Usage = { input: 0, cached: 0, output: 0, usd: 0 };
  const size = ({ input, cached, output, usd = 0 }: Usage) => input + cached + output + usd;
  let earlier = nothing;
  let latest = nothing;

  async function totals(timeoutMs: number): Promise<Usage> {
    const { session } = Totals.parse(await control.request({ subtype: "get_usage", skip_behaviors: true }, timeoutMs));
    return usageOf(session.total_cost_usd, session.model_usage) ?? nothing;
  }

  function record(total: Usage): void {
    if (size(total) <= size(latest)) return;
    latest = total;
    const since = (field: keyof Usage) => Math.max((total[field] ?? 0) - (earlier[field] ?? 0), 0);
    const tokens = { input: since("input"), cached: since("cached"), output: since("output") };
    emit({ type: "usage", usage: { ...tokens, usd: since("usd") } });
  }

  return {
    record,
    async begin() {
      earlier = latest = await totals(START_MS);
    },
    /** A reading that fails is made up for by the next, or by the result. */
    refresh: () => totals(ANSWER_MS).then(record, () => {}),
  };
}
