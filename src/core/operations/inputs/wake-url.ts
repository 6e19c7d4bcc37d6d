/** Keeps wake-ups from being aimed at the service's own network. These functions look nothing up and call nobody. */
import ipaddr from "ipaddr.js";

const ADVICE = "The operator can allow it in LOOPGATE_WAKE_ALLOW.";

function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$|\.$/g, "");
}

function within(address: ipaddr.IPv4 | ipaddr.IPv6, entry: string): boolean {
  if (ipaddr.isValid(entry)) return ipaddr.process(entry).toString() === address.toString();
  if (!ipaddr.isValidCIDR(entry)) return false;
  const [base, bits] = ipaddr.parseCIDR(entry);
  return base.kind() === address.kind() && address.match(base, bits);
}

/** Whether `url` may be called at `address`: a public one, or one that the operator allows by host, address or range. */
export function mayReach(url: string, address: string, allowed: readonly string[]): boolean {
  const parsed = ipaddr.process(address);
  // An IPv6 address outside 2000::/3 is not public, whatever IPv4 address it may stand for.
  const isPublic = parsed.range() === "unicast" && (parsed.kind() === "ipv4" || within(parsed, "2000::/3"));
  return isPublic || allowed.includes(hostOf(new URL(url))) || allowed.some((entry) => within(parsed, entry));
}

/** What is wrong with a URL on its face, or null. A host name is judged by its addresses, each time that it is called. */
export function refusedUrl(url: string, allowed: readonly string[]): string | null {
  const parsed = new URL(url);
  if (parsed.username || parsed.password) return "must not hold a user name or password. Verify the signature instead.";
  const host = hostOf(parsed);
  const address = /(^|\.)localhost$/.test(host) ? "127.0.0.1" : host;
  return ipaddr.isValid(address) && !mayReach(url, address, allowed) ? privateAddress(host) : null;
}

export function privateAddress(host: string): string {
  return `${host} is a private address. ${ADVICE}`;
}
