/** Gemini CLI with no network, and the Gemini API as far as it reads it. */
import { writeFiles } from "../../support/scratch.ts";
import type { OfflineHost } from "./hosts.ts";
import type { Step, Wire } from "./model.ts";

const FAILURES = {
  account: [429, "RESOURCE_EXHAUSTED", "Your project has exceeded its monthly spending cap."],
  sign_in: [400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."],
  outage: [500, "INTERNAL", "An internal error has occurred."],
  rate_limit: [429, "RESOURCE_EXHAUSTED", "You exceeded your current quota. Please retry in 1200s."],
} as const;

function partOf(step: Step): object {
  const call = (name: string, args: unknown) => ({ functionCall: { name, args } });
  if ("say" in step) return { text: step.say };
  if ("write" in step) return call("write_file", { file_path: step.write, content: step.content });
  if ("run" in step) return call("run_shell_command", { command: step.run, description: step.reason });
  if ("tool" in step) return call(`mcp_loopgate_${step.tool}`, step.input);
  if ("call" in step) return call(step.call, step.input);
  throw new Error(`Gemini's wire cannot play ${JSON.stringify(step)}.`);
}

const candidate = (part: object) => ({ content: { role: "model", parts: [part] }, finishReason: "STOP", index: 0 });

const wire: Wire = {
  read(request, body, response) {
    // Gemini also asks for counts of tokens, and for small judgements in JSON.
    if (!request.url?.includes(":streamGenerateContent")) {
      response.writeHead(200, { "content-type": "application/json" });
      response.end(JSON.stringify({ totalTokens: 1, candidates: [candidate({ text: "{}" })] }));
      return null;
    }
    const { contents } = JSON.parse(body) as { contents: { role: string }[] };
    const spoke = contents.findLastIndex(({ role }) => role === "model");
    return { body, latest: JSON.stringify(contents.slice(spoke + 1)) };
  },
  answer(step, response) {
    if ("fail" in step) {
      const [code, status, message] = FAILURES[step.fail];
      response.writeHead(code, { "content-type": "application/json" });
      return void response.end(JSON.stringify({ error: { code, status, message } }));
    }
    const { input = 0, cached = 0, output = 0 } = step.tokens ?? {};
    const usageMetadata = {
      promptTokenCount: input + cached,
      cachedContentTokenCount: cached,
      candidatesTokenCount: output,
      totalTokenCount: input + cached + output,
    };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify({ candidates: [candidate(partOf(step))], usageMetadata })}\n\n`);
  },
};

export const gemini: OfflineHost = {
  name: "gemini",
  wire: () => wire,
  prepare(home, modelUrl) {
    // Folder trust stays on, as it is for a user. A named model spares the call that would choose one.
    const settings = {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: true } },
      model: { name: "gemini-2.5-pro" },
    };
    writeFiles(home, { ".gemini/settings.json": JSON.stringify(settings) });
    return { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: modelUrl };
  },
};
