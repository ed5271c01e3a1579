/** A statement with its tables and rows, and the script that holds them all. */
import type { Row } from "../columnar/values.ts";
import { literal } from "../expr/expr.ts";
import { printName } from "../expr/print-names.ts";
import { type DataType, unconstrained, type Value } from "../expr/types.ts";
import { plainForm, printValue } from "../plan/print/literal.ts";
import type { TableDefinition } from "../plan/tables.ts";
import type { Random } from "./generator/random.ts";

/** A statement with no data yet. */
export interface Draft {
  readonly declarations: readonly string[];
  readonly statement: string;
}

export interface Insert {
  readonly table: string;
  /** The text of each value. */
  readonly rows: readonly (readonly string[])[];
  /** Whether it follows the script's indexes, which then do not cover its rows. */
  readonly isLate: boolean;
}

export interface Case extends Draft {
  readonly inserts: readonly Insert[];
  /** The only rules to run, if not all. */
  readonly only?: readonly string[] | undefined;
}

/** Each value of an `INSERT` is converted to its column's type, so most need no cast or suffix. */
const cellText = (value: Value, type: DataType): string =>
  plainForm(literal(value, type))?.text ?? printValue(value, type);

/** Each insert makes a fragment. Most tables get two, whose first rows are those that generated masks list. */
export function insertsOf(random: Random, data: ReadonlyMap<TableDefinition, readonly Row[]>): Insert[] {
  return [...data].flatMap(([{ name, fields }, values]) => {
    const rows = values.map((row) => row.map((value, at) => cellText(value, unconstrained(fields[at].type))));
    const cut = random.chance(0.5) ? 3 : rows.length;
    return [rows.slice(0, cut), rows.slice(cut)].map((part, at) => ({
      table: printName(name),
      rows: part,
      isLate: at > 0,
    }));
  });
}

export function scriptOf({ declarations, inserts, statement }: Omit<Case, "only">): string {
  const texts = (isLate: boolean): string[] =>
    inserts
      .filter((insert) => insert.isLate === isLate && insert.rows.length > 0)
      .map(({ table, rows }) => `INSERT INTO ${table} VALUES ${rows.map((row) => `(${row.join(", ")})`).join(", ")}`);
  const isIndex = (text: string): boolean => text.startsWith("CREATE INDEX");
  const [indexes, others] = [declarations.filter(isIndex), declarations.filter((text) => !isIndex(text))];
  return [...others, ...texts(false), ...indexes, ...texts(true), statement].map((text) => `${text};\n`).join("");
}
