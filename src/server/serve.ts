import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { PLATFORMS, platformsOf } from "../chat/platforms.ts";
import { ADMIN } from "../core/kernel/model.ts";
import { OPERATOR } from "../core/operations/goal.ts";
import type { Duties } from "../core/runtime/feature.ts";
import { readSettings } from "../core/runtime/settings.ts";
import { adminTokenPath, withEnvFile } from "../shared/environment.ts";
import { StartupError } from "../shared/errors.ts";
import { type RunningService, startService } from "./start.ts";

/** Longer than calls and jobs are given to end, and shorter than the 30 seconds that supervisors commonly wait. */
const STOP_SECONDS = 25;

function exitWith(cause: string): never {
  console.error(`loopgate: ${cause}`);
  process.exit(1);
}

/** Runs until SIGTERM or SIGINT, then drains. `alongside` runs once it listens, and is how the demo starts. */
export async function serve(duties: Duties, alongside?: (service: RunningService) => Promise<void>): Promise<void> {
  // A query outlives a round trip, so under load V8 would take all queries for long-lived and leave them to full collections.
  setFlagsFromString("--no-allocation-site-pretenuring");
  const settings = readSettings(withEnvFile());
  if (!settings.databaseUrl && !(duties.http && duties.worker)) {
    throw new StartupError(
      "DATABASE_URL is not set, and the embedded database serves one process. Set it, or run `loopgate serve` alone.",
    );
  }
  const signalled = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  void signalled.then(() =>
    setTimeout(
      exitWith,
      STOP_SECONDS * 1000,
      `It did not stop within ${STOP_SECONDS} seconds, and was cut off.`,
    ).unref(),
  );
  const service = await startService(settings, duties);
  void service.database.embedded?.failure.then((error) => {
    service.log.fatal({ err: error }, "the embedded database has stopped");
    exitWith(
      `The embedded database has stopped: ${error.message}. What was acknowledged is stored. Start Loopgate again.`,
    );
  });
  console.log(duties.http ? await welcome(service) : "Loopgate is running its jobs.");
  alongside?.(service).catch(
    (error: unknown) => service.stopping.aborted || service.log.error({ err: error }, "the demo stopped"),
  );
  await signalled;
  await service.stop();
}

async function welcome(service: RunningService): Promise<string> {
  const { settings } = service;
  // The service is up by now, and a database that blinks must not end it.
  const url = await service.call("console.link", { person: OPERATOR }, ADMIN).then(
    (link) => link.url,
    () => "no link could be made; run `loopgate console link --person operator`",
  );
  const setups = PLATFORMS.flatMap(({ name, setup }) => (setup ? `\`loopgate setup ${name}\`` : []));
  return [
    `Loopgate is listening on ${service.url}`,
    `  Sign in as ${OPERATOR} (works once): ${url}`,
    `  Admin token: ${settings.adminToken ? "LOOPGATE_ADMIN_TOKEN" : adminTokenPath(settings.dataDir)}`,
    `  Data: ${settings.databaseUrl ? "Postgres at DATABASE_URL" : settings.dataDir}`,
    ...(platformsOf(service).length === 0 ? [`  Chat: none yet. To connect it, run ${setups.join(" or ")}.`] : []),
  ].join("\n");
}
