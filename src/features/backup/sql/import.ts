import postgres from "postgres";
import { Refusal } from "../../../core/kernel/refusal.ts";
import { type Migration, readMigrations } from "../../../core/store/database/migrate.ts";
import type { Database } from "../../../core/store/database/open.ts";
import { quoteName } from "../../../core/store/database/server.ts";
import { badFile, batches, type Header, newerFile, verify } from "./format.ts";
import { listTables, type Table } from "./tables.ts";

type Tx = postgres.TransactionSql;
/** Reads the file from its start, each time that it is called. */
type Read = () => AsyncIterable<Uint8Array>;
type Counts = Record<string, number>;

/** Fills a database that has no data yet from an export, all or nothing, and counts the rows by table. */
export async function importData(database: Database, read: Read, migrations = readMigrations()): Promise<Counts> {
  const header = await verify(read());
  const unknown = header.migrations.find((name) => !migrations.some((migration) => migration.name === name));
  if (unknown) throw newerFile(`migration ${unknown.slice(0, 100)}`);

  return database.longTransaction("", async (tx) => {
    const tables = await listTables(tx, database.schema);
    await takeOver(tx, tables);
    const isCurrent = migrations.every(({ name }) => header.migrations.includes(name));
    if (!isCurrent) await requireScratchSchema(tx, database);
    const counts = await (isCurrent ? load(tx, tables, header, read) : loadOlder(tx, tables, header, read, migrations));
    await advanceSequences(tx, tables);
    await tx.unsafe(`analyze ${tables.map(({ name }) => quoteName(name)).join(", ")}`);
    return counts;
  });
}

/** Removes what a first start leaves behind, unless there is more than that. */
async function takeOver(tx: Tx, tables: Table[]): Promise<void> {
  async function requireUnused(): Promise<void> {
    const [{ used }] = await tx<[{ used: boolean }]>`
      select exists (select from goal) or exists (select from agent) or exists (select from person where id <> 'operator') as used`;
    if (!used) return;
    throw new Refusal(
      "already_exists",
      "This service already has goals, agents or people, and an import never merges or overwrites. Start one on an empty database, and import there.",
    );
  }
  // First without the lock, so that an import aimed at a busy service does not stop it.
  await requireUnused();
  await tx.unsafe(`lock table ${tables.map(({ name }) => quoteName(name)).join(", ")} in exclusive mode`);
  await requireUnused();
  for (const { name } of tables.toReversed()) await tx.unsafe(`delete from ${quoteName(name)}`);
}

async function load(tx: Tx, tables: Table[], header: Header, read: Read): Promise<Counts> {
  const inserts = new Map(
    Object.entries(header.tables).map(([name, columns]) => [name, insertRows(tables, name, columns)]),
  );
  const counts: Counts = {};
  for await (const { table, lines } of batches(read())) {
    await tx.unsafe(inserts.get(table) ?? "", [`[${lines.join(",")}]`]).catch((error: unknown) => {
      const isData = error instanceof postgres.PostgresError && /^(22|23|54)/.test(error.code);
      throw isData ? badFile(`A row of ${table} does not fit: ${error.message}.`) : error;
    });
    counts[table] = (counts[table] ?? 0) + lines.length;
  }
  return counts;
}

/** Only names that the catalog also has reach the statement. */
function insertRows(tables: Table[], table: string, names: string[]): string {
  const columns = names.map((name) => {
    const column = tables.find((known) => known.name === table)?.columns.find((known) => known.name === name);
    if (!column)
      throw badFile(`The file has a column that its own version does not: ${`${table}.${name}`.slice(0, 130)}.`);
    return column;
  });
  const values = columns.map(({ name, json }) => (json ? `line -> 'row' -> '${name}'` : `fields.${quoteName(name)}`));
  return `
    insert into ${quoteName(table)} (${names.map(quoteName).join(", ")}) overriding system value
    select ${values.join(", ")}
    from jsonb_array_elements($1::text::jsonb) line, jsonb_populate_record(null::${quoteName(table)}, line -> 'row') fields`;
}

async function requireScratchSchema(tx: Tx, { grantCreate }: Database): Promise<void> {
  const [permitted] = await tx`select where has_database_privilege(current_database(), 'create')`;
  if (permitted) return;
  throw new Refusal(
    "forbidden",
    `This export is from an older version, and is upgraded in a scratch schema, which the role at DATABASE_URL may not make. Have the database's owner run: ${grantCreate}`,
  );
}

/** Rebuilds the file's own version in a scratch schema and migrates that, just as a database of its age would be. */
async function loadOlder(
  tx: Tx,
  tables: Table[],
  header: Header,
  read: Read,
  migrations: Migration[],
): Promise<Counts> {
  const isInFile = ({ name }: Migration) => header.migrations.includes(name);
  const [{ home }] = await tx<[{ home: string }]>`select quote_ident(current_schema()) as home`;
  await tx.unsafe("create schema loopgate_import; set local search_path = loopgate_import");
  for (const { script } of migrations.filter(isInFile)) await tx.unsafe(script);
  const counts = await load(tx, await listTables(tx, "loopgate_import"), header, read);
  for (const { script } of migrations.filter((migration) => !isInFile(migration))) await tx.unsafe(script);
  for (const { name, columns } of tables) {
    const list = columns.map((column) => quoteName(column.name)).join(", ");
    await tx.unsafe(
      `insert into ${home}.${quoteName(name)} (${list}) overriding system value select ${list} from ${quoteName(name)}`,
    );
  }
  await tx.unsafe(`set local search_path = ${home}; drop schema loopgate_import cascade`);
  return counts;
}

async function advanceSequences(tx: Tx, tables: Table[]): Promise<void> {
  for (const table of tables) {
    for (const { name, sequence } of table.columns) {
      if (sequence)
        await tx.unsafe(`select setval($1::text::regclass, max(${quoteName(name)})) from ${quoteName(table.name)}`, [
          sequence,
        ]);
    }
  }
}
