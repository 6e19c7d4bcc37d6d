import { language } from "../data/preferences.ts";
import { ZH_ACTIONS } from "./zh-actions.ts";
import { ZH_GOAL } from "./zh-goal.ts";
import { ZH_LANES } from "./zh-lanes.ts";
import { ZH_NAMES } from "./zh-names.ts";
import { ZH_PAGES } from "./zh-pages.ts";

const ZH = { ...ZH_PAGES, ...ZH_GOAL, ...ZH_ACTIONS, ...ZH_NAMES, ...ZH_LANES };

/** English is written in place and is the key, so a phrase that has no Chinese does not compile. */
export type Phrase = keyof typeof ZH;

export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  const text = language.get() === "zh" ? ZH[phrase] : phrase;
  return text.replace(/\{(\w+)\}/g, (_, name: string) => values[name]?.toLocaleString(locale()) ?? "");
}

/** For a set that may grow: a name that this page does not know is shown as it is. */
export function named(names: Readonly<Record<string, Phrase>>, name: string): string {
  return Object.hasOwn(names, name) ? t(names[name] as Phrase) : name;
}

export function locale(): string {
  if (language.get() === "zh") return "zh-CN";
  return /^en(-[A-Z]{2})?$/.test(navigator.language) ? navigator.language : "en";
}
