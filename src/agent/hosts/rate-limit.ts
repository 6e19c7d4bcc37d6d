import { durationSeconds } from "../cli/values.ts";

const LIMIT =
  /usage[ _]limit|hit your (\w+ ){0,2}limit|(hour|weekly|session) limit reached|rate[ _-]?limit(_error|ed|[ _]reached|[ _]exceeded)|too many requests|"status_?code":429|"api_error_status":429|"status":"rejected"/i;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const CLOCK_TIME =
  /(?:resets?|try again)(?: at| on)? (?:([a-z]{3})[a-z]* (\d{1,2})(?:st|nd|rd|th)?,? (?:\d{4},? )?(?:at )?)?(\d{1,2})(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?/i;

const MINUTE = 60_000;
const UNKNOWN_WAIT_MS = 5 * MINUTE;
const LONGEST_WAIT_MS = 7 * 24 * 60 * MINUTE;

/** When a provider's limit ends, if this error text tells of one; else null. Hosts only say it in words for people. */
export function rateLimitReset(error: string, now: number): number | null {
  if (!LIMIT.test(error)) return null;
  const reset = epochIn(error) ?? delayIn(error, now) ?? clockTimeIn(error, now);
  return reset !== null && reset > now
    ? Math.min(reset, now + LONGEST_WAIT_MS)
    : now + (reset === null ? UNKNOWN_WAIT_MS : MINUTE);
}

function epochIn(text: string): number | null {
  const seconds = /(?:\||resets_?at\\?":\s*)(\d{10})\b/i.exec(text)?.[1];
  const iso = /(?:resets?|try again)(?: at)? (\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))/i.exec(text)?.[1];
  return seconds ? Number(seconds) * 1000 : (iso && Date.parse(iso)) || null;
}

function delayIn(text: string, now: number): number | null {
  const spelled =
    /(?:try again|retry|resets?) (?:in|after) ((?:\d+(?:\.\d+)? ?[dhms][a-z]* ?){1,4})/i.exec(text)?.[1] ??
    /(?:retry-after|resets_in_seconds)[\\": ]+(\d+)/i.exec(text)?.[1];
  const seconds = spelled ? durationSeconds(spelled) : null;
  return seconds === null ? null : now + seconds * 1000;
}

/** "resets Apr 23 at 4pm (America/Recife)", or "try again at 3:05 PM" in this machine's zone. */
function clockTimeIn(text: string, now: number): number | null {
  const [, month, day, hour, minute = "0", half = "", timeZone] = CLOCK_TIME.exec(text) ?? [];
  if (!hour) return null;
  const wall = wallClock(now, timeZone);
  if (!wall) return null;
  const reset = new Date(wall);
  if (month) reset.setUTCMonth(MONTHS.indexOf(month.toLowerCase()), Number(day));
  reset.setUTCHours((Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0), Number(minute), 0, 0);
  // A time that has only just passed is today's, not tomorrow's.
  if (!month && reset.getTime() < wall - 5 * MINUTE) reset.setUTCDate(reset.getUTCDate() + 1);
  if (month && reset.getTime() < wall - LONGEST_WAIT_MS) reset.setUTCFullYear(reset.getUTCFullYear() + 1);
  return now + (reset.getTime() - wall);
}

/** What the zone's clocks show now, as if it were UTC; null for a zone that is not known. */
function wallClock(now: number, timeZone: string | undefined): number | null {
  try {
    return Date.parse(`${new Date(now).toLocaleString("sv-SE", { timeZone }).replace(" ", "T")}Z`) + (now % 1000);
  } catch {
    return null;
  }
}
