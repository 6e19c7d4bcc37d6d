import axe from "axe-core";
import { beforeAll, describe, expect, test } from "vitest";
import { chromiumPath, settled } from "../../console/chromium.ts";
import { button, consoleInChromium } from "./browser.ts";
import { pagesOf, plantedGoal } from "./planted.ts";

const hostile = (field: string) => `javascript:hit() "'><img src=x onerror=hit()></svg>${field}`;

describe.skipIf(!chromiumPath)("every page of the console (needs Chromium on PATH)", { timeout: 180_000 }, () => {
  const suite = consoleInChromium();
  let planted;
  beforeAll(async () => {
    planted = await plantedGoal(suite.world, "planted", hostile);
    // The API takes only web addresses, but the page must not rely on that.
    await suite.world.service.database.sql`update evidence set url = 'javascript:hit()' where goal = ${planted.goal}`;
  });

  /** As the back button would, which is quicker than loading the page again. */
  async function visit(page, path: string) {
    await page.evaluate(`history.pushState(null, "", "/${path}"); dispatchEvent(new PopStateEvent("popstate"))`);
    await settled(page);
  }

  test("HTML and javascript: URLs in every text field stay text, even without the content security policy", async () => {
    const page = await suite.signIn(planted.owner, { bypassCSP: true });
    let hits = 0;
    await page.exposeFunction("hit", () => hits++);
    let shown = "";
    for (const path of pagesOf(planted)) {
      await visit(page, path);
      shown += await page.locator("body").textContent();
      expect(await page.locator("main img, [onerror], [href^='javascript' i]").count(), path).toBe(0);
    }
    const fields =
      "objective scope person capability title description kind path note label option context action ref revision question comment evidence metric hypothesis detail finding handoff next verify follow-up blocker";
    expect(fields.split(" ").filter((field) => !shown.includes(hostile(field)))).toEqual([]);

    const { svg } = await planted.person("trajectory.export", { include_text: true });
    const parsed = await page.evaluate((source) => {
      const file = new DOMParser().parseFromString(source, "image/svg+xml");
      return { strays: file.querySelectorAll("parsererror, img").length, text: file.documentElement.textContent };
    }, svg);
    expect(parsed).toEqual({ strays: 0, text: expect.stringContaining(hostile("objective")) });
    expect(hits).toBe(0);
  });

  test.each([
    ["wide, light, English", { colorScheme: "light" }, "en"],
    [
      "a phone, dark, Chinese",
      { colorScheme: "dark", locale: "zh-CN", viewport: { width: 360, height: 740 } },
      "zh-CN",
    ],
  ])("axe finds no serious violation, and nothing spills sideways: %s", async (_, options, language) => {
    const page = await suite.signIn(planted.owner, options);
    await page.evaluate(axe.source);
    const faults = [];
    for (const path of [...pagesOf(planted), "sign-in"]) {
      await visit(page, path);
      const { violations, spills } = await page.evaluate(async () => ({
        ...(await window.axe.run({ resultTypes: ["violations"], preload: false })),
        spills: document.documentElement.scrollWidth > innerWidth,
      }));
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      faults.push(
        ...serious.map(({ id, nodes }) => `${path}: ${id} ${nodes[0].html}`),
        ...(spills ? [`${path}: spills`] : []),
      );
    }
    expect(faults).toEqual([]);
    expect(await page.getAttribute("html", "lang")).toBe(language);
  });

  test("another team sees nothing of the goal at any address", async () => {
    const page = await suite.signIn((await suite.world.newGoal()).owner);
    for (const path of pagesOf(planted)) {
      await visit(page, path);
      const text = await page.locator("main").textContent();
      expect(text, path).not.toMatch(/planted|hit\(\)/);
      if (path.startsWith("goals/")) expect(text).toContain("There is no such goal");
    }
  });

  test("an open page empties when its person leaves the goal, and signs out when their session is revoked", async () => {
    const { goal, owner, person } = await suite.world.newGoal({ objective: "Members only" });
    const viewer = await person("viewer");
    const page = await suite.signIn(viewer);
    await visit(page, `goals/${goal}`);
    expect(await button(page, "Add todo").count()).toBe(0);
    await owner("member.remove", { person: viewer.id });
    await page.getByText("There is no such goal").waitFor();
    expect(await page.content()).not.toContain("Members only");
    await suite.world.admin("token.revoke", { person: viewer.id });
    await page.getByRole("heading", { name: "Sign in to Loopgate" }).waitFor();
  });

  test("a preview that runs scripts does not use a link up; the first load is small, and all from this host", async () => {
    const link = await planted.owner("console.link");
    const preview = await suite.browser.newPage();
    const requests = [];
    preview.on("request", (request) => requests.push(request));
    const response = await preview.goto(link.url);
    await button(preview, "Sign in").waitFor();
    const sizes = await Promise.all(requests.map((request) => request.sizes()));
    await preview.close();
    expect(requests.filter((request) => !request.url().startsWith(suite.world.url))).toEqual([]);
    expect(sizes.reduce((sum, { responseBodySize }) => sum + responseBodySize, 0)).toBeLessThan(150_000);
    expect(response.headers()["content-security-policy"]).toMatch(
      /^default-src 'none'; script-src 'self';(?!.*unsafe)/,
    );

    const page = await suite.signIn(async () => link);
    expect(await page.evaluate(() => cookieStore.getAll())).toEqual([]);
    await page.goto(link.url);
    await button(page, "Sign in").click();
    await page.getByText("This link has been used").waitFor();
    await button(page, `Continue as ${planted.owner.id}`).click();
    await button(page, planted.owner.id).click();
    await button(page, "Sign out").click();
    await page.getByText("There is no password").waitFor();
  });
});
