import { createHash } from "node:crypto";
import { takeTurn } from "./story.ts";

/** Begins a turn as a runner does. `host` calls with the turn's token; the other ways to write use the agent's own. */
export async function superviseTurn(agent, terms = {}) {
  const taken = await takeTurn(agent, terms);
  const turn = taken.turn.id;
  const { token } = await agent("turn.supervise", { turn });
  const host = agent.withToken(token);
  return {
    ...taken,
    host,
    claim: (outcome, fields = {}) => host("turn.finish", { turn, outcome, ...fields }),
    standing: (fields = {}) => agent("turn.wait", { turn, ...fields }),
    progress: (fields = {}) => agent("turn.progress", { turn, activity: "Reading", ...fields }),
    release: (fields = {}) => agent("todo.release", { ...taken.held, ...fields }),
    permit(command, fields = {}) {
      const digest = createHash("sha256").update(command).digest("hex");
      return agent("permission.ask", { turn, command, digest, ...fields });
    },
  };
}
