import fc from "fast-check";
import { parse } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { jsonEntry, jsonHooks, tomlServer } from "../../../src/agent/hosts/connect/edits.ts";

const entry = jsonEntry("config.json", ["mcp", "loopgate"], { command: "loopgate" });
const hooks = jsonHooks("config.json", "codex", { Stop: { command: "loopgate hook codex stop" } });

test("adding and removing our entries keeps every value and comment of any file", () => {
  const gap = fc.constantFrom("", " ", "\n", "\n\t", " /* a, note */ ", " // a, note\n");
  const members = fc.subarray([
    '"a":_1',
    '"mcp":_{_"other":_{}_}',
    '"hooks":_{_"Stop":_[_{"command": "mine"}_,_2_]_}',
    '"z":_[_]',
  ]);
  const files = fc
    .tuple(members, fc.infiniteStream(gap))
    .map(([chosen, gaps]) => `_{_${chosen.join("_,_")}_}_`.replaceAll("_", () => gaps.next().value));
  const notes = (text) => text.split("a, note").length;
  const value = (text) => {
    const errors = [];
    const parsed = parse(text || "{}", errors);
    expect(errors).toEqual([]);
    return parsed;
  };

  const property = fc.property(files, (before) => {
    const after = hooks.apply(entry.apply(before));
    expect(value(after).mcp).toEqual({ ...value(before).mcp, loopgate: { command: "loopgate" } });
    expect(value(after).hooks.Stop).toEqual([
      { command: "loopgate hook codex stop" },
      ...(value(before).hooks?.Stop ?? []),
    ]);
    expect(hooks.apply(entry.apply(after))).toBe(after);
    const undone = entry.revert(hooks.revert(after));
    expect(value(undone)).toEqual(value(before));
    expect([notes(after), notes(undone)]).toEqual([notes(before), notes(before)]);
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test("an entry that the user moved to the end is removed with its comma", () => {
  const text = '{\n  "mcp": {\n    "other": {}, // mine\n    "loopgate": {}\n  }\n}\n';
  expect(entry.revert(text)).toBe('{\n  "mcp": {\n    "other": {} // mine\n  }\n}\n');
});

test("connecting again updates our part of an entry, and keeps what the user added inside it", () => {
  const server = (command) => jsonEntry("c.json", ["mcp", "loopgate"], { command, args: ["mcp"], env: { HOST: "x" } });
  const edited = server("old")
    .apply("")
    .replace('"HOST"', '"PROXY": "mine", // why\n"HOST"')
    .replace('"args"', '"timeout": 5, "args"');
  expect(server("old").apply(edited)).toBe(edited);
  expect(server("new").apply(edited)).toBe(edited.replace('"old"', '"new"'));
});

test("an entry of our name that has an address is replaced whole", () => {
  const remote = '{"mcp": {"loopgate": {"type": "http", "url": "https://loopgate.invalid/mcp"}}}';
  expect(parse(entry.apply(remote))).toEqual({ mcp: { loopgate: { command: "loopgate" } } });
});

test("a setting on our hook and a command of the user's in our group survive, and the command survives an undo", () => {
  const ours = (program) => ({ command: `${program} hook codex shell` });
  const guard = (program) => jsonHooks("c.json", "codex", { PreToolUse: { matcher: "Bash", hooks: [ours(program)] } });
  const file = (...commands) => ({ hooks: { PreToolUse: [{ matcher: "Bash", hooks: commands }] } });
  const edited = JSON.stringify(file({ command: "mine" }, { ...ours("old"), statusMessage: "Checking" }), null, 2);
  expect(guard("new").apply(edited)).toBe(edited.replace("old hook", "new hook"));
  expect(parse(guard("new").revert(edited))).toEqual(file({ command: "mine" }));
});

test("what the user added inside our TOML block survives, and their own tables survive an undo", () => {
  const earlier = tomlServer("c.toml", { command: "old", env_vars: ["A"], env: { HOST: "x" } });
  const edited = earlier
    .apply('model = "large"\n')
    .replace('"A"', '"A", "MINE"')
    .replace('command = "old"', 'command = "old"\n# slow disk\ntool_timeout_sec = 90 # or more')
    .replace("# loopgate:end", 'COLOR = "#fff"\n\n[mcp_servers.db] # mine\ncommand = "db"\n# loopgate:end');
  expect(earlier.apply(edited)).toBe(edited);

  const later = tomlServer("c.toml", { command: "new", env_vars: ["A", "B"], required: true, env: { HOST: "x" } });
  const updated = later.apply(edited);
  expect(parseToml(updated).mcp_servers).toEqual({
    loopgate: {
      command: "new",
      env_vars: ["A", "MINE", "B"],
      tool_timeout_sec: 90,
      required: true,
      env: { HOST: "x", COLOR: "#fff" },
    },
    db: { command: "db" },
  });
  expect(updated).toContain("[mcp_servers.loopgate]\n# slow disk\n# or more\n");
  expect(later.apply(updated)).toBe(updated);
  expect(later.revert(updated)).toBe('model = "large"\n\n[mcp_servers.db] # mine\ncommand = "db"\n');
});
