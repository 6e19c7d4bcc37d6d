import ipaddr from "ipaddr.js";

/** Whether a phone on any network could open an address. */
export function isPublic(url: string): boolean {
  const host = new URL(url).hostname.replace(/^\[|]$/g, "");
  if (ipaddr.isValid(host)) return ipaddr.process(host).range() === "unicast";
  return host.includes(".") && !/\.(localhost|local|internal|lan|localdomain)\.?$/.test(host);
}

/** The console's page for a goal or one of its gates, if it is worth putting on a card. */
export function consoleLink(publicUrl: string, goal: string, gate?: string): string | undefined {
  return isPublic(publicUrl) ? `${publicUrl}/goals/${goal}${gate ? `/gates/${gate}` : ""}` : undefined;
}
