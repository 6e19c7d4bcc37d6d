import { packagePath } from "../../../src/shared/package-root.ts";
import { filesIn, scratchFolder } from "../../support/scratch.ts";

export const REGISTRY = ".loopx/registry.json";
export const STATE = ".codex/goals/site-search/ACTIVE_GOAL_STATE.md";
export const INDEX = "home/.codex/loopx/goals/site-search/runs/index.jsonl";

/** A copy of the fixture, with its history in `home/`. `edit` may change each file, and `more` adds files. */
export function loopxProject(edit = (text, _name) => text, more = {}) {
  const history = Object.entries(filesIn(packagePath("test/fixtures/loopx/history")));
  const files = [
    ...Object.entries(filesIn(packagePath("test/fixtures/loopx/project"))),
    ...history.map(([name, text]) => [`home/.codex/loopx/${name}`, text]),
  ];
  const folder = scratchFolder({
    ...Object.fromEntries(files.map(([name, text]) => [name, edit(text, name)])),
    ...more,
  });
  return { folder, home: `${folder}/home` };
}

export function replacing(file, from, to) {
  return (text, name) => {
    if (name === file && !text.includes(from)) throw new Error(`${file} does not hold ${from}`);
    return name === file ? text.replace(from, to) : text;
  };
}
