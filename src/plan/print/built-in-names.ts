/** Where a script's own function shadows a built-in one, plan text calls the built-in as `builtin.name(…)`. */
import { nameKey } from "../../expr/types.ts";

let shadowed: ReadonlySet<string> = new Set();

/** Runs a synchronous printer for a script that declares these functions. */
export function withUserFunctions(names: readonly string[], print: () => string): string {
  const outer = shadowed;
  shadowed = new Set(names.map(nameKey));
  try {
    return print();
  } finally {
    shadowed = outer;
  }
}

export const printBuiltInName = (name: string): string => (shadowed.has(name) ? `builtin.${name}` : name);
