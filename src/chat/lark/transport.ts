/** Receives Lark's events, as signed HTTP callbacks or over the long connection. */

import { createHash, timingSafeEqual } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { AESCipher, EventDispatcher, WSClient } from "@larksuiteoapi/node-sdk";
import { z } from "zod";
import type { Callback, CallbackReply } from "../platform.ts";
import { malformed, PRESS_AGE_SECONDS, parseJson, type SocketSession, unverified } from "../transport.ts";
import { sdkOptions } from "./api.ts";
import { Envelope, type Listener, secondsSince } from "./event.ts";
import type { LarkSettings } from "./settings.ts";

export const PRESS = "card.action.trigger";

/** Lark's last retry of an event comes a little over 7 hours after it happened. */
const EVENT_AGE_SECONDS = 8 * 3600;

const Encrypted = z.object({ encrypt: z.string() });
const Challenge = z.object({ type: z.literal("url_verification"), challenge: z.string(), token: z.string() });

const digest = (text: string) => createHash("sha256").update(text).digest();
const same = (given: unknown, expected: string) => timingSafeEqual(digest(String(given)), digest(expected));

function open(body: Buffer, key: string): unknown {
  const outer = parseJson(body.toString());
  const sealed = Encrypted.safeParse(outer).data;
  try {
    return sealed ? parseJson(new AESCipher(key).decrypt(sealed.encrypt)) : outer;
  } catch {
    return undefined;
  }
}

/** The SDK hashes JSON that it has written out again, so any difference in spacing fails. */
function isSigned({ headers, body }: Callback, key: string): boolean {
  const prefix = `${String(headers["x-lark-request-timestamp"])}${String(headers["x-lark-request-nonce"])}${key}`;
  return same(headers["x-lark-signature"], createHash("sha256").update(prefix).update(body).digest("hex"));
}

function isFresh({ header }: Envelope, { headers }: Callback): boolean {
  const ages = [header.create_time, String(headers["x-lark-request-timestamp"])].flatMap(
    (time) => secondsSince(time) ?? [],
  );
  const most = header.event_type === PRESS ? PRESS_AGE_SECONDS : EVENT_AGE_SECONDS;
  return ages.length > 0 && ages.every((age) => age <= most && age >= -PRESS_AGE_SECONDS);
}

export async function receive(settings: LarkSettings, dispatch: Listener, callback: Callback): Promise<CallbackReply> {
  const { encryptKey, verificationToken } = settings;
  if (!encryptKey || !verificationToken) {
    return unverified("Callbacks over HTTP need LARK_VERIFICATION_TOKEN and LARK_ENCRYPT_KEY.");
  }
  const body = open(callback.body, encryptKey);
  // The set-up challenge is never signed. Any other unsigned body gets one answer, whether or not it decrypted.
  const challenge = Challenge.safeParse(body).data;
  if (challenge && same(challenge.token, verificationToken))
    return { status: 200, body: { challenge: challenge.challenge } };
  if (challenge || !isSigned(callback, encryptKey))
    return unverified("The Lark signature or verification token is wrong.");
  const envelope = Envelope.safeParse(body).data;
  if (!envelope) return malformed("The body is not a Lark event of schema 2.0.");
  if (!same(envelope.header.token, verificationToken)) return unverified("The Lark verification token is wrong.");
  if (!isFresh(envelope, callback)) return unverified("The Lark callback is too old.");
  return { status: 200, body: (await dispatch(envelope)) ?? {} };
}

/** One long connection. The SDK's own reconnect is off: it stops for good after one refusal. */
export function socketSession(settings: LarkSettings, dispatch: Listener): SocketSession {
  const options = sdkOptions(settings);
  const eventDispatcher = new EventDispatcher(options);
  // The SDK's dispatcher merges the header into the event, so that fields of one overwrite the other's.
  eventDispatcher.invoke = async (data: unknown) => {
    const envelope = Envelope.safeParse(data).data;
    return envelope && dispatch(envelope);
  };

  return async (opened, signal) => {
    if (!/^cli_[0-9a-f]{16}$/i.test(settings.appId)) throw new Error("LARK_APP_ID is not cli_ and 16 hex digits.");
    let failure: Error | undefined;
    const client = new WSClient({
      ...options,
      autoReconnect: false,
      handshakeTimeoutMs: 15_000,
      wsConfig: { pingTimeout: 30 },
      onReady: opened,
      onError(error) {
        failure = error;
      },
    });
    try {
      await client.start({ eventDispatcher });
      // With its reconnect off, the SDK has no callback for a socket that closed.
      while (!failure && ["connecting", "connected"].includes(client.getConnectionStatus().state)) {
        await sleep(250, undefined, { signal });
      }
    } finally {
      client.close({ force: true });
    }
    if (failure) throw failure;
  };
}
