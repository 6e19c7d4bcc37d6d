import { randomInt } from "node:crypto";

const RANDOM_DIGITS = 8;

/** The time comes first, so that new rows land together in an index. */
export function newId(noun: string): string {
  const random = randomInt(36 ** RANDOM_DIGITS)
    .toString(36)
    .padStart(RANDOM_DIGITS, "0");
  return `${noun}_${Date.now().toString(36)}${random}`;
}
