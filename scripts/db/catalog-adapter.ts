import { PrismaPg } from "@prisma/adapter-pg";
import { type ColumnType, ColumnTypeEnum, type SqlQuery } from "@prisma/driver-adapter-utils";
import type pg from "pg";

/** The types that Postgres's catalog is made of, by oid. Any other is text. */
const COLUMN_TYPES: Record<number, ColumnType> = {
  16: ColumnTypeEnum.Boolean,
  18: ColumnTypeEnum.Character,
  20: ColumnTypeEnum.Int64,
  21: ColumnTypeEnum.Int32,
  23: ColumnTypeEnum.Int32,
  26: ColumnTypeEnum.Int64,
  1009: ColumnTypeEnum.TextArray,
};

/** Prisma's adapter, able to read the catalog: as it comes, it refuses the type "char". */
export function catalogAdapter(pool: pg.Pool): PrismaPg {
  async function queryRaw({ sql, args }: SqlQuery) {
    const { fields, rows } = await pool.query({ text: sql, values: args, rowMode: "array" });
    return {
      columnNames: fields.map((field) => field.name),
      columnTypes: fields.map((field) => COLUMN_TYPES[field.dataTypeID] ?? ColumnTypeEnum.Text),
      rows,
    };
  }
  const factory = new PrismaPg(pool, { schema: "public" });
  const connect = factory.connect.bind(factory);
  return Object.assign(factory, { connect: async () => Object.assign(await connect(), { queryRaw }) });
}
