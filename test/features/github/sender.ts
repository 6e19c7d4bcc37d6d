import { randomUUID } from "node:crypto";
import examples from "@octokit/webhooks-examples" with { type: "json" };
import { sign } from "@octokit/webhooks-methods";

export const SECRET = "a secret for tests";
export const EXAMPLES = Object.fromEntries(examples.map(({ name, examples: all }) => [name, all]));

export const sha = (digit: string) => digit.repeat(40);
const iso = (at: number) => new Date(at * 1000).toISOString();

export async function post(url: string, event: string, body: string, headers = {}) {
  const response = await fetch(`${url}/github/events`, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "x-github-event": event,
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": await sign(SECRET, body),
      ...headers,
    },
    body,
  });
  return { status: response.status, ...(await response.json()) };
}

/** GitHub's own example payloads, moved to one repository and changed only in what a test is about. */
export function sender(url: string, full_name: string) {
  function send(event: string, action: string | undefined, change: (payload) => object, headers = {}) {
    const payload = structuredClone(EXAMPLES[event].find((example) => example.action === action));
    payload.repository.full_name = full_name;
    return post(url, event, JSON.stringify({ ...payload, ...change(payload) }), headers);
  }
  const pull = ({ pull_request, repository }, head: string, more = {}) => ({
    ...pull_request,
    head: { ...pull_request.head, ref: "fix", sha: head, repo: repository },
    ...more,
  });
  return {
    label: (name: string, fields = {}, headers = {}) =>
      send(
        "issues",
        "labeled",
        ({ label, issue }) => ({ label: { ...label, name }, issue: { ...issue, ...fields } }),
        headers,
      ),
    push: (before: string, after: string, at = 100, more = {}) =>
      send("push", undefined, ({ repository }) => {
        return { ref: "refs/heads/fix", before, after, repository: { ...repository, pushed_at: at }, ...more };
      }),
    synchronize: (before: string, after: string, at: number) =>
      send("pull_request", "synchronize", (payload) => {
        return { before, after, pull_request: pull(payload, after, { updated_at: iso(at) }) };
      }),
    check: (head_sha: string, conclusion: string, at = 200) =>
      send("check_run", "completed", ({ check_run }) => ({
        check_run: { ...check_run, name: "Tests", head_sha, conclusion, completed_at: iso(at), pull_requests: [] },
      })),
    // The package has no approving review and no merged pull request, so these two are made from its nearest examples.
    review: (commit_id: string, state: string, more = {}) =>
      send("pull_request_review", "submitted", ({ review }) => ({ review: { ...review, commit_id, state, ...more } })),
    close: (head: string, more: object) =>
      send("pull_request", "closed", (payload) => ({ pull_request: pull(payload, head, more) })),
    merge: (head: string) =>
      send("pull_request", "closed", (payload) => ({
        pull_request: pull(payload, head, { merged: true, merged_at: iso(300), updated_at: iso(300) }),
      })),
  };
}
