import { claudeCode } from "./support/claude-code.ts";
import { withSlack } from "./support/project.ts";
import { mainJob, whenThingsGoWrong } from "./support/scenarios.ts";

const project = withSlack();
mainJob(claudeCode, project);
whenThingsGoWrong(claudeCode, project);
