import type { Resource } from "../cards/parts.ts";

const AMOUNT =
  /^(\$)? ?(none|unlimited|不限|\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)(k|m)? ?(\$|[a-z]+|轮次?|美元)?$/;
const UNITS: [RegExp, Resource][] = [
  [/^(slots?|turns?|轮次?)$/, "slots"],
  [/^(\$|usd|dollars?|美元)$/, "usd"],
  [/^tokens?$/, "tokens"],
];
const SCALES: Record<string, number> = { k: 1e3, m: 1e6 };

/** Reads "200", "200 slots", "$25", "2m tokens" or "usd none". `1,5` could be two things, so it is neither. */
export function readAmount(text: string): { limit: Resource; value: number | null } | undefined {
  const unitLast = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/^(slots?|usd|tokens?)[ =]+(.+)$/, "$2 $1");
  const [, dollar, figure, scale = "", unit = dollar ?? "slots"] = AMOUNT.exec(unitLast) ?? [];
  const limit = UNITS.find(([names]) => names.test(unit))?.[1];
  if (!figure || !limit || (dollar && limit !== "usd")) return undefined;
  if (!/^\d/.test(figure)) return { limit, value: null };
  const value = Number((Number(figure.replaceAll(",", "")) * (SCALES[scale] ?? 1)).toFixed(6));
  return limit === "usd" || Number.isInteger(value) ? { limit, value } : undefined;
}
