import type { Member } from "../../kernel/model.ts";
import { type Load, nothing, requireAll } from "./load.ts";

export const personMembers: Load = async ({ sql, goal }) => ({
  members: await sql<Member[]>`select * from member where goal = ${goal} and kind = 'person'`,
});

/** Someone's place in the goal. With `required`, having none is the same as not existing. */
export function member(kind: Member["kind"], id: string, required = false): Load {
  return async ({ sql, goal }) => {
    const members = await sql<Member[]>`select * from member where goal = ${goal} and kind = ${kind} and id = ${id}`;
    if (required) requireAll(kind, [id], members);
    return { members };
  };
}

/** Checks that these people or agents exist. */
export function existing(kind: Member["kind"], ids: readonly string[]): Load {
  if (ids.length === 0) return nothing;
  return async ({ sql }) => {
    requireAll(kind, ids, await sql<{ id: string }[]>`select id from ${sql(kind)} where id = any(${ids}::text[])`);
    return {};
  };
}

export const ownNoteCount: Load = async ({ sql, goal, actor }) => {
  if (actor.kind !== "agent") return {};
  const [row] = await sql<[{ own_notes: number }]>`
    select count(*) as own_notes from note
    where goal = ${goal} and by_kind = 'agent' and by = ${actor.id} and at > (select loopgate_now()) - interval '1 hour'`;
  return row;
};
