/** Who can open a Base, and whether its edits reach us. The board works without either, so a refusal becomes a step to take. */
import { z } from "zod";
import type { LarkRequest } from "../../chat/lark/api.ts";
import { bindingsOf } from "../../chat/sql/channels.ts";
import { peopleNamed } from "../../chat/sql/people.ts";
import type { Goal } from "../../core/kernel/model.ts";
import { Anything } from "./calls.ts";
import { because, faultOf, isLarks } from "./faults.ts";
import type { Writer } from "./writer.ts";

const Bot = z.object({ bot: z.object({ open_id: z.string() }) });

/** Gives the cause and the fix if Lark refuses. */
async function refusalOf({ call }: Writer, request: LarkRequest): Promise<string | undefined> {
  try {
    await call(request, Anything);
    return undefined;
  } catch (error) {
    if (!isLarks(error) || because(error, "busy", "lost")) throw error;
    const { cause, fix } = faultOf(error);
    return `${cause} ${fix}`;
  }
}

export async function subscribe(writer: Writer): Promise<string[]> {
  const { id, layout } = writer.base;
  layout.bot ??= (await writer.call({ method: "GET", path: "bot/v3/info" }, Bot)).bot.open_id;
  if (layout.subscribed) return [];
  const path = `drive/v1/files/${id}/subscribe`;
  const refusal = await refusalOf(writer, { method: "POST", path, query: { file_type: "bitable" } });
  layout.subscribed = !refusal;
  return refusal ? [`Edits in the Base do not reach Loopgate yet. ${refusal}`] : [];
}

/** With the goal's Lark chats or, if it has none, with its owners. */
export async function share(writer: Writer, goal: Goal): Promise<string[]> {
  const { sql, base } = writer;
  const chats = (await bindingsOf(sql, goal.id)).flatMap((bound) => (bound.platform === "lark" ? bound.channel : []));
  const owners = (await peopleNamed(sql, goal.owners)).flatMap(({ lark_open_id }) => lark_open_id ?? []);
  const [member_type, members] = chats.length > 0 ? ["openchat", chats] : ["openid", owners];
  if (members.length === 0 && base.made_for && base.layout.shared.length === 0) {
    return [`Nobody can open the Base yet. Bind ${goal.id} to a Lark chat, then run kanban.create again.`];
  }

  const steps: string[] = [];
  const path = `drive/v1/permissions/${base.id}/members`;
  for (const member_id of members.filter((member) => !base.layout.shared.includes(member))) {
    const body = { member_type, member_id, perm: "edit" };
    const refusal = await refusalOf(writer, { method: "POST", path, query: { type: "bitable" }, body });
    if (refusal) steps.push(`The Base is not shared with ${member_id}; a chat must have the bot in it. ${refusal}`);
    else base.layout.shared.push(member_id);
  }
  return steps;
}
