import { createLimits } from "../stand-in/limits.ts";
import { type Node, nodesOf } from "../stand-in/seen.ts";
import { type Answer, type Call, parseJson } from "../stand-in/server.ts";
import { refuseBlocks, refuseView } from "./blocks.ts";
import { beginUpload, completeUpload } from "./files.ts";
import { directChannel, type Message, see, type Workspace } from "./workspace.ts";

type Args = Record<string, string | undefined>;
/** A method gives its reply's fields, or Slack's error. */
type Method = { scope?: string; perMinute?: number; run: (args: Args, call: Call) => object | string };

export const slackError = (error: string): Answer => ({ body: { ok: false, error }, refused: error });
export const rateLimited = (seconds: number): Answer => ({
  ...slackError("ratelimited"),
  status: 429,
  headers: { "retry-after": String(seconds) },
});

const hasRichText = (blocks: unknown) => nodesOf(blocks).some((node) => node.type === "rich_text");
const refuseContent = (args: Args) =>
  args.blocks ? refuseBlocks(parseJson(args.blocks)) : args.text ? undefined : "no_text";

function methodsOf(workspace: Workspace, now: () => number): Record<string, Method> {
  let posted = 0;
  const refuseChannel = (channel = "") =>
    /^[CGD][A-Z0-9]+$/.test(channel) ? workspace.closed.get(channel) : "channel_not_found";

  function post(args: Args) {
    const channel = /^[UW]/.test(args.channel ?? "") ? directChannel(args.channel ?? "") : (args.channel ?? "");
    const error = refuseChannel(channel) ?? refuseContent(args);
    if (error) return error;
    const metadata = parseJson(args.metadata) as Message["metadata"];
    const ts = `${Math.floor(now() / 1000)}.${String(++posted).padStart(6, "0")}`;
    const message: Message = { channel, ts, text: args.text ?? "", blocks: parseJson(args.blocks), edits: 0 };
    if (metadata && !metadata.event_type.includes(".")) message.metadata = metadata;
    workspace.messages.push(message);
    return { channel, ts };
  }

  function update(args: Args) {
    const error = refuseChannel(args.channel) ?? refuseContent(args);
    if (error) return error;
    const message = workspace.messages.find(({ channel, ts }) => channel === args.channel && ts === args.ts);
    if (!message) return "message_not_found";
    if (Buffer.byteLength(args.text ?? "") > 4000) return "msg_too_long";
    const blocks = parseJson(args.blocks);
    if (blocks && hasRichText(message.blocks) && !hasRichText(blocks)) return "block_mismatch";
    Object.assign(message, { text: args.text ?? "", blocks, edits: message.edits + 1 });
    return { channel: message.channel, ts: message.ts };
  }

  function history(args: Args) {
    const all = workspace.messages
      .filter(({ channel, ts }) => channel === args.channel && Number(ts) > Number(args.oldest ?? 0))
      .reverse();
    const start = Number(args.cursor ?? 0);
    const end = start + Math.min(Number(args.limit ?? 100), 999);
    const messages = all.slice(start, end).map(({ ts, text, blocks, metadata }) => ({
      type: "message",
      bot_id: "B0LOOPGATE",
      ts,
      text,
      blocks,
      metadata: args.include_all_metadata === "true" ? metadata : metadata && { event_type: metadata.event_type },
    }));
    const has_more = end < all.length;
    return (
      refuseChannel(args.channel) ?? {
        messages,
        has_more,
        response_metadata: { next_cursor: has_more ? `${end}` : "" },
      }
    );
  }

  function info({ channel }: Args) {
    const error = refuseChannel(channel);
    if (error === "channel_not_found") return error;
    return { channel: { id: channel, is_member: error !== "not_in_channel", is_archived: error === "is_archived" } };
  }

  function openModal(args: Args) {
    const trigger = workspace.triggers.get(args.trigger_id ?? "");
    if (!trigger) return "invalid_trigger_id";
    if (trigger.used) return "exchanged_trigger_id";
    if (Date.now() - trigger.at > 3000) return "expired_trigger_id";
    const error = refuseView(parseJson(args.view));
    if (error) return error;
    trigger.used = true;
    workspace.modals.set(args.trigger_id ?? "", parseJson(args.view) as Node);
    return { view: { id: "V0MODAL" } };
  }

  function publishHome(args: Args) {
    const error = refuseView(parseJson(args.view));
    if (!error) workspace.homes.set(args.user_id ?? "", (parseJson(args.view) as Node).blocks);
    return error ?? {};
  }

  function postEphemeral(args: Args) {
    const error = refuseChannel(args.channel) ?? refuseContent(args);
    const seen = see({ text: args.text ?? "", blocks: parseJson(args.blocks) });
    if (!error) workspace.ephemeral.push({ user: args.user ?? "", seen });
    return error ?? { message_ts: "1.1" };
  }

  return {
    "auth.test": { run: () => ({ team: "Stand-in", team_id: "T0TEAM", user_id: "U0LOOPGATE", bot_id: "B0LOOPGATE" }) },
    "chat.postMessage": { scope: "chat:write", run: post },
    "chat.update": { scope: "chat:write", perMinute: 50, run: update },
    "chat.postEphemeral": { scope: "chat:write", perMinute: 100, run: postEphemeral },
    "conversations.history": { scope: "channels:history", perMinute: 50, run: history },
    "conversations.info": { scope: "channels:read", perMinute: 50, run: info },
    "conversations.open": { scope: "im:write", run: ({ users }) => ({ channel: { id: directChannel(users ?? "") } }) },
    "files.getUploadURLExternal": {
      scope: "files:write",
      perMinute: 100,
      run: (args, call) => beginUpload(workspace, args, call),
    },
    "files.completeUploadExternal": {
      scope: "files:write",
      perMinute: 100,
      run: (args) => completeUpload(workspace, args),
    },
    "views.open": { perMinute: 100, run: openModal },
    "views.publish": { perMinute: 100, run: publishHome },
  };
}

