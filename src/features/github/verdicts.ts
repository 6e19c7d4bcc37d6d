/** The payloads that judge a commit: checks and reviews. */
import { z } from "zod";
import { from, Label, Link, Sha, said, Time } from "./fields.ts";
import { type News, REPORT_PREFIX } from "./news.ts";

/** Other conclusions, such as cancelled, say nothing of the commit. */
const PASSES = new Map([
  ...["success", "neutral", "skipped"].map((conclusion) => [conclusion, true] as const),
  ...["failure", "timed_out", "action_required", "startup_failure"].map((conclusion) => [conclusion, false] as const),
]);

const Check = z.object({
  head_sha: Sha,
  conclusion: z.string().nullable(),
  name: Label.optional(),
  app: z.object({ name: Label }).nullish(),
  html_url: Link,
  completed_at: Time,
  updated_at: Time,
});

function checkNews(repository: string, noun: "check" | "suite", check: z.output<typeof Check>): News {
  const { head_sha: sha, conclusion, html_url: url } = check;
  const passed = PASSES.get(conclusion ?? "");
  const name = check.name ?? check.app?.name ?? "checks";
  if (passed === undefined) return { repository };
  const summary = said(`the ${noun} "${name}" ended in ${conclusion}.`);
  const kind = `${REPORT_PREFIX}${noun}:${name.toLowerCase()}`;
  return { repository, report: { sha, kind, summary, url, passed, rank: check.completed_at || check.updated_at } };
}

export const checkRun = from
  .extend({ check_run: Check })
  .transform((body) => checkNews(body.repository, "check", body.check_run));

export const checkSuite = from
  .extend({ check_suite: Check })
  .transform((body) => checkNews(body.repository, "suite", body.check_suite));

const REVIEWS = new Map([
  ["approved", "approved it"],
  ["changes_requested", "asked for changes"],
  ["dismissed", "had their review dismissed"],
]);

export const reviewed = from
  .extend({
    action: z.string(),
    review: z.object({
      state: z.string().toLowerCase(),
      commit_id: Sha,
      html_url: Link,
      submitted_at: Time,
      author_association: z.string().optional(),
      user: z.object({ login: Label }).nullish(),
    }),
  })
  .transform(({ repository, action, review }): News => {
    const state = action === "dismissed" ? action : review.state;
    const [did, who] = [REVIEWS.get(state), review.user?.login ?? "someone"];
    // Anyone can review a public pull request, and a passer-by must not be able to send the work back.
    const passerBy = /^(NONE|FIRST_TIME|CONTRIBUTOR|MANNEQUIN)/.test(review.author_association ?? "");
    if (!did || passerBy) return { repository };
    // A dismissal carries the time of the review that it dismisses.
    const rank = review.submitted_at + (state === "dismissed" ? 0.5 : 0);
    const report = { sha: review.commit_id, url: review.html_url, passed: state !== "changes_requested", rank };
    return {
      repository,
      report: { ...report, kind: `${REPORT_PREFIX}review:${who.toLowerCase()}`, summary: said(`${who} ${did}.`) },
    };
  });
