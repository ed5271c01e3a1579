/** Relations as plain arrays, and the expressions of generated plans with their values. It shares no code with rowless. */
import type { Random } from "./random.ts";

/** A vector `[n, 0]` is held as `n`, which is its distance from the origin. */
export type Cell = number | bigint | null;
export type Row = readonly Cell[];
export type Type = "INT" | "UBIGINT" | "VECTOR(2)";
export type TableName = "t" | "u";

export interface Field {
  readonly name: string;
  readonly type: Type;
  /** The tables whose scans gave its addresses. `stored` stands for every other value. */
  readonly origins: readonly (TableName | "stored")[];
}

/** Plan text, and what it must give. */
export interface Relation {
  readonly lines: readonly string[];
  readonly fields: readonly Field[];
  readonly rows: readonly Row[];
  /** Whether the order of its rows is promised. */
  readonly ordered: boolean;
}

export interface Predicate {
  readonly text: string;
  /** Whether it is true, and so neither false nor NULL. */
  readonly holds: (row: Row) => boolean;
}

export interface MaskFormula {
  readonly text: string;
  readonly selects: (address: bigint) => boolean;
}

export const field = (name: string, type: Type): Field => ({ name, type, origins: ["stored"] });

export const STORED_FIELDS = [field("x", "INT"), field("ref", "UBIGINT"), field("v", "VECTOR(2)")];

/** The fields of a table's rows in the model. */
export const fieldsOf = (table: TableName): Field[] => [
  ...STORED_FIELDS,
  { name: "_rowaddr", type: "UBIGINT", origins: [table] },
];

export const ADDRESS = STORED_FIELDS.length;

/** Each table has two fragments of three rows. */
export const FRAGMENTS = [0n, 1n << 32n].map((first) => [first, first + 1n, first + 2n]);
export const ADDRESSES = FRAGMENTS.flat();

export const anyInt = (random: Random): Cell => random.pick([-5, -1, 1, 2, 3, null]);

/** Some references are NULL, and some name no row. */
export const anyReference = (random: Random): Cell => random.pick([...ADDRESSES, ...ADDRESSES, 7n, null]);

export function literal(cell: Cell, type: Type): string {
  if (cell === null) return "NULL";
  return type === "VECTOR(2)" ? `[${cell}, 0]` : String(cell);
}

export const rowText = (row: Row, fields: readonly Field[]): string =>
  `(${fields.map(({ type }, at) => literal(row[at], type)).join(", ")})`;

/** A scan may also have an unlisted `_rowaddr`, so that name always has its number. */
export function label(fields: readonly Field[], at: number): string {
  const { name } = fields[at];
  const namesakes = fields.flatMap((other, position) => (other.name === name ? position : []));
  return namesakes.length > 1 || name === "_rowaddr" ? `${name}#${namesakes.indexOf(at) + 1}` : name;
}

export const positionsOf = (fields: readonly Field[], test: (field: Field) => boolean): number[] =>
  fields.flatMap((each, at) => (test(each) ? at : []));

export const isScalar = ({ type }: Field): boolean => type !== "VECTOR(2)";

export const mayAddress = (table: TableName) => (each: Field) =>
  each.type === "UBIGINT" && each.origins.every((origin) => origin === table || origin === "stored");

/** The tests are few, so that what a plan filters by is often what its target demands. */
export function testOf(random: Random, fields: readonly Field[], at: number): Predicate {
  const name = label(fields, at);
  const notNull: [string, (cell: number | bigint) => boolean] = ["IS NOT NULL", () => true];
  const [text, test] = random.pick<typeof notNull>(
    fields[at].type === "INT"
      ? [notNull, ["> 0", (cell) => cell > 0], ["> 0", (cell) => cell > 0], ["> 0", (cell) => cell > 0]]
      : [notNull, ["> 0", (cell) => cell > 0n], ["NOT IN (1, 2)", (cell) => cell !== 1n && cell !== 2n]],
  );
  return { text: `${name} ${text}`, holds: (row) => row[at] !== null && test(row[at]) };
}

/** Ascending, with nulls last. */
export function compareCells(a: Cell, b: Cell): number {
  if (a === b) return 0;
  return b === null || (a !== null && a < b) ? -1 : 1;
}
