import { chatOf } from "../../chat/chat.ts";
import type { Module } from "../../core/runtime/feature.ts";
import type { Job } from "../../core/runtime/queue/job.ts";
import type { Service } from "../../core/runtime/service.ts";
import { followTodos } from "../explore/edit.ts";
import { exploreBrief, explorePacket } from "../explore/show.ts";
import { tellNewMonitors } from "../github/reports.ts";
import { githubRoute } from "../github/route.ts";
import { deleteOldRows, hasOldRows } from "../github/sql.ts";
import { lessonCommand } from "../lessons/command.ts";
import { lessonsBrief, lessonsPacket, proposeLessons } from "../lessons/memory.ts";
import { laneCommand } from "./chat/lane.ts";
import { laneBrief } from "./run/brief.ts";
import { guards } from "./run/guards.ts";
import { runReactions } from "./run/reactions.ts";
import { scheduleJob } from "./schedule.ts";

function githubRetention({ database: { sql } }: Service): Job {
  return {
    name: "github-retention",
    concurrency: 1,
    due: async () => ((await hasOldRows(sql)) ? ["all"] : []),
    run: () => deleteOldRows(sql),
  };
}

/** Lanes, with the three small parts that go with them: GitHub, Explore and Reward Memory. */
export function lanesModule(service: Service): Module {
  chatOf(service).commands.push(laneCommand, lessonCommand);
  return {
    reactions: [...guards, ...runReactions, tellNewMonitors, followTodos, proposeLessons],
    jobs: [scheduleJob(service), ...(service.settings.githubWebhookSecret ? [githubRetention(service)] : [])],
    routes: (app) => githubRoute(app, service),
    async addToBrief(sql, state, hold) {
      const parts = await Promise.all([laneBrief(sql, hold), exploreBrief(sql, state), lessonsBrief(sql, state, hold)]);
      const instructions = parts.flatMap((part) => part.instructions ?? []).join("\n\n") || undefined;
      return { ...parts[0], ...parts[1], ...parts[2], instructions };
    },
    async addToPacket(sql, state) {
      const [explore, lessons] = await Promise.all([explorePacket(sql, state), lessonsPacket(sql, state)]);
      const markdown = [explore.markdown, lessons.markdown].filter(Boolean).join("\n");
      return { fields: { ...explore.fields, ...lessons.fields }, markdown };
    },
  };
}
