import type { Person } from "../../core/store/directory.ts";
import { serviceStore } from "../../core/store/store.ts";
import { ensurePerson, linkAccount, spendLinkCode } from "../accounts.ts";
import { essential, plain, present } from "../cards/card.ts";
import { wordsFor } from "../cards/words/index.ts";
import { type ChatContext, ChatRefusal, callAs, wordsOf } from "../context.ts";
import { PLATFORMS } from "../platforms.ts";
import type { ChatCommand, GoalCommandRequest } from "./command.ts";

const ROLES = ["owner", "approver", "member", "viewer"] as const;
type InvitedRole = (typeof ROLES)[number];
const INVITE = "<@person> [owner | approver | member | viewer]";
const MOST_MENTIONS = 20;

/** Makes people of those whom an owner mentions, so that nobody has to look up a user id. */
export async function peopleMentioned({ context, from, goal }: GoalCommandRequest): Promise<Person[]> {
  if (!goal.owners.includes(context.person?.id ?? "")) throw new ChatRefusal(wordsOf(context).refusal.notAllowed);
  if (from.mentions.length > MOST_MENTIONS) throw new ChatRefusal(wordsOf(context).command.tooMany(MOST_MENTIONS));
  return Promise.all(from.mentions.map((account) => ensurePerson(context.service, from.platform, account)));
}

/** What is left once the names are gone, since a name may hold any word. */
function roleIn({ rest, from }: GoalCommandRequest): InvitedRole | "unsaid" | undefined {
  const names = from.mentions.map(({ user, name }) => `@${name || user}`);
  const left = names.reduce((text, name) => text.replace(name, ""), rest).toLowerCase();
  const word = left.replace(/\b(and|as|an?)\b|[\s,，]/g, "").replace(/s$/, "");
  return word ? ROLES.find((role) => role === word || wordsFor("zh").roles[role] === word) : "unsaid";
}

/** With no role said, nobody loses one that they have. */
async function giveRole(
  context: ChatContext,
  goal: string,
  person: string,
  said: InvitedRole | "unsaid",
): Promise<InvitedRole> {
  const { owners, approvers } = (await callAs(context, "goal.get", { goal })).goal;
  if (said === "unsaid" && owners.includes(person)) return "owner";
  if (said === "unsaid" && approvers.includes(person)) return "approver";
  const role = said === "unsaid" ? "member" : said;
  const others = approvers.filter((id) => id !== person);
  await callAs(context, "goal.update", { goal, approvers: role === "approver" ? [...others, person] : others });
  await callAs(context, "member.set", { goal, person, role: role === "approver" ? "member" : role });
  return role;
}

export const PEOPLE_COMMANDS: ChatCommand[] = [
  {
    name: "invite",
    aliases: ["邀请"],
    takes: INVITE,
    goal: "words",
    summary: { en: "add someone to the goal", zh: "把某人加入目标" },
    async run(request) {
      const { context, goal } = request;
      const words = wordsOf(context);
      const role = roleIn(request);
      if (!role || request.from.mentions.length === 0) throw new ChatRefusal(words.command.usage(`invite ${INVITE}`));
      const lines = [];
      for (const { id, name } of await peopleMentioned(request)) {
        const given = await giveRole(context, goal.id, id, role);
        lines.push(words.done.invited(name ?? id, goal.id, words.roles[given]));
      }
      return { text: lines.join(" ") };
    },
  },
  {
    name: "link",
    aliases: ["关联"],
    takes: "[code]",
    summary: { en: "tie your chat accounts together", zh: "关联你在各个聊天平台的账号" },
    async run({ context, from, rest }) {
      const words = wordsOf(context).identity;
      if (rest) {
        const person = await spendLinkCode(context.service.database.sql, rest);
        const { id, name } = await serviceStore(context.service).change((tx) =>
          linkAccount(tx, person, from.platform, from.user),
        );
        return { text: words.linked(name ?? id) };
      }
      if (!context.person) throw new ChatRefusal(words.unknown);
      const { code } = await callAs(context, "person.link", {});
      return { text: code ? words.code(code) : wordsOf(context).refusal.unavailable };
    },
  },
  {
    name: "console",
    aliases: ["控制台"],
    summary: { en: "get a link that signs you in to the console", zh: "获取登录控制台的链接" },
    async run({ context }) {
      const words = wordsOf(context);
      if (!context.person) throw new ChatRefusal(words.identity.unknown);
      const { url } = await callAs(context, "console.link", {});
      if (!url) throw new ChatRefusal(words.refusal.unavailable);
      const blocks = [
        essential(plain(`${words.identity.signIn}\n${url}`)),
        { kind: "link", label: words.board.open, url } as const,
      ];
      return { text: words.identity.signIn, card: { language: context.language, blocks } };
    },
  },
  {
    name: "whoami",
    summary: { en: "who Loopgate takes you for", zh: "Loopgate 认为你是谁" },
    async run({ context, from }) {
      const { person } = context;
      const words = wordsOf(context).identity;
      const linked = PLATFORMS.filter(({ name }) => person?.accounts[name]).map(({ title }) => title);
      const who = person ? words.you(person.name ?? person.id, person.id) : words.unknown;
      return {
        text: present([who, person && words.accounts(linked.join(", ")), words.ids(from.user, from.channel)]).join(
          "\n",
        ),
      };
    },
  },
];
