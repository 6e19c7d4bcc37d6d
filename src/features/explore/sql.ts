import type { Slice } from "../../core/store/reads/lists.ts";
import type { Sql } from "../../core/store/sql.ts";
import type { Statement } from "../../core/store/write.ts";
import type { Edge, Graph, Node, Outline } from "./graph.ts";

export async function loadGraph(sql: Sql, goal: string): Promise<Graph> {
  const rows = await sql<Outline[]>`
    select id, kind, title, parent, status, reason, retried, todo from explore_node where goal = ${goal} order by seq`;
  return new Map(rows.map((row) => [row.id, row]));
}

export function updateNode(sql: Sql, { id, status, reason, retried, todo }: Outline): Statement {
  return sql`update explore_node set status = ${status}, reason = ${reason}, retried = ${retried}, todo = ${todo} where id = ${id}`;
}

export async function findNode(sql: Sql, id: string): Promise<Node> {
  const [node] = await sql<[Node]>`select * from explore_node where id = ${id}`;
  return node;
}

export function listNodes(sql: Sql, goal: string, { take, after = 0 }: Slice): Promise<Node[]> {
  return sql<Node[]>`select * from explore_node where goal = ${goal} and seq > ${after} order by seq limit ${take}`;
}

export function edgesFrom(sql: Sql, goal: string, nodes: readonly Node[]): Promise<Edge[]> {
  const ids = nodes.map(({ id }) => id);
  return sql<Edge[]>`select * from explore_edge where goal = ${goal} and "from" = any(${ids}::text[]) order by seq`;
}

export async function countEdges(sql: Sql, goal: string): Promise<number> {
  const [row] = await sql<[{ count: number }]>`select count(*) from explore_edge where goal = ${goal}`;
  return row.count;
}

/** Newest first. */
export function refutedNodes(sql: Sql, goal: string, limit: number): Promise<Pick<Node, "id" | "title" | "reason">[]> {
  return sql<Pick<Node, "id" | "title" | "reason">[]>`
    select id, title, reason from explore_node where goal = ${goal} and status = 'refuted' order by seq desc limit ${limit}`;
}
