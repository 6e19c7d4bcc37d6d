import { Refusal } from "../core/kernel/refusal.ts";
import type { Feature, Service } from "../core/runtime/service.ts";
import type { ChatFeatureParts } from "./commands/command.ts";
import { COMMANDS } from "./commands/index.ts";
import { chatReactions } from "./delivery/follow.ts";
import { gateProjector, nudgeProjector } from "./delivery/gate.ts";
import { noticeProjector } from "./delivery/notice.ts";
import { probeJob, retryPlatforms } from "./delivery/sender.ts";
import { boardProjector, digestProjector, packetProjector } from "./delivery/summaries.ts";
import { chatChecks } from "./doctor.ts";
import { interactions } from "./interactions.ts";
import { chatOperations } from "./operations.ts";
import { chatOf, loadPlatforms, PLATFORM_NAMES } from "./platforms.ts";

const PROJECTORS = [gateProjector, nudgeProjector, boardProjector, packetProjector, digestProjector, noticeProjector];

async function attach(service: Service): Promise<ChatFeatureParts> {
  const chat = chatOf(service);
  chat.platforms = await loadPlatforms(service.settings, interactions(service), service.log);
  const platforms = Object.values(chat.platforms);

  return {
    chatCommands: COMMANDS,
    checks: () => chatChecks(service),
    reactions: chatReactions(service),
    projectors: PROJECTORS.map((make) => make(service)),
    jobs: [probeJob(service)],
    routes(app) {
      for (const name of PLATFORM_NAMES) {
        app.post(`/${name}/events`, async ({ headers, body }, reply) => {
          const platform = chat.platforms[name];
          if (!platform)
            throw new Refusal("unauthenticated", `This service has no settings for ${name}, so it can verify nothing.`);
          const answer = await platform.receive({ headers, body: Buffer.isBuffer(body) ? body : Buffer.alloc(0) });
          return reply.status(answer.status).send(answer.body);
        });
      }
    },
    async start({ http }) {
      if (http) for (const platform of platforms) platform.listen();
      await retryPlatforms(service);
    },
    async stop() {
      await Promise.all(platforms.map((platform) => platform.close()));
    },
  };
}

/** Cards and commands in Slack and Lark. */
export const chat: Feature<typeof chatOperations> = { operations: chatOperations, attach };
