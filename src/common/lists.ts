/** Like `map`, but gives back the same list when no item changed, so that an untouched tree keeps its identity. */
export function mapSame<T>(items: readonly T[], change: (item: T, index: number) => T): readonly T[] {
  let changed: T[] | undefined;
  for (let i = 0; i < items.length; i++) {
    const item = change(items[i], i);
    if (item === items[i]) continue;
    changed ??= items.slice();
    changed[i] = item;
  }
  return changed ?? items;
}

/** The items that pass the test, and the rest. */
export function partition<T>(items: readonly T[], test: (item: T) => boolean): [T[], T[]] {
  const passed: T[] = [];
  const rest: T[] = [];
  for (const item of items) (test(item) ? passed : rest).push(item);
  return [passed, rest];
}

/** `{ ...owner, [key]: value }`, or the owner itself if it already has that value. */
export const withSame = <T, Key extends keyof T>(owner: T, key: Key, value: T[Key]): T =>
  owner[key] === value ? owner : { ...owner, [key]: value };
