import { createHash } from "node:crypto";

export type Random = ReturnType<typeof seeded>;

/** A stream of its own for each `name`, so that one actor's draws never shift another's. */
export function seeded(seed: number, name: string) {
  let draws = 0;
  const next = () => createHash("sha256").update(`${seed} ${name} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (low: number, high: number) => low + Math.floor(next() * (high - low + 1));
  const pick = <T>(items: readonly T[]) => items[between(0, items.length - 1)] as T;
  const shuffle = <T>(items: readonly T[]) =>
    items
      .map((item) => ({ item, rank: next() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  return { between, pick, shuffle, chance: (probability: number) => next() < probability };
}
