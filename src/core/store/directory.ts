/** People and agents. They belong to the organisation, not to one goal. */
import type { MemberId } from "../kernel/members.ts";
import type { Role } from "../kernel/model.ts";
import { notFound, Refusal } from "../kernel/refusal.ts";
import type { Agent, Person } from "./generated/client.ts";
import type { Sql } from "./sql.ts";
import type { Statement } from "./write.ts";

export type { Agent, Person };

export async function insertPerson(sql: Sql, person: Omit<Person, "created_at">): Promise<Person | undefined> {
  const { id, name, slack_user_id, lark_open_id } = person;
  const [row] = await sql<Person[]>`
    insert into person (id, name, slack_user_id, lark_open_id, created_at)
    values (${id}, ${name}, ${slack_user_id}, ${lark_open_id}, loopgate_now())
    on conflict do nothing returning *`;
  return row;
}

/** Says which of a person's unique fields someone else has. */
export async function personConflict(
  sql: Sql,
  person: Omit<Person, "created_at" | "name">,
  isNew: boolean,
): Promise<Refusal | null> {
  const { id, slack_user_id, lark_open_id } = person;
  const [other] = await sql<Person[]>`
    select * from person
    where (id = ${id} or slack_user_id = ${slack_user_id} or lark_open_id = ${lark_open_id}) and (${isNew}::bool or id <> ${id})
    order by id = ${id} desc limit 1`;
  if (!other) return null;
  const field =
    other.id === id ? "id" : slack_user_id && other.slack_user_id === slack_user_id ? "slack_user_id" : "lark_open_id";
  return new Refusal(
    "already_exists",
    `${field}: the person "${other.id}" has it already. Use that person, or another value.`,
  );
}

export async function lockPerson(sql: Sql, id: string): Promise<Person> {
  const [person] = await sql<Person[]>`select * from person where id = ${id} for no key update`;
  if (!person) throw notFound("person", id);
  return person;
}

export function updatePerson(sql: Sql, { id, name, slack_user_id, lark_open_id }: Person): Statement {
  return sql`update person set name = ${name}, slack_user_id = ${slack_user_id}, lark_open_id = ${lark_open_id} where id = ${id}`;
}

export async function insertAgent(sql: Sql, agent: Omit<Agent, "created_at" | "last_seen_at">): Promise<Agent> {
  const { id, capabilities, registrar, wake_url, wake_secret } = agent;
  const [row] = await sql<Agent[]>`
    insert into agent (id, capabilities, registrar, wake_url, wake_secret, created_at)
    values (${id}, ${capabilities}, ${registrar}, ${wake_url}, ${wake_secret}, loopgate_now())
    on conflict do nothing returning *`;
  if (!row) {
    throw new Refusal(
      "already_exists",
      `id: there is an agent "${id}" already. Choose another id, or add that one with member.set.`,
    );
  }
  return row;
}

export async function findAgent(sql: Sql, id: string): Promise<Agent | undefined> {
  const [agent] = await sql<Agent[]>`select * from agent where id = ${id}`;
  return agent;
}

export async function lockAgent(sql: Sql, id: string): Promise<Agent> {
  const [agent] = await sql<Agent[]>`select * from agent where id = ${id} for no key update`;
  if (!agent) throw notFound("agent", id);
  return agent;
}

export function updateAgent(sql: Sql, { id, capabilities, wake_url, wake_secret }: Agent): Statement {
  return sql`update agent set capabilities = ${capabilities}, wake_url = ${wake_url}, wake_secret = ${wake_secret} where id = ${id}`;
}

export async function markSeen(sql: Sql, agent: string): Promise<void> {
  await sql`update agent set last_seen_at = loopgate_now() where id = ${agent}`;
}

/** In the order in which goals must be locked. */
export async function goalsOf(sql: Sql, who: MemberId): Promise<{ goal: string; role: Role }[]> {
  return sql<{ goal: string; role: Role }[]>`
    select goal, role from member where kind = ${who.kind} and id = ${who.id} order by goal collate "C"`;
}
