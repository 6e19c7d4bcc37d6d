import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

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
export async function signedInPage(browser, link: string, options = {}) {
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
  await page.goto(link);
  await page.locator("button.primary").click();
  await page.locator(".live[data-tone=live]").waitFor({ state: "attached" });
  return Object.assign(page, { complaints });
}

/** Waits until the page has drawn what it asked for. */
export async function settled(page) {
  await page.locator("h1").waitFor();
  await page.waitForFunction(() => !document.querySelector(".loading, .health:empty, .trajectory:empty, .chart:empty"));
}
