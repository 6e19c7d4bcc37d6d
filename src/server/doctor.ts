import { z } from "zod";
import { failed } from "../chat/failure.ts";
import { operation } from "../core/operations/operation.ts";
import { type Check, passed } from "../core/runtime/feature.ts";
import type { Runtime } from "../core/runtime/runtime.ts";
import type { Feature } from "../core/runtime/service.ts";
import { databaseNow } from "../core/store/sql.ts";

const CheckShape = z
  .object({
    name: z.string(),
    status: z.enum(["ok", "warning", "failed"]),
    detail: z.string(),
    fix: z.string().nullable(),
  })
  .meta({ id: "Check" });

async function checkDatabase({ database }: Runtime): Promise<Check> {
  try {
    await databaseNow(database.sql);
    return passed("Database", database.mode === "embedded" ? "Embedded, in the data folder." : "Postgres answers.");
  } catch {
    return failed("Database", "Postgres does not answer.", "Start it, and check DATABASE_URL.");
  }
}

async function checkRedis(url: string | undefined): Promise<Check> {
  if (!url) return passed("Redis", "Not used: jobs run on the database.");
  const { Redis } = await import("ioredis");
  const redis = new Redis(url, {
    lazyConnect: true,
    retryStrategy: () => null,
    connectTimeout: 3000,
    commandTimeout: 3000,
  });
  redis.on("error", () => {});
  try {
    await redis.ping();
    return passed("Redis", "Answers.");
  } catch {
    return failed(
      "Redis",
      "Does not answer. Nothing is lost meanwhile.",
      "Start it, and check REDIS_URL and its password.",
    );
  } finally {
    redis.disconnect();
  }
}

/** Everything that `loopgate doctor` prints. */
async function examine(runtime: Runtime): Promise<Check[]> {
  const checks = await Promise.all([checkDatabase(runtime), checkRedis(runtime.settings.redisUrl)]);
  if (checks[0].status === "failed") return checks;
  for (const feature of runtime.features) checks.push(...((await feature.checks?.()) ?? []));
  return checks;
}

const checkService = operation({
  name: "service.check",
  summary:
    "Check the database, Redis, chat tokens, scopes and channels, and say how to fix each. What is mended resumes.",
  callers: ["admin"],
  input: z.strictObject({}),
  output: z.object({ ok: z.boolean(), checks: z.array(CheckShape) }),
  async run({ runtime }) {
    const checks = await examine(runtime);
    return { ok: checks.every(({ status }) => status !== "failed"), checks };
  },
});

export const doctor: Feature<[typeof checkService]> = { operations: [checkService] };
