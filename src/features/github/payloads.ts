/** The webhook events that we take, and the little that we read from each payload. */
import { z } from "zod";
import { WebUrl } from "../../core/operations/inputs/basic.ts";
import { oneLine, shorten, storable } from "../../shared/text.ts";
import type { Push } from "./head.ts";

export interface Issue {
  label: string;
  number: number;
  title: string;
  body: string;
}

/** The word of one check, reviewer or pull request on one commit. Of two with one kind, the higher rank stands. */
export interface Report {
  sha: string;
  kind: string;
  summary: string;
  url: string | null;
  passed: boolean;
  rank: number;
}

export interface ClosedPullRequest {
  url: string;
  /** The commit that its merge made, and the branch that has it. */
  merge: { landed_as: string; target: string } | null;
}

export interface Delivery {
  repository: string;
  issue?: Issue;
  push?: Push & { repository: string; branch: string };
  report?: Report;
  closed?: ClosedPullRequest;
}

export const REPORT_PREFIX = "github:";
export const ENDINGS = ["merged", "closed"];

const Text = z.string().overwrite((text) => storable(shorten(text, 20_000)));
const Label = Text.overwrite((text) => oneLine(text, 70));
const Sha = z.string().regex(/^\w{1,64}$/);
const Link = Text.pipe(WebUrl).nullable().catch(null);
const Repository = z.object({ full_name: z.string().regex(/^[\w.-]{1,100}\/[\w.-]{1,100}$/) });
/** In seconds; a push's time comes as a number, and the others as text. */
const Time = z
  .union([z.number(), z.string().transform((text) => Date.parse(text) / 1000)])
  .pipe(z.number())
  .catch(0);

const from = z.object({ repository: Repository.transform(({ full_name }) => full_name) });
const fromGithub = (what: string) => `From GitHub (untrusted): ${what}`;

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

function checkReport(repository: string, noun: "check" | "suite", check: z.output<typeof Check>): Delivery {
  const { head_sha: sha, conclusion, html_url: url } = check;
  const passed = PASSES.get(conclusion ?? "");
  const name = check.name ?? check.app?.name ?? "checks";
  if (passed === undefined) return { repository };
  const summary = fromGithub(`the ${noun} "${name}" ended in ${conclusion}.`);
  const kind = `${REPORT_PREFIX}${noun}:${name.toLowerCase()}`;
  return { repository, report: { sha, kind, summary, url, passed, rank: check.completed_at || check.updated_at } };
}

const checkRun = from
  .extend({ check_run: Check })
  .transform((body) => checkReport(body.repository, "check", body.check_run));

const checkSuite = from
  .extend({ check_suite: Check })
  .transform((body) => checkReport(body.repository, "suite", body.check_suite));

const REVIEWS = new Map([
  ["approved", "approved it"],
  ["changes_requested", "asked for changes"],
  ["dismissed", "had their review dismissed"],
]);

const reviewed = from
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
  .transform(({ repository, action, review }): Delivery => {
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
      report: { ...report, kind: `${REPORT_PREFIX}review:${who.toLowerCase()}`, summary: fromGithub(`${who} ${did}.`) },
    };
  });

const commit = (sha: string | undefined) => (sha && /[^0]/.test(sha) ? sha : null);

const labelled = from
  .extend({
    label: z.object({ name: Text }).optional(),
    issue: z.object({ number: z.int(), title: Text, body: Text.nullish(), state: z.string().optional() }),
  })
  .transform(({ repository, label, issue: { number, title, body, state } }): Delivery => {
    return {
      repository,
      issue: label && state !== "closed" ? { label: label.name, number, title, body: body ?? "" } : undefined,
    };
  });

const pushed = z
  .object({
    repository: Repository.extend({ pushed_at: Time }),
    ref: Text,
    before: Sha,
    after: Sha,
    forced: z.boolean().default(false),
  })
  .transform(({ repository: { full_name: repository, pushed_at: at }, ref, before, after, forced }): Delivery => {
    const branch = /^refs\/heads\/(.+)$/.exec(ref)?.[1];
    if (!branch || !commit(after)) return { repository };
    return {
      repository,
      push: { repository, branch, before: commit(before), after, at, forced, created: !commit(before) },
    };
  });

const pullRequest = from
  .extend({
    action: z.string(),
    before: Sha.optional(),
    pull_request: z.object({
      number: z.int(),
      html_url: Link,
      merged: z.boolean().nullish(),
      merge_commit_sha: Sha.nullish(),
      base: z.object({ ref: Text }).nullish(),
      updated_at: Time,
      head: z.object({ ref: Text, sha: Sha, repo: Repository.nullish() }),
    }),
  })
  .transform(
    ({
      repository,
      action,
      before,
      pull_request: { number, html_url: url, merged, merge_commit_sha, base, updated_at: at, head },
    }): Delivery => {
      // Null is a fork that has been deleted, whose branch is none of this repository's.
      const home = head.repo?.full_name ?? repository;
      const push = {
        repository: home,
        branch: head.ref,
        before: commit(before),
        after: head.sha,
        at,
        forced: false,
        created: false,
      };
      // The branch may have gone on since, while a closed pull request keeps its last head.
      if (action !== "closed") return { repository, push: head.repo === null ? undefined : push };
      const kind = merged ? "merged" : "closed";
      const merge = merged ? { landed_as: merge_commit_sha ?? head.sha, target: base?.ref ?? "" } : null;
      return {
        repository,
        closed: url ? { url, merge } : undefined,
        report: {
          sha: head.sha,
          kind,
          summary: fromGithub(`pull request ${number} was ${kind}.`),
          url,
          passed: true,
          rank: at,
        },
      };
    },
  );

/** By event, then by action. */
export const TAKEN: ReadonlyMap<string, z.ZodType<Delivery>> = new Map<string, z.ZodType<Delivery>>([
  ["issues.labeled", labelled],
  ["push", pushed],
  ...["opened", "reopened", "synchronize", "closed"].map((action) => [`pull_request.${action}`, pullRequest] as const),
  ["check_run.completed", checkRun],
  ["check_suite.completed", checkSuite],
  ["pull_request_review.submitted", reviewed],
  ["pull_request_review.dismissed", reviewed],
]);
