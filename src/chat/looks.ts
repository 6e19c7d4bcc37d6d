import type { Look } from "./cards/fit.ts";
import { failedAs } from "./failure.ts";

/** Sends a card, and a plainer one each time that the platform refuses its content. */
export async function plainerIfRefused<Result>(send: (look: Look) => Promise<Result>): Promise<Result> {
  for (const look of ["full", "plain"] as const) {
    try {
      return await send(look);
    } catch (error) {
      if (!failedAs(error, "card")) throw error;
    }
  }
  return send("bare");
}
