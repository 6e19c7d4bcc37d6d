import { codex } from "./support/codex.ts";
import { withSlack } from "./support/project.ts";
import { mainJob, whenThingsGoWrong } from "./support/scenarios.ts";

const project = withSlack();
mainJob(codex, project);
whenThingsGoWrong(codex, project, ["--price", "3,0.3,15"]);
