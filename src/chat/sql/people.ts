import type { Person } from "../../core/store/directory.ts";
import type { Sql } from "../../core/store/sql.ts";

/** The field of a person that holds their user id on each platform. */
export const ACCOUNT = { slack: "slack_user_id", lark: "lark_open_id" } as const;
type Platform = keyof typeof ACCOUNT;

export async function personWithAccount(sql: Sql, platform: Platform, user: string): Promise<Person | undefined> {
  const [person] = await sql<Person[]>`select * from person where ${sql(ACCOUNT[platform])} = ${user}`;
  return person;
}

export function peopleNamed(sql: Sql, ids: readonly string[]): Promise<Person[]> {
  return sql<Person[]>`select * from person where id = any(${ids}::text[])`;
}

export function setAccount(sql: Sql, person: string, platform: Platform, user: string | null) {
  return sql`update person set ${sql(ACCOUNT[platform])} = ${user} where id = ${person}`;
}

/** A person has one code at a time. */
export function putLinkCode(sql: Sql, person: string, hash: string, expires_at: Date) {
  return sql`
    insert into chat_link_code (person, hash, expires_at) values (${person}, ${hash}, ${expires_at})
    on conflict (person) do update set hash = excluded.hash, expires_at = excluded.expires_at`;
}

/** Uses up a code, and gives its person. */
export async function takeLinkCode(sql: Sql, hash: string): Promise<string | undefined> {
  const [code] = await sql<{ person: string }[]>`
    delete from chat_link_code where hash = ${hash} and expires_at > loopgate_now() returning person`;
  return code?.person;
}
