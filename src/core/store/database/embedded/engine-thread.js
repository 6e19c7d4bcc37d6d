/**
 * The thread that runs PGlite; `engine.ts` is its other half. Node loads a thread's file by itself, so this one and
 * its import are JavaScript, typed in comments, and run alike from `src` and from `dist`.
 */
import { parentPort, workerData } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";
import { recordChanges } from "./undo-log.js";

/** @import { FromThread, ToThread } from "./engine.ts" */
/** @import { NodeFileSystem } from "./undo-log.js" */

const folder = /** @type {string | undefined} */ (workerData);

const SETTINGS = [
  // Postgres's own 128 MB would repeat the system's file cache, and make a checkpoint, which holds every call, longer.
  "shared_buffers=16MB",
  // ANALYZE holds every call too. This has it sample 1,500 rows of a table, and not 30,000, which takes over a second.
  "default_statistics_target=5",
  "timezone=UTC",
  "log_line_prefix=",
  "log_min_error_statement=panic",
];

/** The status with which PGlite unwinds after an ordinary SQL error. */
const SQL_ERROR = 100;

/** @param {FromThread} message */
const send = (message) => parentPort?.postMessage(message);

/** What Postgres has said on its way down. @type {string[]} */
const complaints = [];

/** @param {string} line */
function hear(line) {
  const complaint = /^(?:FATAL|PANIC): +(.*)/.exec(line)?.[1];
  if (complaint) complaints.push(complaint);
  return false;
}

/** Recovery writes before it knows whether it can finish. @type {ReturnType<typeof recordChanges> | undefined} */
let changesOfStart;

/**
 * Ends this thread, and not the process. A start that fails leaves the folder as it was.
 * @param {unknown} error
 * @returns {never}
 */
function giveUp(error) {
  changesOfStart?.undo();
  const { message = "no reason was given" } = /** @type {{ message?: string }} */ (error);
  send({ failed: complaints[0] ?? message });
  process.exit(1);
}

/**
 * Runs before Postgres does.
 * @param {{ NODEFS: NodeFileSystem, _PostgresMainLoopOnce: () => void }} engine
 */
function watch(engine) {
  changesOfStart = recordChanges(engine.NODEFS);
  // PGlite ignores whatever its main loop throws and enters it again, which after an abort never ends.
  const mainLoop = engine._PostgresMainLoopOnce;
  engine._PostgresMainLoopOnce = () => {
    try {
      mainLoop();
    } catch (error) {
      if (/** @type {{ status?: number }} */ (error).status !== SQL_ERROR) giveUp(error);
      throw error;
    }
  };
}

/** The small tables without which no service starts. Damage to one of them counts as a folder that will not open. */
const FIRST_READ = ["pg_attribute", "pg_index", "_prisma_migrations", "person", "goal"];

async function open() {
  const pglite = await PGlite.create(folder, {
    onStderr: hear,
    startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ["-c", setting])],
    extensions: {
      watch: {
        name: "watch",
        /** @param {{ preRun: unknown[] }} options */
        setup: async (_pglite, options) => ({ emscriptenOpts: { ...options, preRun: [...options.preRun, watch] } }),
      },
    },
  });
  for (const table of FIRST_READ) {
    const { rows } = await pglite.query("select from pg_class where relname = $1", [table]);
    if (rows.length > 0) await pglite.query(`select count(t.*) from ${table} t`);
  }
  changesOfStart?.keep();
  return pglite;
}

const pglite = await open().catch(giveUp);

/** @param {ToThread} request */
async function answer(request) {
  if (request === "close") {
    await pglite.close();
    process.exit(0);
  }
  /** @type {Uint8Array[]} */
  const chunks = [];
  await pglite.execProtocolRawStream(request, { syncToFs: false, onRawData: (bytes) => chunks.push(bytes.slice()) });
  send({ replies: new Uint8Array(Buffer.concat(chunks)) });
}

parentPort?.on("message", (/** @type {ToThread} */ request) => void answer(request).catch(giveUp));
send({ replies: new Uint8Array() });
