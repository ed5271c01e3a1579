/** The ways to hide rows. Each hides the same ones: those that ada does not own, whose ids start at `FIRST_HIDDEN_ID`. */
import { type QueryOptions, type Rowless, RowMask } from "../../../src/index.ts";

export const FIRST_HIDDEN_ID = 1000;
export const IS_HIDDEN = `(id >= ${FIRST_HIDDEN_ID} OR owner <> 'ada')`;

export interface Hiding {
  readonly name: string;
  readonly mechanism: "restriction" | "mask" | "policy";
  /** The options of one call, for the tables as they now are. */
  options(db: Rowless): Promise<QueryOptions>;
}

const restriction = (name: string, predicateOn: (table: string) => string): Hiding => ({
  name,
  mechanism: "restriction",
  options: async () => ({ restrict: { t: predicateOn("t"), u: predicateOn("u") }, params: { me: "ada" } }),
});

const mask = (name: string, maskOn: (db: Rowless, table: string) => Promise<RowMask>): Hiding => ({
  name,
  mechanism: "mask",
  options: async (db) => ({ masks: { t: await maskOn(db, "t"), u: await maskOn(db, "u") } }),
});

export async function addresses(db: Rowless, table: string, where: string): Promise<bigint[]> {
  return Array.from((await db.query(`SELECT _rowaddr FROM ${table} WHERE ${where}`)).getChildAt(0) ?? []);
}

export const HIDINGS: readonly Hiding[] = [
  restriction("a restriction by owner", () => "owner = :me"),
  mask("a bound allow mask", (db, table) => db.mask(`SELECT _rowaddr FROM ${table} WHERE NOT ${IS_HIDDEN}`)),
  restriction("a restriction by grants", () => "id IN (SELECT doc FROM grants WHERE who = :me)"),
  { name: "a policy", mechanism: "policy", options: async () => ({ params: { me: "ada" } }) },
  restriction("a restriction by a deny list", () => "id NOT IN (SELECT doc FROM denied)"),
  mask("a plain block mask", async (db, table) => RowMask.block(await addresses(db, table, IS_HIDDEN))),
  restriction(
    "a correlated restriction",
    (table) => `EXISTS (SELECT 1 FROM grants WHERE doc = ${table}.id AND who = :me)`,
  ),
  mask("a bound block mask", async (db, table) =>
    (await db.mask(`SELECT _rowaddr FROM ${table} WHERE ${IS_HIDDEN}`)).not(),
  ),
  mask("a plain allow mask", async (db, table) => RowMask.allow(await addresses(db, table, `NOT ${IS_HIDDEN}`))),
];
