import { chatOf } from "../../chat/chat.ts";
import type { Module } from "../../core/runtime/feature.ts";
import type { Service } from "../../core/runtime/service.ts";
import { meterOf } from "./budget.ts";
import { kanbanCommand } from "./command.ts";
import { kanbanChecks } from "./doctor.ts";
import { baseListeners } from "./events.ts";
import { kanbanProjector } from "./projector.ts";

/** The board in chat is one message, which would otherwise stay wrong for the rest of the month. */
const LONGEST_BOARD_REST_SECONDS = 6 * 3600;

export function kanbanModule(service: Service): Module {
  const chat = chatOf(service);
  const { lark } = chat.platforms;
  const meter = meterOf(service);
  chat.checks.push(() => kanbanChecks(service));
  if (lark) {
    chat.commands.push(kanbanCommand);
    chat.boardRestSeconds.lark = async () => Math.min((await meter.read()).secondsPerCall, LONGEST_BOARD_REST_SECONDS);
    lark.api.onCall(meter.count);
    for (const [type, listener] of Object.entries(baseListeners(service))) lark.subscribe(type, listener);
  }
  return { projectors: [kanbanProjector(service)], stop: meter.flush };
}
