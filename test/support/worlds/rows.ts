/** The rows of the worlds, as SQL. No operation of a probe fails on a visible row, and each fails on a poisoned one. */
import type { Random } from "../../../src/fuzz/generator/random.ts";
import { KINDS, type Kind, LITERALS, nullOf, TYPES } from "../../../src/fuzz/generator/sql.ts";

/** Only hidden rows hold this text. */
export const SECRET = "SECRET";

export const COLUMNS = `id BIGINT, owner STRING, ${KINDS.map((kind) => `a_${kind} ${TYPES[kind]}`).join(", ")}, v VECTOR(3), w ARRAY<FLOAT>`;

const VECTORS = ["[1, 2, 3]", "[7, -1, 2]", "[-4, 5, 1]", "[2, 9, -6]", "[3, 1, 11]"];

const HARMLESS: Readonly<Record<Kind, readonly string[]>> = {
  ...LITERALS,
  small: ["1", "1", "2", "3", "5", "(-1)", "(-3)"],
  wide: ["0", "1", "(-1)", "4294967296", "4294967297"],
  string: ["'12'", "'-3'", "'0'"],
};

const POISON: Readonly<Record<Kind, readonly string[]>> = {
  ...LITERALS,
  small: ["0", "0", "0", "2147483647", "1"],
  wide: ["9223372036854775807", "CAST('-9223372036854775808' AS BIGINT)"],
  decimal: ["9999999999999999.99"],
  string: [`'${SECRET}'`, `'a ${SECRET}'`],
};

export function harmlessRow(random: Random, id: number, owner: string): string {
  const cells = KINDS.map((kind) => (random.chance(0.15) ? nullOf(kind) : random.pick(HARMLESS[kind])));
  return `(${id}, '${owner}', ${cells.join(", ")}, ${random.pick(VECTORS)}, ${random.pick(VECTORS)})`;
}

/** Its `v` is as near to a query as any visible row's, or has no cosine. Its `w` has the wrong length. */
export function poisonedRow(random: Random, id: number, owner: string): string {
  const cells = KINDS.map((kind) => random.pick(POISON[kind]));
  return `(${id}, '${owner}', ${cells.join(", ")}, ${random.pick(["[1, 2, 3]", "[0, 0, 0]"])}, ${random.pick(["[1, 2]", "[1, 2, 3, 4]"])})`;
}
