import { expect, onTestFinished, test } from "vitest";
import { identify, saveConnections, withDotEnv } from "../../../src/agent/cli/identity.ts";
import { isServiceFolder, markServiceFolder } from "../../../src/agent/cli/private-files.ts";
import { launch } from "../../support/cli.ts";
import { freshDatabase } from "../../support/database.ts";
import { builtCli } from "../../support/process.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { freePort } from "../../support/servers.ts";

const DEFAULT = "http://127.0.0.1:7420";
const REMOTE = "https://loopgate.example.invalid";
const WEB_PROJECT = { HOST: "app.example.invalid", PORT: "3000" };
const DATA_DIR = { LOOPGATE_DATA_DIR: "~/.local/state/loopgate" };
const SHELL = { LOOPGATE_TOKEN: "shell" };

const withAdminToken = () => scratchFolder({ ".local/state/loopgate/admin-token": "stored\n" });

/** The token and the address that a command would use. Nothing is called. */
function choice(env, lines, { isServices = false, cwd = scratchFolder(), ...wanted } = {}) {
  const place = { ...withDotEnv({ HOME: withAdminToken(), ...env }, lines, isServices), cwd };
  const { token, url } = identify(place, { search: "member", ...wanted });
  return `${token} to ${url}`;
}

test.each([
  [{}, WEB_PROJECT, `stored to ${DEFAULT}`],
  [{}, { PORT: "3000" }, `stored to ${DEFAULT}`],
  [{}, { ...WEB_PROJECT, ...DATA_DIR }, `stored to ${DEFAULT}`],
  [SHELL, WEB_PROJECT, `shell to ${DEFAULT}`],
  [{ ...SHELL, PORT: "8000" }, WEB_PROJECT, "shell to http://127.0.0.1:8000"],
  [{ LOOPGATE_ADMIN_TOKEN: "shell" }, { PORT: "3000", LOOPGATE_ADMIN_TOKEN: "file" }, `shell to ${DEFAULT}`],
  [{}, { ...WEB_PROJECT, LOOPGATE_TOKEN: "file" }, `file to ${DEFAULT}`],
])("a web project's HOST and PORT are ignored: %j with the .env %j", (env, lines, expected) => {
  expect(choice(env, lines)).toBe(expected);
});

test.each([
  [{}, { LOOPGATE_URL: REMOTE }],
  [{}, { LOOPGATE_URL: REMOTE, ...DATA_DIR }],
  [{}, { LOOPGATE_URL: "http://localhost:3000", PORT: "3000" }],
  [{}, { LOOPGATE_URL: "http://127.0.0.1.example.invalid" }],
  [{}, { ...WEB_PROJECT, LOOPGATE_ADMIN_TOKEN: "file" }],
  [{ HOST: "app.example.invalid" }, {}],
  [{ PORT: "80@example.invalid" }, {}],
  [{ LOOPGATE_URL: REMOTE }, {}],
  [SHELL, { LOOPGATE_URL: REMOTE }],
  [SHELL, { LOOPGATE_URL: REMOTE, LOOPGATE_TOKEN: "file" }],
  [SHELL, { LOOPGATE_URL: "http://localhost:3000", PORT: "3000" }],
  [{ LOOPGATE_ADMIN_TOKEN: "shell" }, { LOOPGATE_URL: REMOTE }],
])("no token goes to an address that it did not come with: %j with the .env %j", (env, lines) => {
  expect(() => choice(env, lines)).toThrow(/No token for|did not come with/);
});

test.each([
  [{}, { LOOPGATE_URL: REMOTE, LOOPGATE_TOKEN: "file", ...WEB_PROJECT }, `file to ${REMOTE}`],
  [{}, { LOOPGATE_URL: REMOTE, LOOPGATE_ADMIN_TOKEN: "file" }, `file to ${REMOTE}`],
  [{}, { PORT: "8000", LOOPGATE_ADMIN_TOKEN: "file" }, "file to http://127.0.0.1:8000"],
  [{}, { LOOPGATE_URL: "http://[::1]:8000", PORT: "3000" }, "stored to http://[::1]:8000"],
  [{ HOST: "0.0.0.0", PORT: "8000" }, {}, "stored to http://127.0.0.1:8000"],
  [{ ...SHELL, LOOPGATE_URL: REMOTE }, { LOOPGATE_URL: "https://other.invalid" }, `shell to ${REMOTE}`],
  [{ ...SHELL, HOST: "10.0.0.5" }, {}, "shell to http://10.0.0.5:7420"],
  [{ ...SHELL, LOOPGATE_URL: "" }, { LOOPGATE_URL: REMOTE }, `shell to ${DEFAULT}`],
  [SHELL, { ...SHELL, LOOPGATE_URL: REMOTE }, `shell to ${REMOTE}`],
])("a token goes where it belongs: %j with the .env %j", (env, lines, expected) => {
  expect(choice(env, lines)).toBe(expected);
});

