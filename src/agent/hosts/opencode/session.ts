/** One conversation with OpenCode's server: its events, its prompts and what it has spent. */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { createParser } from "eventsource-parser";
import { z } from "zod";
import { clip } from "../../../shared/text.ts";
import { type Program, spawnTree } from "../../process-tree.ts";
import type { HostEvent, Launch, PermissionAnswer, ProviderFailure, Usage } from "../host.ts";
import { refusalFor } from "../launch.ts";
import { followStderr, MAX_DETAIL_LENGTH } from "../output.ts";
import { addUsage, DENIED_BY_RULE, denialOf, readError, readRetry } from "./parts.ts";
import { Prompt, type permissionBroker } from "./permissions.ts";

// Starts `opencode serve`, and speaks to it.

/** It is slow to start on a busy machine. */
const START_MS = 120_000;

export type Server = Awaited<ReturnType<typeof startServer>>;

export async function startServer({ argv, cwd, env }: Program) {
  const password = randomBytes(24).toString("hex");
  const tree = await spawnTree({
    argv: [...argv, "--hostname", "127.0.0.1", "--port", "0"],
    cwd,
    env: { ...env, OPENCODE_SERVER_USERNAME: "opencode", OPENCODE_SERVER_PASSWORD: password },
  });
  const printed = followStderr(tree);
  const detail = () => stripVTControlCharacters(printed()).trim();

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
        `OpenCode answered ${response.status} to ${path}. Run \`opencode\` in your checkout to check its settings. It said: ${clip(text, MAX_DETAIL_LENGTH)}`,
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

const ANSWER_MS = 5000;
const WIND_DOWN_MS = 3000;
const STOPPED: PermissionAnswer = { allow: false, message: "Loopgate has stopped this session." };

const Part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string(), time: z.object({ end: z.number() }) }),
  z.object({
    type: z.literal("tool"),
    tool: z.string(),
    callID: z.string(),
    state: z.object({ status: z.string(), input: z.unknown(), error: z.string().optional() }),
  }),
  z.object({ type: z.literal("step-finish") }),
]);
const Status = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["idle", "busy"]) }),
  z.object({ type: z.literal("retry"), attempt: z.number(), message: z.string(), next: z.number() }),
]);
const event = <Type extends string, Properties extends z.ZodType>(type: Type, properties: Properties) =>
  z.object({ type: z.literal(type), properties });
const sessionID = z.string();
const ServerEvent = z.discriminatedUnion("type", [
  event("permission.asked", Prompt),
  event("message.part.updated", z.object({ sessionID, part: Part })),
  event("message.part.delta", z.unknown()),
  event("session.status", z.object({ sessionID, status: Status })),
  event("session.error", z.object({ sessionID: sessionID.optional(), error: z.unknown() })),
]);
const Totals = z.object({ cost: z.number(), tokens: z.unknown() });

