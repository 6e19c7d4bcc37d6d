/** Turns the app-server's notifications into the runner's events. */
import { relative } from "node:path";
import { z } from "zod";
import type { HostEvent, Launch, Usage } from "../host.ts";
import { Item } from "./app-server.ts";
import { errorSentence, providerFailure } from "./failures.ts";
import type { Guard } from "./guard.ts";

const TurnError = z.object({
  message: z.string(),
  codexErrorInfo: z.unknown().optional(),
  additionalDetails: z.string().nullish(),
});
const Notification = z.object({
  threadId: z.string().optional(),
  item: Item.optional(),
  turn: z.object({ status: z.string(), error: TurnError.nullish() }).optional(),
  error: TurnError.optional(),
  willRetry: z.boolean().optional(),
});
const ModelCall = z.object({
  token_usage: z
    .object({ input_tokens: z.number(), cached_input_tokens: z.number(), output_tokens: z.number() })
    .nullish(),
});

/** Where a WebSocket cannot be opened, Codex retries this often, and then succeeds without one. */
const HARMLESS_RETRIES = 5;

export function followProgress({ emit, cwd }: Launch, mainThread: string, guard: Guard) {
  const retries = new Map<string, number>();
  const usage: Usage = { input: 0, cached: 0, output: 0 };
  let reportedFailure = false;

  function failed(threadId: string, error: z.infer<typeof TurnError>, willRetry: boolean): void {
    const count = (retries.get(threadId) ?? 0) + 1;
    retries.set(threadId, count);
    const words = (willRetry && error.additionalDetails) || error.message;
    const failure = providerFailure(errorSentence(words), error.codexErrorInfo);
    if (!failure || reportedFailure) return;
    reportedFailure = !willRetry || count > HARMLESS_RETRIES || ["sign_in", "account"].includes(failure.cause);
    if (reportedFailure) emit({ type: "provider", failure });
  }

  function notified(method: string, params: unknown): void {
    const { threadId = "", item, turn, error, willRetry = false } = Notification.safeParse(params).data ?? {};
    if (method === "error" && error) return failed(threadId, error, willRetry);
    if (method === "command/exec/outputDelta") guard.output(params);
    if (/^(item|command)\//.test(method)) emit(activity(method === "item/started" ? item : undefined, cwd));
    if (method === "item/started" && item) guard.itemStarted(item);
    if (method === "item/completed" && item) {
      retries.delete(threadId);
      guard.itemEnded(item.id);
      if (item.type === "agentMessage" && item.text && threadId === mainThread)
        emit({ type: "message", text: item.text });
    }
    if (method === "turn/completed" && turn && threadId === mainThread) {
      reportedFailure = false;
      if (turn.status === "completed") emit({ type: "result" });
      else emit({ type: "result", error: errorSentence(turn.error?.message ?? "Codex was interrupted.") });
    }
  }

  /** Takes the input of the hook that follows each model call, a subagent's too. */
  function modelCalled(input: unknown): void {
    const tokens = ModelCall.parse(input).token_usage;
    if (!tokens) return;
    retries.clear();
    usage.input += tokens.input_tokens - tokens.cached_input_tokens;
    usage.cached += tokens.cached_input_tokens;
    usage.output += tokens.output_tokens;
    emit({ type: "usage", usage: { ...usage } });
  }

  return { notified, modelCalled };
}

/** The guard tells of commands, because Codex tells of none that fails at once in the sandbox. */
function activity(item: Item | undefined, cwd: string): HostEvent {
  const texts: Record<string, string> = {
    fileChange: `Editing ${item?.changes?.map(({ path }) => relative(cwd, path)).join(", ")}`,
    mcpToolCall: `Calling ${item?.tool}`,
    collabAgentToolCall: "Working with a subagent",
    subAgentActivity: "Working with a subagent",
    webSearch: "Searching the web",
    imageView: "Looking at an image",
    contextCompaction: "Summarizing its context",
  };
  const text = item && texts[item.type];
  return text ? { type: "activity", text } : { type: "activity" };
}
