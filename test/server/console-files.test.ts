import { afterAll, expect, test } from "vitest";
import { builtCli } from "../support/process.ts";
import { startTestService } from "../support/service.ts";

const [world] = await Promise.all([startTestService(), builtCli()]);
afterAll(() => world.stop());

const get = (name, headers = {}) => fetch(`${world.url}/console/${name}`, { headers });

test.each([
  ["app.js", /javascript/],
  ["app.css", /^text\/css/],
  ["icon.svg", /^image\/svg\+xml/],
])(
  "%s is sent compressed or plain, with the security headers, and not again while it is unchanged",
  async (name, type) => {
    const [packed, plain] = [
      await get(name, { "accept-encoding": "br, gzip" }),
      await get(name, { "accept-encoding": "identity" }),
    ];
    expect(Object.fromEntries(packed.headers)).toMatchObject({
      "content-type": expect.stringMatching(type),
      "content-encoding": "gzip",
      "cache-control": "no-cache",
      vary: expect.stringMatching(/accept-encoding/i),
      "x-content-type-options": "nosniff",
      "content-security-policy": expect.stringContaining("default-src 'none'"),
    });
    expect(plain.headers.get("content-encoding")).toBeNull();
    expect(await packed.text()).toBe(await plain.text());

    // Left to itself, fetch adds "Cache-Control: no-cache" to a conditional request, which a browser does not.
    const unchanged = {
      "accept-encoding": "gzip",
      "if-none-match": packed.headers.get("etag"),
      "cache-control": "max-age=0",
    };
    expect((await get(name, unchanged)).status).toBe(304);
  },
);

test("only the console's own files are served", async () => {
  for (const name of ["app.js.gz", "part-MISSING.js", "part-..%2Floopgate.js"])
    expect((await get(name)).status).toBe(404);
});