export function followSession(
  server: Server,
  main: string,
  broker: ReturnType<typeof permissionBroker>,
  launch: Launch,
) {
  const emit = (event: HostEvent) => (stopped ? undefined : launch.emit(event));
  const meter = usageMeter(server, launch);
  const answerPrompt = promptAnswerer(server, (prompt) => unlessStopped(() => broker.onPrompt(prompt)));
  const undecided = new Set<(verdict: PermissionAnswer) => void>();
  let state: "resting" | "sent" | "busy" = "resting";
  let stopped = false;
  let error: string | undefined;
  let providerReported = false;

  function unlessStopped(decide: () => Promise<PermissionAnswer>): Promise<PermissionAnswer> {
    if (stopped) return Promise.resolve(STOPPED);
    return new Promise((resolve, reject) => {
      undecided.add(resolve);
      void decide()
        .then(resolve, reject)
        .finally(() => undecided.delete(resolve));
    });
  }

  function reportProvider(failure: ProviderFailure | null | undefined): void {
    if (!failure || providerReported) return;
    providerReported = true;
    emit({ type: "provider", failure });
  }

  async function comeToRest(): Promise<void> {
    const result = { type: "result", ...(error && { error }) } as const;
    [state, error, providerReported] = ["resting", undefined, false];
    await meter.refresh(main);
    emit(result);
  }

  function onPart(session: string, part: z.infer<typeof Part>): void {
    emit({ type: "activity" });
    if (part.type === "text") {
      if (session === main && part.text.trim()) emit({ type: "message", text: part.text });
    } else if (part.type === "step-finish") {
      // OpenCode gets over some errors by itself, such as a context that has grown too long.
      if (session === main) error = undefined;
      void meter.refresh(session);
    } else if (part.state.status === "completed" || part.state.status === "error") {
      broker.forget(session + part.callID);
      if (DENIED_BY_RULE.test(part.state.error ?? "")) emit(denialOf(part.tool, part.state.input, launch.cwd));
    }
  }

  function onStatus(session: string, status: z.infer<typeof Status>): void {
    if (status.type === "retry") reportProvider(readRetry(status));
    else if (session === main && status.type === "busy") state = "busy";
    else if (session === main && state === "busy") void comeToRest();
  }

  function onError(session: string | undefined, given: unknown): void {
    const { message, failure } = readError(given);
    reportProvider(failure);
    if (session !== main) return;
    error = message;
    // A message that names an unknown agent fails before the session is ever busy.
    if (state === "sent") void comeToRest();
  }

  return {
    onEvent(data: unknown): void {
      const event = ServerEvent.safeParse(data).data;
      switch (event?.type) {
        case "permission.asked":
          return void answerPrompt(event.properties);
        case "message.part.updated":
          return onPart(event.properties.sessionID, event.properties.part);
        case "message.part.delta":
          return emit({ type: "activity" });
        case "session.status":
          return onStatus(event.properties.sessionID, event.properties.status);
        case "session.error":
          return onError(event.properties.sessionID, event.properties.error);
        case undefined:
      }
    },
    unlessStopped,
    /** The model call waits for this answer, so the runner can stop an agent or subagent before it. */
    async beforeModel(session: string): Promise<PermissionAnswer> {
      await meter.refresh(session);
      await sleep(0);
      return { allow: true };
    },
    async send(message: object): Promise<void> {
      if (state === "resting") [state, error] = ["sent", undefined];
      await server.call(`/session/${main}/prompt_async`, message);
    },
    /**
     * OpenCode counts a model call only when its tools have ended, and never if it is aborted before that.
     * So tools that are waiting are made to fail first, and the next model call is refused. A running command
     * cannot be made to fail: OpenCode does not notice a shell that a signal has ended.
     */
    async interrupt(): Promise<void> {
      const post = (path: string) => server.call(path, {}, ANSWER_MS).catch(() => {});
      stopped = true;
      for (const settle of undecided) settle(STOPPED);
      if (broker.isOnlyWaiting()) {
        await post("/mcp/loopgate/disconnect");
        for (const end = Date.now() + WIND_DOWN_MS; state !== "resting" && Date.now() < end; ) await sleep(25);
      }
      await post(`/session/${main}/abort`);
      await meter.refreshAll();
    },
  };
}

/** OpenCode keeps totals for each session, and a subagent has a session of its own. */
function usageMeter(server: Server, { emit }: Launch) {
  const sessions = new Map<string, z.infer<typeof Totals>>();
  const size = (usage?: Usage) => (usage ? usage.input + usage.cached + usage.output : 0);

  async function refresh(session: string): Promise<void> {
    // A reading that fails is made up for by the next.
    const totals = await server
      .call(`/session/${session}`, undefined, ANSWER_MS)
      .then(Totals.parse)
      .catch(() => null);
    const earlier = sessions.get(session);
    if (!totals || (earlier && size(addUsage(undefined, totals)) <= size(addUsage(undefined, earlier)))) return;
    sessions.set(session, totals);
    const usage = [...sessions.values()].reduce<Usage | undefined>(addUsage, undefined);
    if (usage && size(addUsage(undefined, totals)) > 0) emit({ type: "usage", usage });
  }

  return { refresh, refreshAll: () => Promise.all([...sessions.keys()].map(refresh)) };
}

/** A rejection also rejects every other open prompt of its session, so it waits until those have their answers. */
function promptAnswerer(server: Server, decide: (prompt: Prompt) => Promise<PermissionAnswer>) {
  const open = new Set<{ session: string; done: Promise<unknown> }>();
  // The prompt is gone if its session was stopped, or if another's rejection took it along.
  const reply = (id: string, body: object) => server.call(`/permission/${id}/reply`, body).catch(() => {});

  return async (prompt: Prompt): Promise<void> => {
    const decided = decide(prompt).catch(refusalFor);
    const done = decided.then((verdict) => verdict.allow && reply(prompt.id, { reply: "once" }));
    const entry = { session: prompt.sessionID, done };
    open.add(entry);
    await done;
    open.delete(entry);
    const verdict = await decided;
    if (verdict.allow) return;
    // A set visits what is added to it during the loop.
    for (const other of open) if (other.session === prompt.sessionID) await other.done;
    await reply(prompt.id, { reply: "reject", message: verdict.message });
  };
}
