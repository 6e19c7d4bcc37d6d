import { setTimeout as sleep } from "node:timers/promises";
import { EventDispatcher, WSClient } from "@larksuiteoapi/node-sdk";
import type { Session } from "../reconnect.ts";
import { type LarkSettings, sdkOptions } from "./api.ts";
import { Envelope, type Listener } from "./envelope.ts";

/** One long connection. The SDK's own reconnect is off: it stops for good after one refusal. */
export function socketSession(settings: LarkSettings, dispatch: Listener): Session {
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
