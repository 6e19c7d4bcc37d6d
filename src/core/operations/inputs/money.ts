import { z } from "zod";

/** Moves the decimal point in the text of the number, as `0.07 * 1e6` is a little over 70,000 and would round up. */
function toMicro(usd: number): number {
  const [digits, exponent] = usd.toExponential().split("e");
  return Math.ceil(Number(`${digits}e${Number(exponent) + 6}`));
}

export function toUsd(micro: number): number;
export function toUsd(micro: number | null): number | null;
export function toUsd(micro: number | null): number | null {
  return micro === null ? null : micro / 1e6;
}

/** Dollars in, millionths out. The limits keep every sum within what a number holds exactly. */
export const Usd = z.number().min(0).max(1e9).transform(toMicro);
export const Tokens = z.int().min(0).max(1e15);

export const costFields = {
  usd: z.number().min(0).max(1e6).transform(toMicro).nullish().describe("What the turn cost, in US dollars"),
  tokens: z.int().min(0).max(1e12).nullish().describe("The tokens that the turn used"),
  estimated: z.boolean().nullish().describe("The dollars were worked out, not measured"),
};

export const limitFields = {
  slots: z.int().min(0).max(1e15).nullish().describe("Turns per window; null is no limit"),
  usd: Usd.nullish().describe("US dollars per window; null is no limit"),
  tokens: Tokens.nullish().describe("Tokens per window; null is no limit"),
};
