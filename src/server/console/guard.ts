import type { IncomingHttpHeaders } from "node:http";
import { Refusal } from "../../core/kernel/refusal.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'self'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

export const SECURITY_HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

/** Browsers send Sec-Fetch-Site only to HTTPS and loopback addresses; elsewhere, Origin has to tell. */
function isSameOrigin({ origin, host, "sec-fetch-site": site }: IncomingHttpHeaders, publicUrl: string): boolean {
  if (site) return site === "same-origin";
  if (!origin) return true;
  return origin === new URL(publicUrl).origin || (URL.canParse(origin) && new URL(origin).host === host);
}

/**
 * SameSite alone would let in a page on another port or subdomain. No other origin can send the console's header
 * without a preflight, which is never granted.
 */
export function requireSameOrigin(headers: IncomingHttpHeaders, publicUrl: string): void {
  if (headers["x-loopgate-console"] && isSameOrigin(headers, publicUrl)) return;
  throw new Refusal("forbidden", "Only the console's own pages may call this. Programs use /v1 with a token.");
}
