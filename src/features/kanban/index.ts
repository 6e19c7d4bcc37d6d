import type { ChatFeatureParts } from "../../chat/commands/command.ts";
import { lark as larkPlatform } from "../../chat/lark/index.ts";
import { chatOf, clientOf } from "../../chat/platforms.ts";
import type { Feature, Service } from "../../core/runtime/service.ts";
import { meterOf } from "./calls.ts";
import { kanbanCommand } from "./command.ts";
import { kanbanChecks } from "./doctor.ts";
import { baseListeners } from "./events.ts";
import { kanbanOperations } from "./operations.ts";
import { kanbanProjector } from "./projector.ts";

/** The board in chat is one message, which would otherwise stay wrong for the rest of the month. */
const LONGEST_BOARD_REST_SECONDS = 6 * 3600;

function attach(service: Service): ChatFeatureParts {
  const chat = chatOf(service);
  const lark = clientOf(service, larkPlatform);
  const meter = meterOf(service);
  if (lark) {
    chat.boardRestSeconds.lark = async () => Math.min((await meter.read()).secondsPerCall, LONGEST_BOARD_REST_SECONDS);
    lark.api.onCall(meter.count);
    for (const [type, listener] of Object.entries(baseListeners(service))) lark.subscribe(type, listener);
  }
  return {
    chatCommands: lark ? [kanbanCommand] : [],
    checks: () => kanbanChecks(service),
    projectors: [kanbanProjector(service)],
    stop: meter.flush,
  };
}

/** A goal's board in a Lark Base. */
export const kanban: Feature<typeof kanbanOperations> = { operations: kanbanOperations, attach };
