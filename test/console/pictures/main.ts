/** `npm run pictures`: the README's pictures, taken from the running service with sample data. */
import { packagePath } from "../../../src/shared/package-root.ts";
import { builtCli } from "../../support/process.ts";
import { startTestService } from "../../support/service.ts";
import { chromiumPath, launchChromium, settled, signedInPage } from "../chromium.ts";
import { addSampleData } from "./sample.ts";

if (!chromiumPath) throw new Error("The pictures need Chromium on PATH. Install it, and run this again.");

await builtCli();
const world = await startTestService({ mode: "embedded" });
const browser = await launchChromium();
try {
  const { owner, goal } = await addSampleData(world);
  const page = await signedInPage(browser, (await owner("console.link")).url, {
    viewport: { width: 1360, height: 400 },
    deviceScaleFactor: 1.25,
  });
  for (const [name, path] of [
    ["console", `goals/${goal}`],
    ["trajectory", `goals/${goal}/trajectory`],
  ]) {
    const file = packagePath("docs", "images", `${name}.png`);
    await page.goto(`${world.url}/${path}`);
    await settled(page);
    await page.locator(".live[data-tone=live]").waitFor();
    await page.screenshot({ path: file, fullPage: true });
    console.log(`Wrote ${file}`);
  }
} finally {
  await browser.close();
  await world.stop();
}
