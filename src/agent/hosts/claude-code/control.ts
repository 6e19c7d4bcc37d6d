/** Claude Code's stream-json protocol: one JSON message a line, with requests in both directions among the events. */
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { z } from "zod";
import { messageOf } from "../../../shared/errors.ts";
import type { ProcessTree } from "../../process-tree.ts";
import { type Json, jsonIn } from "../output.ts";

const Message = z.looseObject({ type: z.string() });
const Request = z.object({ request_id: z.string(), request: z.looseObject({ subtype: z.string() }) });
const Response = z.object({
  response: z.object({ request_id: z.string(), response: z.unknown().optional(), error: z.string().optional() }),
});

export interface Control {
  /** Rejects if Claude Code refuses, ends, or takes longer than this. */
  request(request: Json & { subtype: string }, timeoutMs: number): Promise<unknown>;
  say(text: string): void;
}

export interface ControlHandlers {
  onEvent(event: Json): void;
  onRequest(request: Json): Promise<object>;
}

export function openControl({ child, exited }: ProcessTree, handlers: ControlHandlers): Control {
  const pending = new Map<string, (outcome: { response?: unknown; error?: string }) => void>();
  const write = (message: object) => void child.stdin.write(`${JSON.stringify(message)}\n`);
  let ended = false;

  async function answer({ request_id, request }: z.infer<typeof Request>): Promise<void> {
    const outcome = await handlers.onRequest(request).then(
      (response) => ({ subtype: "success", response }),
      (error: unknown) => ({ subtype: "error", error: messageOf(error) }),
    );
    write({ type: "control_response", response: { request_id, ...outcome } });
  }

  createInterface({ input: child.stdout }).on("line", (line) => {
    const message = Message.safeParse(jsonIn(line)).data;
    if (message?.type === "control_request") {
      const request = Request.safeParse(message).data;
      if (request) void answer(request);
    } else if (message?.type === "control_response") {
      const response = Response.safeParse(message).data?.response;
      if (response) pending.get(response.request_id)?.(response);
    } else if (message) handlers.onEvent(message);
  });
  void exited.then(() => {
    ended = true;
    for (const settle of pending.values()) settle({ error: "it has ended" });
  });

  return {
    request: (request, timeoutMs) =>
      new Promise((resolve, reject) => {
        const request_id = randomUUID();
        const timer = setTimeout(() => settle({ error: `no answer came in ${timeoutMs / 1000} s` }), timeoutMs);
        function settle({ response, error }: { response?: unknown; error?: string }) {
          clearTimeout(timer);
          pending.delete(request_id);
          if (error === undefined) resolve(response);
          else reject(new Error(`Claude Code failed at "${request.subtype}" (${error}). Check that it is up to date.`));
        }
        pending.set(request_id, settle);
        if (ended) settle({ error: "it has ended" });
        else write({ type: "control_request", request_id, request });
      }),
    say: (content) => write({ type: "user", message: { role: "user", content } }),
  };
}
