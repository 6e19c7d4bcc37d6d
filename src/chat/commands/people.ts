import type { Person } from "../../core/store/directory.ts";
import { essential, plain, present } from "../cards/card.ts";
import { wordsFor } from "../cards/words/index.ts";
import { serviceStore } from "../delivery/projector.ts";
import { ensurePerson, linkAccount, spendLinkCode } from "../identity.ts";
import { ABOUT, PLATFORM_NAMES } from "../platforms.ts";
import { ACCOUNT } from "../sql/people.ts";
import { callAs, Objection, type Visit, wordsOf } from "../visit.ts";
import type { AskedOfGoal, ChatCommand } from "./command.ts";

const ROLES = ["owner", "approver", "member", "viewer"] as const;
type Role = (typeof ROLES)[number];
const INVITE = "<@person> [owner | approver | member | viewer]";
const MOST_MENTIONS = 20;

/** Makes people of those whom an owner mentions, so that nobody has to look up a user id. */
export async function peopleMentioned({ visit, from, goal }: AskedOfGoal): Promise<Person[]> {
  if (!goal.owners.includes(visit.person?.id ?? "")) throw new Objection(wordsOf(visit).refusal.notAllowed);
  if (from.mentions.length > MOST_MENTIONS) throw new Objection(wordsOf(visit).command.tooMany(MOST_MENTIONS));
  return Promise.all(from.mentions.map((account) => ensurePerson(visit.service.database.sql, from.platform, account)));
}

/** What is left once the names are gone, since a name may hold any word. */
function roleIn({ rest, from }: AskedOfGoal): Role | "unsaid" | undefined {
  const names = from.mentions.map(({ user, name }) => `@${name || user}`);
  const left = names.reduce((text, name) => text.replace(name, ""), rest).toLowerCase();
  const word = left.replace(/\b(and|as|an?)\b|[\s,，]/g, "").replace(/s$/, "");
  return word ? ROLES.find((role) => role === word || wordsFor("zh").roles[role] === word) : "unsaid";
}

/** With no role said, nobody loses one that they have. */
async function seat(visit: Visit, goal: string, person: string, said: Role | "unsaid"): Promise<Role> {
  const { owners, approvers } = (await callAs(visit, "goal.get", { goal })).goal;
  if (said === "unsaid" && owners.includes(person)) return "owner";
  if (said === "unsaid" && approvers.includes(person)) return "approver";
  const role = said === "unsaid" ? "member" : said;
  const others = approvers.filter((id) => id !== person);
  await callAs(visit, "goal.update", { goal, approvers: role === "approver" ? [...others, person] : others });
  await callAs(visit, "member.set", { goal, person, role: role === "approver" ? "member" : role });
  return role;
}

export const PEOPLE_COMMANDS: ChatCommand[] = [
  {
    name: "invite",
    aliases: ["邀请"],
    takes: INVITE,
    goal: "words",
    summary: { en: "add someone to the goal", zh: "把某人加入目标" },
    async run(asked) {
      const { visit, goal } = asked;
      const words = wordsOf(visit);
      const role = roleIn(asked);
      if (!role || asked.from.mentions.length === 0) throw new Objection(words.command.usage(`invite ${INVITE}`));
      const lines = [];
      for (const { id, name } of await peopleMentioned(asked)) {
        const given = await seat(visit, goal.id, id, role);
        lines.push(words.done.invited(name ?? id, goal.id, words.roles[given]));
      }
      return { text: lines.join(" ") };
    },
  },
  {
    name: "link",
    aliases: ["关联"],
    takes: "[code]",
    summary: { en: "tie your Slack and Lark accounts together", zh: "关联你的 Slack 和飞书账号" },
    async run({ visit, from, rest }) {
      const words = wordsOf(visit).identity;
      if (rest) {
        const person = await spendLinkCode(visit.service.database.sql, rest);
        const { id, name } = await serviceStore(visit.service).change((tx) =>
          linkAccount(tx, person, from.platform, from.user),
        );
        return { text: words.linked(name ?? id) };
      }
      if (!visit.person) throw new Objection(words.unknown);
      const { code } = await callAs(visit, "person.link", {});
      return { text: code ? words.code(code) : wordsOf(visit).refusal.unavailable };
    },
  },
  {
    name: "console",
    aliases: ["控制台"],
    summary: { en: "get a link that signs you in to the console", zh: "获取登录控制台的链接" },
    async run({ visit }) {
      const words = wordsOf(visit);
      if (!visit.person) throw new Objection(words.identity.unknown);
      const { url } = await callAs(visit, "console.link", {});
      if (!url) throw new Objection(words.refusal.unavailable);
      const blocks = [
        essential(plain(`${words.identity.signIn}\n${url}`)),
        { kind: "link", label: words.board.open, url } as const,
      ];
      return { text: words.identity.signIn, card: { language: visit.language, blocks } };
    },
  },
  {
    name: "whoami",
    summary: { en: "who Loopgate takes you for", zh: "Loopgate 认为你是谁" },
    async run({ visit, from }) {
      const { person } = visit;
      const words = wordsOf(visit).identity;
      const linked = PLATFORM_NAMES.filter((name) => person?.[ACCOUNT[name]]).map((name) => ABOUT[name].title);
      const who = person ? words.you(person.name ?? person.id, person.id) : words.unknown;
      return {
        text: present([who, person && words.accounts(linked.join(", ")), words.ids(from.user, from.channel)]).join(
          "\n",
        ),
      };
    },
  },
];
