import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

export const chromiumPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => NAMES.map((name) => join(folder, name)))
  .find((path) => existsSync(path));

/** Playwright's own flags already turn off the browser's background traffic. */
export function launchChromium() {
  return chromium.launch({ executablePath: chromiumPath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A new browser profile, signed in with a link as a person would. `complaints` gathers script errors and CSP reports. */
export async function signedInPage(browser: Browser, link: string, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1440, height: 900 },
    locale: "en-US",
    timezoneId: "UTC",
    ...options,
  });
  const page = await context.newPage();
  const complaints: string[] = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on(
    "console",
    (message) => /Content Security Policy|Trusted/i.test(message.text()) && complaints.push(message.text()),
  );
  const calls = { open: new Set(), begun: 0 };
  page.on("request", (request) => request.method() === "POST" && calls.open.add(request) && calls.begun++);
  page.on("requestfinished", (request) => calls.open.delete(request));
  page.on("requestfailed", (request) => calls.open.delete(request));
  page.on("load", () => calls.open.clear());
  await page.goto(link);
  await page.locator("button.primary").click();
  await page.locator(".live[data-tone=live]").waitFor({ state: "attached" });
  return Object.assign(page, { complaints, calls });
}

/** Waits until the page has drawn what it asked for. */
export async function settled(page: Awaited<ReturnType<typeof signedInPage>>) {
  await page.locator("h1").waitFor();
  await page.locator(".loading, .health:empty, .trajectory:empty, .chart:empty").first().waitFor({ state: "detached" });
  // A reply may draw a part that makes a call of its own, a frame later.
  for (let before = -1; before !== page.calls.begun || page.calls.open.size > 0; ) {
    before = page.calls.open.size > 0 ? -1 : page.calls.begun;
    await page.evaluate(
      "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))",
    );
  }
}