export function createWebApi(workspace: Workspace, now: () => number, limited: boolean) {
  const methods = methodsOf(workspace, now);
  const wait = createLimits(now);

  return (call: Call): Answer => {
    const args: Args = Object.fromEntries(new URLSearchParams(call.raw));
    const method = methods[call.name];
    if (!method) return slackError("unknown_method");
    if (call.headers.authorization !== `Bearer ${workspace.botToken}`) return slackError("invalid_auth");
    if (workspace.revoked) return slackError("token_revoked");
    if (method.scope && !workspace.scopes.includes(method.scope)) return slackError("missing_scope");
    // One post a second in a channel, with a short burst.
    const seconds =
      call.name === "chat.postMessage"
        ? wait(`post ${args.channel}`, 10, 5)
        : wait(call.name, method.perMinute ?? 600, 60);
    if (limited && seconds) return rateLimited(seconds);
    const result = method.run(args, call);
    if (typeof result === "string") return slackError(result);
    return { body: { ok: true, ...result }, headers: { "x-oauth-scopes": workspace.scopes.join(",") } };
  };
}

/** A post to a `response_url`. Unless told not to, it overwrites the message that was pressed. */
export function respond(workspace: Workspace, call: Call): Answer {
  const target = workspace.responseUrls.get(call.name);
  if (!target || target.left-- <= 0) return { ...slackError("used_url"), status: 404 };
  const body = parseJson(call.raw) as { text: string; blocks?: unknown; replace_original?: boolean };
  const error = body.blocks ? refuseBlocks(body.blocks) : undefined;
  if (error) return { ...slackError(error), status: 400 };
  if (target.message && body.replace_original !== false) {
    Object.assign(target.message, { text: body.text, blocks: body.blocks });
  } else {
    workspace.ephemeral.push({ user: target.user, seen: see(body) });
  }
  return { body: { ok: true } };
}
