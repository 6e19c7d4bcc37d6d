/** A program of its own, which runs only after the runner has died. See `startWatchdog` in process-tree.ts. */
import { stopTree } from "./process-tree.ts";

const [leader, mark] = process.argv.slice(2);
if (leader && mark) await stopTree(Number(leader), mark, [["SIGKILL", 5000]]);
