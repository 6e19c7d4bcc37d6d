/** The events that we take, each read from GitHub's payload. */
import { z } from "zod";
import { from, Link, Repository, Sha, said, Text, Time } from "./fields.ts";
import type { News } from "./news.ts";
import { checkRun, checkSuite, reviewed } from "./verdicts.ts";

const commit = (sha: string | undefined) => (sha && /[^0]/.test(sha) ? sha : null);

const labelled = from
  .extend({
    label: z.object({ name: Text }).optional(),
    issue: z.object({ number: z.int(), title: Text, body: Text.nullish(), state: z.string().optional() }),
  })
  .transform(({ repository, label, issue: { number, title, body, state } }): News => {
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
  .transform(({ repository: { full_name: repository, pushed_at: at }, ref, before, after, forced }): News => {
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
      updated_at: Time,
      head: z.object({ ref: Text, sha: Sha, repo: Repository.nullish() }),
    }),
  })
  .transform(
    ({ repository, action, before, pull_request: { number, html_url: url, merged, updated_at: at, head } }): News => {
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
      return {
        repository,
        report: {
          sha: head.sha,
          kind,
          summary: said(`pull request ${number} was ${kind}.`),
          url,
          passed: true,
          rank: at,
        },
      };
    },
  );

/** By event, then by action. */
export const TAKEN: ReadonlyMap<string, z.ZodType<News>> = new Map<string, z.ZodType<News>>([
  ["issues.labeled", labelled],
  ["push", pushed],
  ...["opened", "reopened", "synchronize", "closed"].map((action) => [`pull_request.${action}`, pullRequest] as const),
  ["check_run.completed", checkRun],
  ["check_suite.completed", checkSuite],
  ["pull_request_review.submitted", reviewed],
  ["pull_request_review.dismissed", reviewed],
]);
