import { z } from "zod";
import { Refusal } from "../kernel/refusal.ts";
import { issueCredential } from "../store/credentials.ts";
import { insertPerson, lockPerson, personConflict, updatePerson } from "../store/directory.ts";
import { listPeople } from "../store/reads/lists.ts";
import { Name, optionalText } from "./inputs/basic.ts";
import { operation } from "./operation.ts";
import { PersonShape, showPerson } from "./outputs/directory.ts";
import { byName, NextCursor, page, pageFields } from "./page.ts";

const personFields = {
  name: optionalText(200).describe("How cards name them"),
  slack_user_id: z
    .string()
    .trim()
    .toUpperCase()
    .regex(/^[UW][A-Z0-9_-]{1,63}$/, "must be a Slack member id, like U012AB3CD. The whoami command shows it.")
    .nullish(),
  lark_open_id: z
    .string()
    .trim()
    .regex(/^ou_[\w-]{1,100}$/, "must be a Lark open id, which starts with ou_. The whoami command shows it.")
    .nullish(),
};

export const personOperations = [
  operation({
    name: "person.add",
    summary: "Add a person, and return their token.",
    callers: ["admin"],
    secrets: ["token"],
    cli: { examples: ["--id owner --slack-user-id U0OWNER"] },
    input: z.strictObject({ id: Name.describe("A name of your choice"), ...personFields }),
    output: z.object({ person: PersonShape, token: z.string().nullable() }),
    run: ({ input: { id, name = null, slack_user_id = null, lark_open_id = null }, store }) =>
      store.change(async (tx) => {
        const wanted = { id, name, slack_user_id, lark_open_id };
        const person = await insertPerson(tx.sql, wanted);
        if (!person) throw (await personConflict(tx.sql, wanted, true)) ?? new Refusal("already_exists", "Try again.");
        return { person: showPerson(person), token: issueCredential(tx, "token", { kind: "person", id }) };
      }),
  }),

  operation({
    name: "person.update",
    summary: "Change a person's name or chat accounts. Null unlinks an account.",
    callers: ["admin"],
    input: z.strictObject({ person: Name.describe("The person's id"), ...personFields }),
    output: z.object({ person: PersonShape }),
    run: ({ input: { person: id, ...patch }, store }) =>
      store.change(async (tx) => {
        const given = Object.entries(patch).filter(([, value]) => value !== undefined);
        const person = { ...(await lockPerson(tx.sql, id)), ...Object.fromEntries(given) };
        const conflict = await personConflict(tx.sql, person, false);
        if (conflict) throw conflict;
        tx.write(updatePerson(tx.sql, person));
        return { person: showPerson(person) };
      }),
  }),

  operation({
    name: "person.list",
    summary: "List everyone.",
    callers: ["admin"],
    readOnly: true,
    input: z.strictObject(pageFields),
    output: z.object({ people: z.array(PersonShape), next_cursor: NextCursor }),
    async run({ input, runtime }) {
      const { rows, next_cursor } = await page(
        input,
        byName,
        (slice) => listPeople(runtime.database, slice),
        ({ id }) => id,
      );
      return { people: rows.map(showPerson), next_cursor };
    },
  }),
] as const;
