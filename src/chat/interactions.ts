import { fingerprint } from "../core/kernel/fingerprint.ts";
import type { Service } from "../core/runtime/service.ts";
import { runCommand } from "./commands/run.ts";
import { homeOf } from "./home.ts";
import type { Command, Handle, Press, Reply } from "./platform.ts";
import { runPress } from "./press.ts";
import { liftFault } from "./sql/faults.ts";
import { personWithAccount } from "./sql/people.ts";
import { hasReceipt, keepReceipt } from "./sql/receipts.ts";
import { isPassing, refusalReply, type Visit } from "./visit.ts";

/**
 * An operation's idempotency key covers only what changed state. The receipt covers the rest: a press that was
 * refused must not succeed when it is replayed later, and a replayed command must not be answered twice.
 */
async function actOnce(visit: Visit, interaction: Press | Command): Promise<Reply | undefined> {
  const { sql } = visit.service.database;
  if (await hasReceipt(sql, visit.key)) return undefined;
  const acting = interaction.kind === "press" ? runPress(visit, interaction) : runCommand(visit, interaction);
  const reply = await acting.catch((error: unknown) =>
    isPassing(error) ? Promise.reject(error) : refusalReply(visit, error),
  );
  await keepReceipt(sql, visit.key).catch((error: unknown) =>
    visit.service.log.warn({ err: error }, "a receipt was not kept"),
  );
  return reply;
}

/** What every platform's adapter hands its verified interactions to. */
export function interactions(service: Service): Handle {
  const { sql } = service.database;
  return async (interaction) => {
    if (interaction.kind === "invited") {
      await liftFault(sql, interaction);
      return undefined;
    }
    const { platform, user, id } = interaction;
    const visit: Visit = {
      service,
      platform,
      person: undefined,
      language: "en",
      key: fingerprint([platform, user, id]),
    };
    try {
      visit.person = await personWithAccount(sql, platform, user);
      return interaction.kind === "home" ? { text: "", card: await homeOf(visit) } : await actOnce(visit, interaction);
    } catch (error) {
      return refusalReply(visit, error);
    }
  };
}
