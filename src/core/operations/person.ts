import { z } from "zod";
import { Refusal } from "../kernel/refusal.ts";
import { issueCredential } from "../store/credentials.ts";
import {
  claimAccount,
  deleteAccount,
  insertPerson,
  lockPerson,
  peopleAfter,
  updatePerson,
} from "../store/directory.ts";
import type { Sql } from "../store/sql.ts";
import { Name, optionalText } from "./inputs/basic.ts";
import { operation } from "./operation.ts";
import { PersonShape, showPerson } from "./outputs/directory.ts";
import { byId, NextCursor, page, pageFields } from "./page.ts";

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

/** The platforms whose accounts have a field of their own. Any other platform's are linked from chat. */
const ACCOUNT_FIELDS = [
  ["slack_user_id", "slack"],
  ["lark_open_id", "lark"],
] as const;
type AccountFields = Partial<Record<(typeof ACCOUNT_FIELDS)[number][0], string | null>>;

const takenBy = (person: string, field: string) =>
  new Refusal("already_exists", `${field}: the person "${person}" has it already. Use that person, or another value.`);

/** A field that is left out keeps its account, and null unlinks it. */
async function setAccounts(sql: Sql, person: string, fields: AccountFields): Promise<void> {
  for (const [field, platform] of ACCOUNT_FIELDS) {
    const user = fields[field];
    if (user === null) await deleteAccount(sql, person, platform);
    if (!user) continue;
    const holder = await claimAccount(sql, { platform, user, person });
    if (holder !== person) throw takenBy(holder, field);
  }
}

export const personOperations = [
  operation({
    name: "person.add",
    summary: "Add a person, and return their token.",
    callers: ["admin"],
    secrets: ["token"],
    cli: { examples: ["--id owner --slack-user-id U0OWNER"] },
    input: z.strictObject({ id: Name.describe("A name of your choice"), ...personFields }),
    output: z.object({ person: PersonShape, token: z.string().nullable() }),
    run: ({ input: { id, name = null, ...accounts }, store }) =>
      store.change(async (tx) => {
        if (!(await insertPerson(tx.sql, id, name))) throw takenBy(id, "id");
        await setAccounts(tx.sql, id, accounts);
        const person = await lockPerson(tx.sql, id);
        return { person: showPerson(person), token: issueCredential(tx, "token", { kind: "person", id }) };
      }),
  }),

  operation({
    name: "person.update",
    summary: "Change a person's name or chat accounts. Null unlinks an account.",
    callers: ["admin"],
    input: z.strictObject({ person: Name.describe("The person's id"), ...personFields }),
    output: z.object({ person: PersonShape }),
    run: ({ input: { person: id, name, ...accounts }, store }) =>
      store.change(async (tx) => {
        await lockPerson(tx.sql, id);
        await setAccounts(tx.sql, id, accounts);
        const person = { ...(await lockPerson(tx.sql, id)), ...(name !== undefined && { name }) };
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
      const { rows, next_cursor } = await page(input, byId, ({ after = "", take }) =>
        peopleAfter(runtime.database.sql, after, take),
      );
      return { people: rows.map(showPerson), next_cursor };
    },
  }),
] as const;
