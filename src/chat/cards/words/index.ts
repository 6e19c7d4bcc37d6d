import { cards as enCards } from "./en/cards.ts";
import { replies as enReplies } from "./en/replies.ts";
import { cards as zhCards } from "./zh/cards.ts";
import { replies as zhReplies } from "./zh/replies.ts";

export type Language = "en" | "zh";

const en = { ...enCards, ...enReplies };
const zh = { ...zhCards, ...zhReplies };
export type Words = typeof en;

export const wordsFor = (language: Language): Words => (language === "zh" ? zh : en);
