import { type App, type Logger, SocketModeReceiver, type webApi } from "@slack/bolt";
import type { Session } from "../reconnect.ts";

const HELLO_WITHIN_MS = 30_000;

/** One Socket Mode connection. Bolt's own reconnect is off: when it fails, it ends the process. */
export function socketSession(
  app: App,
  appToken: string,
  clientOptions: webApi.WebClientOptions,
  logger: Logger,
): Session {
  return async (opened, signal) => {
    const receiver = new SocketModeReceiver({
      appToken,
      logger,
      autoReconnectEnabled: false,
      installerOptions: { clientOptions: { ...clientOptions } },
      // An acknowledgement sent from the error handler would throw again if the socket is what failed.
      processEventErrorHandler: async () => false,
    });
    receiver.init(app);
    const ended = new Promise((resolve) => receiver.client.once("disconnected", resolve));
    const stop = () => void receiver.stop();
    const silence = setTimeout(stop, HELLO_WITHIN_MS);
    signal.addEventListener("abort", stop);
    try {
      await Promise.race([receiver.start().then(opened), ended]);
      clearTimeout(silence);
      await ended;
    } finally {
      clearTimeout(silence);
      signal.removeEventListener("abort", stop);
    }
  };
}
