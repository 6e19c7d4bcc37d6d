import { createHmac, randomUUID } from "node:crypto";
import {
  type Ack,
  type Node,
  nodesOf,
  postCallback,
  type Seen,
  type SeenFile,
  type Spoil,
  until,
} from "../stand-in/seen.ts";
import { type Answer, type Call, startServer } from "../stand-in/server.ts";
import { refuseBlocks } from "./blocks.ts";
import { receiveUpload } from "./files.ts";
import { createSocketMode, type EnvelopeType } from "./socket-mode.ts";
import { createWebApi, rateLimited, respond, slackError } from "./web-api.ts";
import { createWorkspace, directChannel, findButton, type Message, see } from "./workspace.ts";

interface Options {
  transport?: "http" | "socket";
  /** The clock of rate limits and message times. Signatures always use the real one. */
  now?: () => number;
  rateLimits?: boolean;
}

const team = { id: "T0TEAM" };

/** A strict local Slack. Start the service with its `env`, then give the service's URL to `deliverTo`. */
export async function startSlack({ transport = "http", now = Date.now, rateLimits = true }: Options = {}) {
  const workspace = createWorkspace();
  const webApi = createWebApi(workspace, now, rateLimits);
  const server = await startServer({
    now,
    nameOf: (_method, url) => url.pathname.replace(/^\/(api\/)?/, ""),
    answer,
    refuse: (fault) => ("error" in fault ? slackError(String(fault.error)) : rateLimited(fault.retryAfter)),
  });
  const sockets = createSocketMode(server.http);
  let serviceUrl = "";

  function answer(call: Call): Answer | Promise<Answer> {
    if (call.name.startsWith("upload/")) return receiveUpload(workspace, call);
    if (call.name.startsWith("response/")) return respond(workspace, call);
    if (call.name !== "apps.connections.open") return webApi(call);
    if (call.headers.authorization !== `Bearer ${workspace.appToken}`) return slackError("invalid_auth");
    return { body: { ok: true, url: server.url.replace("http", "ws") } };
  }

  /** Signs any bytes, as Slack would, and posts them to the service. */
  function sendRaw(
    body: string,
    contentType: string,
    { secret = workspace.signingSecret, ageSeconds = 0 }: Spoil = {},
  ) {
    const timestamp = String(Math.floor(Date.now() / 1000) - ageSeconds);
    const signature = `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex")}`;
    const headers = {
      "content-type": contentType,
      "x-slack-request-timestamp": timestamp,
      "x-slack-signature": signature,
    };
    return postCallback(`${serviceUrl}/slack/events`, headers, body);
  }

  function send(type: EnvelopeType, payload: Node, spoil?: Spoil): Promise<Ack> {
    if (transport === "socket") return sockets.send(type, payload);
    if (type === "events_api") return sendRaw(JSON.stringify(payload), "application/json", spoil);
    const form = type === "interactive" ? { payload: JSON.stringify(payload) } : (payload as Record<string, string>);
    return sendRaw(new URLSearchParams(form).toString(), "application/x-www-form-urlencoded", spoil);
  }

  function handles(user: string, message?: Message) {
    const id = randomUUID();
    workspace.triggers.set(id, { user, at: Date.now(), used: false });
    workspace.responseUrls.set(`response/${id}`, { user, message, left: 5 });
    return { trigger_id: id, response_url: `${server.url}/response/${id}` };
  }

  async function submit(view: Node, user: string, comment: string) {
    const input = nodesOf(view.blocks).find((node) => node.type === "input") as { block_id: string; element: Node };
    const values = {
      [input.block_id]: { [String(input.element.action_id)]: { type: "plain_text_input", value: comment } },
    };
    const filled = { ...view, id: `V${randomUUID()}`, state: { values } };
    const ack = await send("interactive", {
      type: "view_submission",
      team,
      user: { id: user },
      trigger_id: randomUUID(),
      view: filled,
    });
    for (const text of Object.values((ack.body as { errors?: Record<string, string> } | undefined)?.errors ?? {})) {
      workspace.ephemeral.push({ user, seen: see({ text }) });
    }
    return ack;
  }

  /** Presses a button and, given a `comment`, fills in the modal that it opens. */
  async function press(
    card: Seen,
    label: string,
    user: string,
    { comment, ...spoil }: Spoil & { comment?: string } = {},
  ) {
    const { block_id, button } = findButton(card.raw, label);
    const message = workspace.messages.find(({ ts }) => ts === card.id);
    const { trigger_id, response_url } = handles(user, message);
    const container = { type: "message", message_ts: card.id, channel_id: card.channel };
    const origin =
      card.id === "home"
        ? { view: { id: "V0HOME", type: "home" }, container: { type: "view" } }
        : { channel: { id: card.channel }, container, message, response_url };
    const action = {
      type: "button",
      block_id,
      action_id: button.action_id,
      value: button.value,
      action_ts: `${Date.now() / 1000}`,
    };
    const payload = {
      type: "block_actions",
      team,
      user: { id: user, team_id: team.id },
      trigger_id,
      actions: [action],
      ...origin,
    };
    const ack = await send("interactive", payload, spoil);
    if (comment === undefined) return ack;
    return submit(await until(() => workspace.modals.get(trigger_id), "the modal"), user, comment);
  }

  /** Runs `/loopgate <text>` and gives the private reply. With no channel, it is typed in the app's own. */
  async function say(text: string, user: string, channel = directChannel(user)): Promise<Seen & { ack: Ack }> {
    const before = workspace.ephemeral.length;
    const fields = { command: "/loopgate", text, user_id: user, user_name: user.toLowerCase(), team_id: team.id };
    const ack = await send("slash_commands", { ...fields, channel_id: channel, ...handles(user) });
    const body = ack.body as { text?: string; blocks?: unknown } | undefined;
    const error = body?.blocks ? refuseBlocks(body.blocks) : undefined;
    if (ack.status !== 200 || error) throw new Error(`The command failed: ${error ?? ack.status}`);
    if (body?.text) workspace.ephemeral.push({ user, seen: see({ text: body.text, blocks: body.blocks, channel }) });
    const reply = await until(() => workspace.ephemeral.slice(before).findLast((one) => one.user === user), "a reply");
    return { ...reply.seen, ack };
  }

  const sendEvent = (event: Node, event_id = `Ev${randomUUID()}`) =>
    send("events_api", { type: "event_callback", team_id: team.id, event_id, event });
  const homeOf = (user: string) =>
    workspace.homes.has(user) && see({ ts: "home", text: "", blocks: workspace.homes.get(user) });
  const cards = (channel: string) => workspace.messages.filter((message) => message.channel === channel).map(see);

  return {
    ...server,
    platform: "slack" as const,
    workspace,
    env: {
      SLACK_BOT_TOKEN: workspace.botToken,
      SLACK_API_URL: `${server.url}/api/`,
      ...(transport === "socket"
        ? { SLACK_APP_TOKEN: workspace.appToken }
        : { SLACK_SIGNING_SECRET: workspace.signingSecret }),
    } as Record<string, string>,
    deliverTo(url: string) {
      serviceUrl = url.replace(/\/$/, "");
    },
    userId: (name: string) => `U0${name.toUpperCase().replace(/[^A-Z0-9]/g, "")}`,
    channelId: (name: string) => `C0${name.toUpperCase().replace(/[^A-Z0-9]/g, "")}`,
    /** How a mention of this user reaches a command. */
    mention: (user: string, name: string) => `<@${user}|${name}>`,
    cards,
    filesOf: (card: Seen): SeenFile[] =>
      [...workspace.files.values()].flatMap(({ name, bytes, thread }) =>
        bytes && thread === card.id ? { name, bytes, place: "thread" } : [],
      ),
    direct: (user: string) => cards(directChannel(user)),
    /** What this user alone was told. */
    told: (user: string) => workspace.ephemeral.filter((one) => one.user === user).map((one) => one.seen.text),
    press,
    say,
    sendEvent,
    sendRaw,
    handles,
    homeOf,
    async openHome(user: string): Promise<Seen> {
      workspace.homes.delete(user);
      await sendEvent({ type: "app_home_opened", user, channel: directChannel(user), tab: "home" });
      return (await until(() => homeOf(user), "the Home tab")) as Seen;
    },
    remove(card: Seen) {
      workspace.messages = workspace.messages.filter(({ ts }) => ts !== card.id);
    },
    kick: (channel: string, error = "not_in_channel") => void workspace.closed.set(channel, error),
    /** Lets the bot back in and, unless `quietly`, tells the service. */
    async invite(channel: string, { quietly = false } = {}) {
      workspace.closed.delete(channel);
      if (!quietly) await sendEvent({ type: "member_joined_channel", user: "U0LOOPGATE", channel });
    },
    revoke: (revoked = true) => void Object.assign(workspace, { revoked }),
    connections: sockets.connections,
    disconnect: sockets.disconnect,
    async close() {
      sockets.close();
      await server.close();
    },
  };
}
