import { type Account, acknowledged, groupBy, turnKey, type Violation } from "../history.ts";

/** Every text in the run is unique, so a write is found by its words: once if acknowledged, never if refused. */
export function* checkWrites(account: Account): Generator<Violation> {
  const stored = groupBy(
    [
      ...account.todos.map(({ title }) => title),
      ...account.gates.map(({ question }) => question),
      ...account.evidence.map(({ summary }) => summary),
    ],
    (text) => text,
  );
  for (const { status, operation, request } of account.told) {
    const texts = [
      request.title,
      request.question,
      ...(request.evidence ?? []).map(({ summary }: { summary: string }) => summary),
    ];
    for (const text of texts.filter(Boolean)) {
      const [found, wanted] = [stored(text).length, status === 200 ? 1 : 0];
      if (found !== wanted) {
        yield {
          kind: found < wanted ? "lost write" : "extra write",
          detail: `${operation} got ${status}, and "${text}" is stored ${found} times`,
        };
      }
    }
  }

  const turns = groupBy(account.turns, ({ id }) => turnKey(id));
  const begun = acknowledged(account, "turn.begin").filter(({ reply }) => reply.turn);
  for (const { who, reply } of begun) {
    const [turn] = turns(turnKey(reply.turn.id));
    if (turn?.agent !== who || turn.todo !== reply.turn.todo)
      yield { kind: "lost write", detail: `${who} began ${reply.turn.id}` };
  }
  const known = new Set(begun.map(({ reply }) => turnKey(reply.turn.id)));
  for (const { id } of account.turns) {
    if (!known.has(turnKey(id))) yield { kind: "extra write", detail: `nobody was told of ${id}` };
  }
  for (const { request } of acknowledged(account, "turn.finish")) {
    const [turn] = turns(turnKey(request.turn));
    if (turn?.outcome !== request.outcome || turn.usd !== request.usd) {
      yield {
        kind: "lost write",
        detail: `${request.turn} ended ${request.outcome}, but the history has ${JSON.stringify(turn)}`,
      };
    }
  }

  const gap = account.events.findIndex(({ seq }, index) => seq !== index + 1);
  if (gap !== -1) yield { kind: "lost write", detail: `the history has no event ${gap + 1}` };
}
