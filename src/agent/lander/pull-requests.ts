/** Opens and follows pull requests on GitHub. Only this file sends `GITHUB_TOKEN` anywhere. */
import { request } from "@octokit/request";
import { oneLine } from "../../shared/text.ts";
import { usageError } from "../cli/command.ts";
import { repositoryName } from "../git/git.ts";
import { type Repository, runGit } from "../git/repository.ts";
import type { Runner } from "../runner/runner.ts";

export interface PullRequest {
  number: number;
  url: string;
  open: boolean;
  head: string;
  /** The target's commit that its merge made. */
  mergedAs: string | null;
}

export interface PullRequests {
  /** Those from this branch to the target, newest first. */
  from(branch: string): Promise<PullRequest[]>;
  /** Opens one for a branch that has been pushed, or updates the one that is open. */
  open(branch: string, words: { title: string; body: string }): Promise<PullRequest>;
}

const REPLY_MS = 30_000;
const MAX_TITLE_CHARACTERS = 256;

export async function pullRequestsOf(
  checkout: Repository,
  remote: string,
  { env, into: base, signal }: Pick<Runner, "env" | "signal"> & { into: string },
): Promise<PullRequests> {
  const [token, api] = [env.GITHUB_TOKEN?.trim(), env.GITHUB_API_URL?.trim().replace(/\/+$/, "")];
  if (!token)
    throw usageError("--pull-request needs GITHUB_TOKEN, with the right to write this repository's pull requests.");
  if (api && !(/^https?:\/\//i.test(api) && URL.canParse(api)))
    throw usageError("GITHUB_API_URL must be an http or https URL, such as https://github.example.com/api/v3.");
  const address = await runGit(checkout, ["config", `remote.${remote}.url`]);
  if (!api && !/^([a-z+]+:\/\/)?([^/]*@)?(\w+\.)?github\.com[:/]/i.test(address))
    throw usageError(`The remote ${remote} is not on github.com. For GitHub Enterprise, set GITHUB_API_URL.`);
  // A remote that is a folder has its owner in the folder above it.
  const [owner = "", repo = ""] = repositoryName(address.startsWith("/") ? `file://host${address}` : address)
    .split("/")
    .slice(-2);
  const github = request.defaults({ ...(api && { baseUrl: api }), headers: { authorization: `Bearer ${token}` } });
  const where = () => ({ owner, repo, request: { signal: AbortSignal.any([signal, AbortSignal.timeout(REPLY_MS)]) } });

  async function from(branch: string): Promise<PullRequest[]> {
    const filter = { head: `${owner}:${branch}`, base, state: "all", per_page: 100 } as const;
    const { data } = await github("GET /repos/{owner}/{repo}/pulls", { ...where(), ...filter }).catch(explain);
    return data.map(({ number, html_url, state, head, merged_at, merge_commit_sha }) => {
      return {
        number,
        url: html_url,
        open: state === "open",
        head: head.sha,
        mergedAs: merged_at ? merge_commit_sha : null,
      };
    });
  }

  function explain(error: Error & { status?: number }): never {
    const isRefusal = [401, 403, 404].includes(error.status ?? 0);
    const advice = isRefusal ? ` See that GITHUB_TOKEN may write the pull requests of ${owner}/${repo}.` : "";
    throw new Error(`GitHub: ${error.message}.${advice}`);
  }

  const findOpen = async (branch: string) => (await from(branch)).find(({ open }) => open);
  return {
    from,
    async open(branch, { title: whole, body }) {
      const words = { title: oneLine(whole, MAX_TITLE_CHARACTERS), body };
      const known = await findOpen(branch);
      if (known) {
        const pull_number = known.number;
        await github("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", { ...where(), pull_number, ...words }).catch(
          explain,
        );
        return known;
      }
      return github("POST /repos/{owner}/{repo}/pulls", { ...where(), head: branch, base, ...words }).then(
        ({ data }) => ({ number: data.number, url: data.html_url, open: true, head: data.head.sha, mergedAs: null }),
        // It may have been opened all the same, with only the reply lost.
        async (error: Error) => (await findOpen(branch)) ?? explain(error),
      );
    },
  };
}