test("the .env that a service reads gives the port, and another machine only to its own token", () => {
  const service = { isServices: true };
  expect(choice({}, { HOST: "0.0.0.0", PORT: "8000" }, service)).toBe("stored to http://127.0.0.1:8000");
  expect(choice(SHELL, { PORT: "8000" }, service)).toBe("shell to http://127.0.0.1:8000");
  expect(choice({}, { HOST: "10.0.0.5", LOOPGATE_TOKEN: "file" }, service)).toBe("file to http://10.0.0.5:7420");
  expect(() => choice({}, WEB_PROJECT, service)).toThrow("No token for");
  expect(() => choice(SHELL, WEB_PROJECT, service)).toThrow("did not come with");
});

test("--admin does not send the stored token where the .env sends its own", () => {
  expect(() => choice({}, { LOOPGATE_URL: REMOTE, LOOPGATE_TOKEN: "file" }, { admin: true })).toThrow("No token for");
});

test("under the runner there is only the runner's token", () => {
  const [HOME, cwd] = [withAdminToken(), scratchFolder()];
  saveConnections({ HOME }, cwd, [{ host: "codex", agent: "ada", url: DEFAULT, token: "saved" }]);
  const turn = { HOME, LOOPGATE_TURN: "turn_1", LOOPGATE_URL: "http://127.0.0.1:9000" };
  const lines = { LOOPGATE_TOKEN: "file", LOOPGATE_ADMIN_TOKEN: "file", LOOPGATE_URL: REMOTE };
  expect(choice({ HOME }, lines, { cwd, agent: "ada" })).toBe(`saved to ${DEFAULT}`);
  for (const wanted of [{}, { search: "agent" }, { search: "operator" }, { agent: "ada" }, { host: "codex" }]) {
    expect(choice({ ...turn, ...SHELL }, lines, { cwd, ...wanted })).toBe("shell to http://127.0.0.1:9000");
    expect(() => choice({ ...turn, LOOPGATE_ADMIN_TOKEN: "shell" }, lines, { cwd, ...wanted })).toThrow("No token");
  }
  expect(() => choice({ ...turn, ...SHELL }, lines, { admin: true })).toThrow("cannot use --admin");
});

test("a .env gives only Loopgate's settings, and cannot pose as the runner", () => {
  const lines = { LOOPGATE_GOAL: "ship", LOOPGATE_TURN: "turn_1", NODE_OPTIONS: "--inspect", ...WEB_PROJECT };
  expect(withDotEnv({}, lines, false).env).toEqual({ LOOPGATE_GOAL: "ship" });
});

test("a folder is a service's if it is Loopgate's checkout, or while a service runs there on that port", () => {
  const named = (name) => ({
    env: { HOME: scratchFolder() },
    cwd: scratchFolder({ "package.json": JSON.stringify({ name }) }),
  });
  const lines = { PORT: "8000" };
  const shop = named("shop");
  expect([isServiceFolder(named("loopgate"), lines), isServiceFolder(shop, lines)]).toEqual([true, false]);
  const [endFirst, endSecond] = [markServiceFolder(shop, lines), markServiceFolder(shop, lines)];
  endSecond();
  expect([isServiceFolder(shop, lines), isServiceFolder(shop, { PORT: "3000" })]).toEqual([true, false]);
  endFirst();
  expect(isServiceFolder(shop, lines)).toBe(false);
});

test("the CLI finds the service that was started in its folder, on the port in the .env", async () => {
  const [cli, database, port] = await Promise.all([builtCli(), freshDatabase(), freePort()]);
  onTestFinished(() => database.drop());
  const place = { cwd: scratchFolder({ ".env": `PORT=${port}\n` }), env: { ...database.env, HOME: scratchFolder() } };
  const service = launch(process.execPath, [cli, "serve"], place);
  await expect.poll(service.output).toContain(`listening on http://127.0.0.1:${port}`);
  // Checked first, so that a fault here cannot make the command call the default port.
  expect(isServiceFolder(place, { PORT: String(port) })).toBe(true);
  const command = launch(process.execPath, [cli, "caller", "get", "--json"], place);
  await command.exited;
  expect(JSON.parse(command.output()).caller.id).toBe("admin");
  service.child.kill("SIGTERM");
  await service.exited;
  expect(isServiceFolder(place, { PORT: String(port) })).toBe(false);
});
