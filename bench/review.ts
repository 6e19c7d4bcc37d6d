/** How long a review takes to open in Chromium, and how large its Slack card is, for very large diffs against a small one. */
import { chromiumPath, launchChromium, signedInPage } from "../test/console/chromium.ts";
import { binaryFile, manyFiles, newFile, uploadDiff } from "../test/console/diffs.ts";
import { startSlack } from "../test/support/slack/index.ts";
import { until } from "../test/support/stand-in/seen.ts";
import { type Figure, median, spread, timed } from "./figures.ts";
import { type Servers, type Site, startSite } from "./site.ts";

const WARM_UP = 2;
const SAMPLES = 11;
const PAGE_TARGET = 3;
const CARD_TARGET = 2;

/** `lines` is for each file, and null stands for binary files. The first is the baseline. */
const DIFFS = [
  { name: "10 files", files: 10, lines: 20 },
  { name: "5,000 files", files: 5000, lines: 20 },
  { name: "5,000 binary files", files: 5000, lines: null },
  { name: "one file of 20 MiB", files: 1, lines: 370_000 },
];

/** Hands the diff in for review as a runner would, in a goal of its own. Returns the review's gate. */
async function handIn(site: Site, goal: string, { files, lines }: (typeof DIFFS)[number]): Promise<string> {
  const admin = await site.admin();
  const { token } = await admin.call("agent.register", { id: goal, goals: [goal] });
  const agent = await site.as(token);
  await admin.call("todo.add", { goal, title: "Generate the client", review: "person" });
  const turn = (await agent.call("turn.begin", { goal })).turn?.id ?? "";
  await agent.call("turn.supervise", { goal, turn });
  const path = (number: number) => `src/${number}.${lines ? "js" : "png"}`;
  const text = manyFiles(files, (number) => (lines ? newFile(path(number), lines) : binaryFile(path(number))));
  const listed = Array.from({ length: Math.min(files, 10) }, (_, at) => {
    return { path: path(at + 1), status: "added" as const, added: lines, removed: lines && 0 };
  });
  const change = {
    revision: "a".repeat(40),
    base: "b".repeat(40),
    files,
    added: files * (lines ?? 0),
    removed: 0,
    listed,
    warnings: lines ? [] : [{ kind: "binary" as const, count: files, paths: [1, 2, 3].map(path) }],
    file: await uploadDiff(site.url, token ?? "", goal, text),
  };
  const report = { evidence: [{ summary: "The tests pass" }], handoff: { summary: "The client is generated." } };
  const { todo } = await agent.call("turn.finish", { goal, turn, outcome: "done", change, ...report });
  return todo.gates[0] ?? "";
}

export async function review(servers: Servers): Promise<Figure[]> {
  if (!chromiumPath) throw new Error("The part `review` needs Chromium on PATH. Install it, or name the other parts.");
  const slack = await startSlack({ rateLimits: false });
  const site = await startSite(servers, slack.env);
  const browser = await launchChromium();
  try {
    const admin = await site.admin();
    await admin.call("person.add", { id: "owner", slack_user_id: slack.userId("owner") });
    const reviews = [];
    for (const [index, diff] of DIFFS.entries()) {
      const goal = `goal-${index}`;
      const channel = slack.channelId(goal);
      await admin.call("goal.create", { id: goal, objective: "Review fast", owners: ["owner"] });
      await admin.call("channel.bind", { goal, platform: "slack", channel });
      const gate = await handIn(site, goal, diff);
      const card = await until(
        () => slack.cards(channel).find(({ raw }) => JSON.stringify(raw).includes(gate)),
        "the card",
      );
      const url = `${site.url}/goals/${goal}/gates/${gate}`;
      reviews.push({ ...diff, url, cardBytes: Buffer.byteLength(JSON.stringify(card.raw)), times: [] as number[] });
    }

    const page = await signedInPage(browser, (await admin.call("console.link", { person: "owner" })).url ?? "");
    for (let sample = -WARM_UP; sample < SAMPLES; sample++) {
      for (const { url, lines, times } of reviews) {
        await page.goto("about:blank");
        await timed(sample < 0 ? [] : times, async () => {
          await page.goto(url);
          // Asked on every frame, since Playwright's own waiting looks ever less often.
          await page.waitForFunction(
            (selector) => Reflect.get(globalThis, "document").querySelector(selector) !== null,
            `.work:has(.pinned .primary) ${lines ? ".hljs-keyword" : ".file"}`,
          );
        });
      }
    }

    const [small, ...large] = reviews;
    if (!small) return [];
    return large.flatMap(({ name, times, cardBytes }) => {
      const [slower, larger] = [median(times) / median(small.times), cardBytes / small.cardBytes];
      return [
        {
          what: `Opening a review of ${name}, against ${small.name}`,
          measured: spread(times, " ms"),
          against: spread(small.times, " ms"),
          result: `${slower.toFixed(2)}×`,
          target: `within ${PAGE_TARGET}×`,
          met: slower <= PAGE_TARGET,
        },
        {
          what: `The Slack card for ${name}, against ${small.name}`,
          measured: `${cardBytes} bytes`,
          against: `${small.cardBytes} bytes`,
          result: `${larger.toFixed(2)}×`,
          target: `within ${CARD_TARGET}×`,
          met: larger <= CARD_TARGET,
        },
      ];
    });
  } finally {
    await browser.close();
    await site.stop();
    await slack.close();
  }
}
