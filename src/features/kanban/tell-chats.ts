import { noteCard } from "../../chat/cards/card.ts";
import { plainerIfRefused } from "../../chat/failure.ts";
import type { PlatformName } from "../../chat/platform.ts";
import { chatOf } from "../../chat/platforms.ts";
import { bindingsOf } from "../../chat/sql/channels.ts";
import { fingerprint } from "../../core/kernel/fingerprint.ts";
import { because } from "./faults.ts";
import { goalsIn } from "./sql/bases.ts";
import type { Fault } from "./sql/model.ts";
import { baseWords } from "./words.ts";
import type { Writer } from "./writer.ts";

/** Says, in each channel of the Base's goals, why it has stopped. False if that is worth trying again. */
export async function tellChats(writer: Writer, { cause, fix }: Fault): Promise<boolean> {
  const { sql, base, runtime } = writer;
  const told = new Set<string>();
  let done = true;
  for (const goal of await goalsIn(sql, base.id)) {
    const card = noteCard(`${baseWords(goal.language).reply.stopped(goal.id)} ${cause} ${fix}`, goal.language);
    for (const { platform, channel } of await bindingsOf(sql, goal.id)) {
      const chat = chatOf(runtime).platforms[platform as PlatformName];
      if (!chat || told.has(channel)) continue;
      told.add(channel);
      await writer.renew();
      const key = fingerprint([base.id, channel, cause, base.made_at.toISOString()]);
      await plainerIfRefused((fidelity) => chat.post(channel, card, key, fidelity)).catch((error: unknown) => {
        done &&= !because(error, "busy", "lost");
      });
    }
  }
  return done;
}
