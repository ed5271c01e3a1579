import { nameKey } from "../expr/types.ts";

/** A reader of JSON keeps one of two equal keys, so a repeated `id` becomes `id_2`, or the next name that is free. */
export function distinctNames(names: readonly string[]): string[] {
  const taken = new Set(names.map(nameKey));
  const lastNumbers = new Map<string, number>();
  return names.map((name) => {
    let number = (lastNumbers.get(name) ?? 0) + 1;
    while (number > 1 && taken.has(nameKey(`${name}_${number}`))) number++;
    lastNumbers.set(name, number);
    if (number === 1) return name;
    taken.add(nameKey(`${name}_${number}`));
    return `${name}_${number}`;
  });
}
