/** A strict stand-in for GitHub's pull requests, over a bare repository on disk. */
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { git } from "./scratch.ts";

const TOKEN = "github-token-for-tests";
const invalid = (message) => [422, { message: "Validation Failed", errors: [{ resource: "PullRequest", message }] }];

export async function startGithub(origin, name = "acme/app") {
  const pulls = [];
  /** Set these to lose the reply to the next new pull request, and to fail that many of the calls after it. */
  const faults = { loseReply: false, outages: 0 };
  let outages = 0;
  const headOf = (branch) => git(origin, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`);
  const shown = (pull) => ({
    ...pull,
    head: { ...pull.head, sha: pull.state === "open" ? headOf(pull.head.ref) : pull.head.sha },
  });

  function create({ title, body = "", head, base }) {
    if (!title || title.length > 256 || body.length > 65_536) return invalid("title or body is invalid");
    if (!headOf(head) || !headOf(base)) return invalid("head or base is invalid");
    if (git(origin, "rev-list", "--count", `${base}..${head}`) === "0")
      return invalid(`No commits between ${base} and ${head}`);
    if (pulls.some((pull) => pull.state === "open" && pull.head.ref === head && pull.base.ref === base))
      return invalid(`A pull request already exists for ${head}.`);
    const number = pulls.length + 1;
    const html_url = `https://github.example/${name}/pull/${number}`;
    // GitHub gives an open pull request the commit of a trial merge.
    const unmerged = { state: "open", merged_at: null, merge_commit_sha: "f".repeat(40) };
    pulls.push({ number, html_url, title, body, head: { ref: head }, base: { ref: base }, ...unmerged });
    return [201, shown(pulls.at(-1))];
  }

  function list(query) {
    // GitHub ignores a `head` that does not name its owner.
    const [owner, branch] = query.get("head")?.split(":") ?? [];
    const fits = ({ head, base, state }) =>
      (!branch || (name.startsWith(`${owner}/`) && head.ref === branch)) &&
      [null, base.ref].includes(query.get("base")) &&
      ["all", state].includes(query.get("state") ?? "open");
    return [200, pulls.filter(fits).map(shown).reverse()];
  }

  async function answer(request) {
    const { pathname, searchParams } = new URL(request.url, "http://github");
    if (!request.headers["user-agent"])
      return [403, { message: "Please make sure your request has a User-Agent header" }];
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return [401, { message: "Bad credentials" }];
    if (outages > 0 && outages--) return [502, { message: "Server Error" }];
    const route = `${request.method} ${pathname.replace(`/repos/${name}`, "")}`;
    if (route === "GET /pulls") return list(searchParams);
    if (route === "POST /pulls") return create(await json(request));
    const pull = pulls.find(({ number }) => route === `PATCH /pulls/${number}`);
    return pull ? [200, shown(Object.assign(pull, await json(request)))] : [404, { message: "Not Found" }];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request);
    if (status === 201 && faults.loseReply) {
      [faults.loseReply, outages] = [false, faults.outages];
      response.destroy();
    } else response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());

  function close(pull) {
    return Object.assign(pull, shown(pull), { state: "closed" });
  }

  /** Only for a branch that has all of the base's commits. */
  function squash(pull) {
    const commit = git(origin, "commit-tree", "-p", pull.base.ref, "-m", pull.title, `${pull.head.ref}^{tree}`);
    git(origin, "update-ref", `refs/heads/${pull.base.ref}`, commit);
    return Object.assign(close(pull), { merged: true, merged_at: "2026-01-01T00:00:00Z", merge_commit_sha: commit });
  }

  const env = { GITHUB_TOKEN: TOKEN, GITHUB_API_URL: `http://127.0.0.1:${server.address().port}` };
  return { env, pulls, faults, close, squash };
}
