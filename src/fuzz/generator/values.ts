/** The values on which rewrites go wrong: each type's edges, and the neighbours of a constant. */
import { type Literal, literal } from "../../expr/expr.ts";
import {
  type DataType,
  DOUBLE,
  entryTypesOf,
  INT,
  isMap,
  isNumeric,
  STRING,
  sameType,
  type Value,
} from "../../expr/types.ts";
import { conversion } from "../../functions/cast.ts";
import type { Random } from "./random.ts";

const words = (text: string): string[] => text.split(" ");

const NUMBERS = words("0 0 1 1 2 3 -1 -2 5 10");
const FRACTIONS = words("0.5 1.5 -1.5 2.5 0.1 0.01 -0.25 2.49");
const FLOATS = [...FRACTIONS, ...words("NaN NaN Infinity -Infinity -0.0 1e-30 3e38 16777217")];
const DAYS = words(
  "1969-12-31 1970-01-01 2000-02-29 2023-01-01 2023-12-31 2024-01-31 2024-02-29 2024-03-31 2024-12-30",
);

/** U+FF5E is below the emoji in UTF-8 and above it in UTF-16. The upper case of ß is two letters. */
const ODD_STRINGS = [
  " a",
  "a ",
  " ",
  "a\nb",
  ...words("aB abc ba aa % _ a%b a_ a.b 1 01 10 9 -3 1.5 true é ß İ ～ 😀"),
];

const edgesOfBits = (bits: bigint): string[] =>
  [2n ** bits - 1n, -(2n ** bits), 2n ** (bits - 1n), 2n ** bits - 2n].map(String);

/** Usual values and odd ones, as the text that casts to them. */
function textsOf(type: DataType): readonly [usual: readonly string[], odd: readonly string[]] {
  switch (type.kind) {
    case "boolean":
      return [words("true false"), words("true false")];
    case "tinyint":
      return [NUMBERS, edgesOfBits(7n)];
    case "smallint":
      return [NUMBERS, [...edgesOfBits(15n), "128"]];
    case "int":
      return [NUMBERS, [...edgesOfBits(31n), ...words("-7 100 128 32768 16777217")]];
    case "bigint":
      return [NUMBERS, [...edgesOfBits(63n), ...words("2147483648 4294967297 9007199254740992 9007199254740993")]];
    case "ubigint":
      return [words("0 1 2 3 4294967296 4294967297"), words("7 4294967298 18446744073709551615")];
    case "float":
      return [NUMBERS, FLOATS];
    case "double":
      return [NUMBERS, [...FLOATS, ...words("1e308 -1e308 1e16 5e-324")]];
    case "decimal": {
      const most = `${"9".repeat(type.precision - type.scale) || 0}.${"9".repeat(type.scale) || 0}`;
      return [NUMBERS, [...FRACTIONS, most, `-${most}`]];
    }
    case "date":
      return [DAYS, [...DAYS, "0001-01-01", "9999-12-31"]];
    case "timestamp":
      return [DAYS, DAYS.flatMap((day) => [`${day} 12:30:45`, `${day} 23:59:59.999999`])];
    default:
      return [["", "a", "a", "b", "A", "ab"], ODD_STRINGS];
  }
}

/** A constant as a value of another type, if it has one there. */
export function convertedTo(type: DataType, constant: Literal): Value | undefined {
  if (constant.value === null || sameType(constant.type, type)) return constant.value;
  const isDated = ({ kind }: DataType): boolean => kind === "date" || kind === "timestamp";
  const isAkin = [isNumeric, isDated].some((test) => test(type) && test(constant.type));
  const isParsed = constant.type.kind === "string" && (isNumeric(type) || isDated(type));
  return isAkin || isParsed ? conversion(constant.type, type)(constant.value) : undefined;
}

/** Never NULL, unless no literal has the type. `oddness` is the share of edge cases. */
export function anyValue(random: Random, type: DataType, oddness: number): Value {
  const part = (of: DataType): Value => (random.chance(0.2) ? null : anyValue(random, of, oddness));
  switch (type.kind) {
    case "null":
    case "opaque":
      return null;
    case "array": {
      if (!isMap(type)) return random.some(0, 3, () => part(type.element));
      // A map has no NULL entry, and its keys are neither NULL nor repeated.
      return random.some(0, 1, () => entryTypesOf(type).map((each) => part(each))).filter(([key]) => key !== null);
    }
    case "struct":
      return type.fields.map((field) => part(field.type));
    case "vector":
      return (type.element === "float" ? Float32Array : Float64Array).from(
        random.some(type.dimension, type.dimension, () => random.pick([0, 0, 1, 2, -1, 5])),
      );
    default: {
      const text = random.pick(textsOf(type)[random.chance(oddness) ? 1 : 0]);
      return type.kind === "string" ? text : (conversion(STRING, type)(text) ?? null);
    }
  }
}

function nearText(random: Random, text: string): string {
  const filled = text.replace(/[%_]/g, (wildcard) => random.pick(wildcard === "%" ? ["", "x", "xy"] : ["x"]));
  const shorter = [...filled].slice(0, -1).join("");
  return random.pick([filled, filled, `${filled}a`, `a${filled}`, `${filled} `, text.toUpperCase(), shorter]);
}

/** The constant in this type, or a value just beside it. */
export function valueNear(random: Random, type: DataType, constant: Literal): Value | undefined {
  const value = convertedTo(type, constant);
  if (value === undefined || value === null || random.chance(0.5)) return value;
  if (typeof value === "string") return nearText(random, value);
  const step = random.pick([-1, 1]);
  if (type.kind === "date") return Number(value) + step * random.pick([1, 1, 31]);
  if (type.kind === "timestamp") return (value as bigint) + BigInt(step * random.pick([1, 3_600_000_000]));
  if (typeof value === "number") return convertedTo(type, literal(value + step * random.pick([1, 0.5, 0.001]), DOUBLE));
  if (typeof value !== "bigint") return value;
  // The step may leave the type's range, which a conversion from a wider type detects.
  const wide: DataType = { kind: "decimal", precision: 38, scale: type.kind === "decimal" ? type.scale : 0 };
  return conversion(wide, type)(value + BigInt(step));
}

/** A number as it is written in a rule's source. */
export const numberLiteral = (number: number): Literal =>
  literal(number, number === (number | 0) && !Object.is(number, -0) ? INT : DOUBLE);
