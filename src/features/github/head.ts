/** Where a branch is, worked out from pushes that arrive in any order. */

export interface Push {
  /** Null for a new branch, and when a pull request only says where its head is. */
  before: string | null;
  after: string;
  /** GitHub's own time, in whole seconds, so two pushes can share one. */
  at: number;
  forced: boolean;
  created: boolean;
}

export interface Head {
  sha: string;
  at: number;
  /** Commits that the branch is known to have left. */
  left: string[];
  /** Pushes from the same second that wait for the one before them. */
  waiting: Push[];
}

const REMEMBERED = 200;

function leaving(head: Head, ...commits: (string | null)[]): Head {
  const left = new Set([...head.left, ...commits.filter((sha) => sha !== null)]);
  left.delete(head.sha);
  return { ...head, left: [...left].slice(-REMEMBERED) };
}

export function advanceHead(head: Head | undefined, push: Push): Head {
  const { before, after, at, forced, created } = push;
  if (!head) return leaving({ sha: after, at, left: [], waiting: [] }, before);
  if (after === head.sha) return leaving({ ...head, at: Math.max(at, head.at) }, before);

  const [follows, newer, tied] = [before === head.sha, at > head.at, at === head.at];
  // Only a push that is known to be the latest may put a branch back at a commit that it has left.
  const rewinds = (newer && (follows || forced || created)) || (tied && follows && forced);
  if (head.left.includes(after) ? !rewinds : !follows && !newer) {
    const mayBeNext = tied && before !== null && !head.left.includes(after);
    return mayBeNext ? { ...head, waiting: [...head.waiting, push].slice(-REMEMBERED) } : leaving(head, before, after);
  }

  const waiting = head.waiting.filter((other) => other.at >= at && other.before !== after);
  const moved = leaving({ sha: after, at: Math.max(at, head.at), left: head.left, waiting }, head.sha, before);
  const next = head.waiting.find((other) => other.at >= at && other.before === after);
  return next ? advanceHead(moved, next) : moved;
}
