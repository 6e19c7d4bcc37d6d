import { en, type Words } from "./en.ts";
import { zh } from "./zh.ts";

export type Language = "en" | "zh";
export type { Words };

export const wordsFor = (language: Language): Words => (language === "zh" ? zh : en);
