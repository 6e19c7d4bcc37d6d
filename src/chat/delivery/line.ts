/** The way to one channel. Every call passes its standing fault and its rate limit, which all processes share. */
import type { Runtime } from "../../core/runtime/runtime.ts";
import type { Projection } from "../../core/store/projections.ts";
import { chatOf } from "../chat.ts";
import { ChatFailure, failedAs } from "../failure.ts";
import type { Call, Platform, PlatformName } from "../platform.ts";
import { ABOUT } from "../platforms.ts";
import { EVERY_CHANNEL, faultAt, liftFault, recordFault } from "../sql/faults.ts";
import { heldFor, hold, takeTurn } from "../sql/pace.ts";
import { PRIORITY } from "./kinds.ts";

/** No call was made, since it is not this message's turn. */
export class NotYet extends Error {
  readonly seconds: number;

  constructor(seconds: number) {
    super("The rate limit has no room yet.");
    this.seconds = seconds;
  }
}

/** A call failed, or was not made, for a cause that someone must mend. */
export class Broken extends Error {}

export function notSetUp(name: PlatformName): ChatFailure {
  const { title, setting } = ABOUT[name];
  return new ChatFailure("app", "not_configured", `${title} is not set up.`, { fix: `Set ${setting}, and restart.` });
}

export function openLine(runtime: Runtime, projection: Projection) {
  const { sql } = runtime.database;
  const place = { platform: projection.platform as PlatformName, channel: projection.channel ?? "" };
  const platform = chatOf(runtime).platforms[place.platform];
  const urgent = projection.priority === PRIORITY.gate;
  /** A new question gets one try whatever is known, since the fault may have been mended unseen. */
  const firstTry = urgent && projection.delivered === 0 && projection.attempts === 1;

  async function paced<Result>(kind: Call, send: (platform: Platform) => Promise<Result>): Promise<Result> {
    if (!platform) throw notSetUp(place.platform);
    const { method, ...rate } = platform.rate(kind, place.channel);
    const pace = { platform: platform.name, ...rate };
    // Whatever is not a gate leaves half of the burst, so under load it yields to gates altogether.
    const share = urgent ? pace : { ...pace, burst: Math.ceil(pace.burst / 2) };
    const waitMs = (await heldFor(sql, platform.name, method)) || (await takeTurn(sql, share));
    if (waitMs > 0) throw new NotYet(waitMs / 1000);
    try {
      return await send(platform);
    } catch (error) {
      if (failedAs(error, "wait") && error.retryAfterSeconds)
        await hold(sql, platform.name, method, error.retryAfterSeconds);
      throw error;
    }
  }

  async function call<Result>(kind: Call, send: (platform: Platform) => Promise<Result>): Promise<Result> {
    const fault = await faultAt(sql, place);
    if (fault && !firstTry) throw new Broken(fault.error);
    try {
      const result = await paced(kind, send);
      if (kind !== "find" && (fault || projection.status === "failed")) {
        for (const channel of [place.channel, EVERY_CHANNEL]) await liftFault(sql, { ...place, channel }, true);
      }
      return result;
    } catch (error) {
      if (!failedAs(error, "channel", "app")) throw error;
      const cause = `${error.message} ${error.fix ?? ""}`.trim();
      await recordFault(sql, { ...place, channel: error.kind === "app" ? EVERY_CHANNEL : place.channel, error: cause });
      throw new Broken(cause);
    }
  }

  return { ...place, call, canLookUp: () => platform?.find !== undefined, cardLifeSeconds: platform?.cardLifeSeconds };
}
export type Line = ReturnType<typeof openLine>;
