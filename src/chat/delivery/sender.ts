/** The way to one channel. Every call passes its standing fault and its rate limit, which all processes share. */

import type { Job } from "../../core/runtime/queue/job.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import type { Projection } from "../../core/store/projections.ts";
import { failedAs } from "../failure.ts";
import type { Call, PlatformClient } from "../platform.ts";
import { chatOf, notSetUp, platformsOf } from "../platforms.ts";
import {
  EVERY_CHANNEL,
  faultAt,
  faultsToProbe,
  liftFault,
  pausedForMs,
  pauseMethod,
  recordFault,
  takeProbe,
  takeRateSlot,
} from "../sql/channels.ts";
import { PRIORITY } from "./follow.ts";

/** No call was made, since it is not this message's turn. */
export class RateLimited extends Error {
  readonly seconds: number;

  constructor(seconds: number) {
    super("The rate limit has no room yet.");
    this.seconds = seconds;
  }
}

/** A call failed, or was not made, for a cause that someone must mend. */
export class ChannelFault extends Error {}

export function channelSender(runtime: Runtime, projection: Projection) {
  const { sql } = runtime.database;
  const place = { platform: projection.platform ?? "", channel: projection.channel ?? "" };
  const platform = chatOf(runtime).platforms[place.platform];
  const urgent = projection.priority === PRIORITY.gate;
  /** A new question gets one try whatever is known, since the fault may have been mended unseen. */
  const firstTry = urgent && projection.delivered === 0 && projection.attempts === 1;

  async function paced<Result>(kind: Call, send: (platform: PlatformClient) => Promise<Result>): Promise<Result> {
    if (!platform) throw notSetUp(place.platform);
    const { method, ...rate } = platform.rate(kind, place.channel);
    const pace = { platform: place.platform, ...rate };
    // Whatever is not a gate leaves half of the burst, so under load it yields to gates altogether.
    const share = urgent ? pace : { ...pace, burst: Math.ceil(pace.burst / 2) };
    const waitMs = (await pausedForMs(sql, place.platform, method)) || (await takeRateSlot(sql, share));
    if (waitMs > 0) throw new RateLimited(waitMs / 1000);
    try {
      return await send(platform);
    } catch (error) {
      if (failedAs(error, "wait") && error.retryAfterSeconds)
        await pauseMethod(sql, place.platform, method, error.retryAfterSeconds);
      throw error;
    }
  }

  async function call<Result>(kind: Call, send: (platform: PlatformClient) => Promise<Result>): Promise<Result> {
    const fault = await faultAt(sql, place);
    if (fault && !firstTry) throw new ChannelFault(fault.error);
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
      throw new ChannelFault(cause);
    }
  }

  return { ...place, call, canLookUp: () => platform?.find !== undefined, cardLifeSeconds: platform?.cardLifeSeconds };
}
export type ChannelSender = ReturnType<typeof channelSender>;

// Finds out, ever more rarely and without posting, whether someone has mended a broken channel or token.

/** When the platform cannot say, the messages themselves are tried. */
async function seemsMended(platform: PlatformClient, channel: string): Promise<boolean> {
  try {
    await platform.probe(channel === EVERY_CHANNEL ? undefined : channel);
    return true;
  } catch (error) {
    return !failedAs(error, channel === EVERY_CHANNEL ? "app" : "channel");
  }
}

export function probeJob(runtime: Runtime): Job {
  const { sql } = runtime.database;
  return {
    name: "chat-probe",
    due: async () => (await faultsToProbe(sql)).map(({ platform, channel }) => `${platform} ${channel}`),
    async run(id) {
      const [name = "", channel = ""] = id.split(" ");
      const place = { platform: name, channel };
      const platform = chatOf(runtime).platforms[name];
      if ((await takeProbe(sql, place)) && platform && (await seemsMended(platform, channel)))
        await liftFault(sql, place);
    },
  };
}

/** A restart is how a new token arrives. */
export async function retryPlatforms(runtime: Runtime): Promise<void> {
  for (const platform of platformsOf(runtime))
    await liftFault(runtime.database.sql, { platform, channel: EVERY_CHANNEL });
}
