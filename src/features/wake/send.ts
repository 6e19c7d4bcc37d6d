import { lookup } from "node:dns";
import { request as http } from "node:http";
import { request as https } from "node:https";
import type { LookupFunction } from "node:net";
import { Webhook } from "standardwebhooks";
import { mayReach, privateAddress, refusedUrl } from "../../core/operations/inputs/wake-url.ts";

const TIMEOUT_MS = 15_000;

interface Wake {
  url: string;
  secret: string;
  /** The same on every retry. */
  id: string;
  payload: object;
}

/** The socket connects to the very addresses that were checked, so a name cannot change in between. */
function guardedLookup(url: string, allowed: readonly string[]): LookupFunction {
  return (host, options, done) =>
    lookup(host, { ...options, all: true }, (error, found) => {
      const addresses = found?.filter(({ address }) => mayReach(url, address, allowed)) ?? [];
      const [first] = addresses;
      if (error || !first) done(error ?? new Error(privateAddress(host)), "");
      else if (options.all) done(null, addresses);
      else done(null, first.address, first.family);
    });
}

/** Posts a Standard Webhook and returns the status. It follows no redirect and reads no body. */
export async function sendWake(
  { url, secret, id, payload }: Wake,
  allowed: readonly string[],
  stopping: AbortSignal,
): Promise<number> {
  const refused = refusedUrl(url, allowed);
  if (refused) throw new Error(refused);
  const [body, now] = [JSON.stringify(payload), new Date()];
  const headers = {
    "content-type": "application/json",
    "user-agent": "loopgate",
    "webhook-id": id,
    "webhook-timestamp": Math.floor(now.getTime() / 1000),
    "webhook-signature": new Webhook(secret).sign(id, now, body),
  };
  return new Promise((resolve, reject) => {
    const target = new URL(url);
    const options = { method: "POST", headers, agent: false, signal: stopping, lookup: guardedLookup(url, allowed) };
    const request = (target.protocol === "https:" ? https : http)(target, options, (response) => {
      resolve(response.statusCode ?? 0);
      response.destroy();
    });
    const timer = setTimeout(() => request.destroy(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
    request
      .on("error", reject)
      .on("close", () => clearTimeout(timer))
      .end(body);
  });
}
