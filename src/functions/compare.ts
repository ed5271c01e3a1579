/** The order of each type's values. */
import { containsType, type DataType, isMap, type Value } from "../expr/types.ts";

export type Comparator = (a: Value, b: Value) => number;

export const isComparable = (type: DataType): boolean =>
  !containsType(type, (part) => part.kind === "opaque" || isMap(part));

const comparePlain: Comparator = (a, b) => ((a as number) < (b as number) ? -1 : a === b ? 0 : 1);

const compareFloating: Comparator = (a, b) =>
  Number.isNaN(a) || Number.isNaN(b) ? Number(Number.isNaN(a)) - Number(Number.isNaN(b)) : comparePlain(a, b);

/** In UTF-16 a surrogate is below U+E000, though the character that it is half of is above U+FFFF. */
const utf8Rank = (unit: number): number => (unit >= 0xd800 && unit < 0xe000 ? unit + 0x10000 : unit);

function compareStrings(a: string, b: string): number {
  if (a === b) return 0;
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return utf8Rank(a.charCodeAt(i)) - utf8Rank(b.charCodeAt(i));
  }
  return a.length - b.length;
}

/** Inside an array or a struct, NULL equals itself and is the least. */
function compareLists(comparatorAt: (index: number) => Comparator): Comparator {
  return (left, right) => {
    const a = left as ArrayLike<Value>;
    const b = right as ArrayLike<Value>;
    const shared = Math.min(a.length, b.length);
    for (let i = 0; i < shared; i++) {
      const hasNull = a[i] === null || b[i] === null;
      const order = hasNull ? Number(b[i] === null) - Number(a[i] === null) : comparatorAt(i)(a[i], b[i]);
      if (order !== 0) return order;
    }
    return a.length - b.length;
  };
}

/** For values that are not null. Strings are in UTF-8 order, NaN is the greatest and equals itself, and -0 is 0. */
export function comparator(type: DataType): Comparator {
  switch (type.kind) {
    case "float":
    case "double":
      return compareFloating;
    case "string":
      return compareStrings as Comparator;
    case "binary":
    case "vector":
      return compareLists(() => compareFloating);
    case "array": {
      const element = comparator(type.element);
      return compareLists(() => element);
    }
    case "struct": {
      const fields = type.fields.map((field) => comparator(field.type));
      return compareLists((i) => fields[i]);
    }
    default:
      return comparePlain;
  }
}

/** Whether a value equals one of `values`. None is null. A `Set` agrees with SQL on NaN and on -0. */
export function memberTest(values: readonly Value[], type: DataType): (value: Value) => boolean {
  if (typeof values[0] === "object") {
    const compare = comparator(type);
    return (value) => values.some((member) => compare(value, member) === 0);
  }
  const members = new Set(values);
  return (value) => members.has(value);
}
