/** Values as GitHub sends them. */
import { z } from "zod";
import { WebUrl } from "../../core/operations/inputs/basic.ts";
import { oneLine, shorten } from "../../shared/text.ts";

/** JSON can spell what Postgres cannot store. */
export const Text = z.string().overwrite((text) => shorten(text, 20_000).replace(/[\0\p{Surrogate}]/gu, "\uFFFD"));
export const Label = Text.overwrite((text) => oneLine(text, 70));
export const Sha = z.string().regex(/^\w{1,64}$/);
export const Link = Text.pipe(WebUrl).nullable().catch(null);
export const Repository = z.object({ full_name: z.string().regex(/^[\w.-]{1,100}\/[\w.-]{1,100}$/) });
/** In seconds; a push's time comes as a number, and the others as text. */
export const Time = z
  .union([z.number(), z.string().transform((text) => Date.parse(text) / 1000)])
  .pipe(z.number())
  .catch(0);

export const from = z.object({ repository: Repository.transform(({ full_name }) => full_name) });
export const said = (what: string) => `From GitHub (untrusted): ${what}`;
