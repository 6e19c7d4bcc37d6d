import type { InputOf } from "../../server/registry.ts";
import { line } from "../../shared/text.ts";
import { callAs, Objection, wordsOf } from "../visit.ts";
import type { AskedOfGoal, ChatCommand } from "./command.ts";
import { firstWord, languageOf } from "./parse.ts";
import { peopleMentioned } from "./people.ts";

type Patch = Omit<InputOf<"goal.update">, "goal">;
type Reader = (value: string, asked: AskedOfGoal) => Patch | undefined | Promise<Patch | undefined>;

const USAGE = "set language zh | zone Asia/Shanghai | quiet 22:00-08:00 | digest 09:00 | escalate @person";
const HOURS = /^(\d{1,2})(:\d\d)? ?(?:[-–—~]|to|到) ?(\d{1,2})(:\d\d)?$/i;
const isOff = (value: string) => /^(off|none|关闭)$/i.test(value);

const SETTINGS: Record<string, Reader> = {
  language(value) {
    if (/^en(glish)?$/i.test(value)) return { language: "en" };
    return /^(zh|chinese)/i.test(value) || languageOf(value) === "zh" ? { language: "zh" } : undefined;
  },
  zone: (value) => ({ time_zone: value.replaceAll(" ", "_") }),
  quiet(value) {
    if (isOff(value)) return { quiet_hours: null };
    const [, from, fromMinute = ":00", to, toMinute = ":00"] = HOURS.exec(value) ?? [];
    return from ? { quiet_hours: { from: from + fromMinute, to: `${to}${toMinute}` } } : undefined;
  },
  digest(value) {
    const [, hour, minute] = /^(\d{1,2}):(\d\d)$/.exec(value) ?? [];
    return { digest: isOff(value) ? null : hour ? `${Number(minute)} ${Number(hour)} * * *` : value };
  },
  async escalate(value, asked) {
    const people = isOff(value) ? [] : await peopleMentioned(asked);
    return isOff(value) || people.length > 0 ? { escalate_to: people.map(({ id }) => id) } : undefined;
  },
};

export const setCommand: ChatCommand = {
  name: "set",
  aliases: ["设置"],
  takes: "<language | zone | quiet | digest | escalate> <value>",
  goal: "words",
  summary: { en: "change a setting", zh: "修改设置" },
  async run(asked) {
    const { visit, goal } = asked;
    const [setting, typed] = firstWord(asked.rest);
    const value = typed.normalize("NFKC");
    const patch = value && Object.hasOwn(SETTINGS, setting) && (await SETTINGS[setting]?.(value, asked));
    if (!patch) throw new Objection(wordsOf(visit).command.usage(USAGE));
    visit.language = (await callAs(visit, "goal.update", { goal: goal.id, ...patch })).goal.language;
    return { text: wordsOf(visit).done.set(goal.id, setting, line(value)) };
  },
};
