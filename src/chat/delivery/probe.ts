/** Finds out, ever more rarely and without posting, whether someone has mended a broken channel or token. */
import type { Job } from "../../core/runtime/queue/job.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { chatOf, platformsOf } from "../chat.ts";
import { failedAs } from "../failure.ts";
import type { Platform, PlatformName } from "../platform.ts";
import { EVERY_CHANNEL, faultsToProbe, liftFault, takeProbe } from "../sql/faults.ts";

/** When the platform cannot say, the messages themselves are tried. */
async function seemsMended(platform: Platform, channel: string): Promise<boolean> {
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
      const platform = chatOf(runtime).platforms[name as PlatformName];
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
