/** Deep equality of plain objects, arrays and typed arrays. */
export function isSameData(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  const keys = Object.keys(a);
  return (
    a.constructor === b.constructor &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => key in b && isSameData(Reflect.get(a, key), Reflect.get(b, key)))
  );
}
