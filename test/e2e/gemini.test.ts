import { gemini } from "./support/gemini.ts";
import { withSlack } from "./support/project.ts";
import { mainJob } from "./support/scenarios.ts";

mainJob(gemini, withSlack());
