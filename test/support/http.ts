import { randomUUID } from "node:crypto";

export interface Answer {
  status: number;
  // oxlint-disable-next-line typescript/no-explicit-any -- these callers know the service only by its JSON
  body: any;
}

/** One call over plain HTTP, with no client of ours in between, and no retry. */
export async function post(
  url: string,
  token: string,
  operation: string,
  body: object,
  key: string = randomUUID(),
): Promise<Answer> {
  const response = await fetch(`${url}/v1/${operation}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json", "idempotency-key": key },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(90_000),
  });
  return { status: response.status, body: await response.json() };
}

export type Call = (operation: string, body?: object) => Promise<Answer["body"]>;

/** Calls as one token's holder. Resolves with the reply, and throws unless it is a 200. */
export function caller(url: string, token: string): Call {
  return async (operation, body = {}) => {
    const answer = await post(url, token, operation, body);
    if (answer.status !== 200) throw new Error(`${operation} got ${answer.status}: ${JSON.stringify(answer.body)}`);
    return answer.body;
  };
}

/** Every item of a list, through all of its pages. */
export async function listAll(call: Call, operation: string, field: string, body: object): Promise<Answer["body"][]> {
  const items = [];
  let cursor: string | undefined;
  do {
    const page = await call(operation, { ...body, limit: 200, cursor });
    items.push(...page[field]);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}
