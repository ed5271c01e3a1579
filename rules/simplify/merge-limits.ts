import { defineRule } from "../../src/rules.ts";

/**
 * Limit 5 offset=8 over Limit 10 offset=20  →  Limit 2 offset=28
 * Limit 5 over TopK k=10                    →  Limit 5 over TopK k=5
 */
export const mergeLimits = defineRule({
  name: "merge-limits",
  summary: "Join a limit with the limit or top-k beneath it.",
  phase: "simplify",
  on: ["Limit"],
  apply(outer) {
    const { input, count, offset } = outer;
    if (input.kind === "TopK" || input.kind === "FlatKnn") {
      return count !== null && count + offset < input.k ? { ...outer, input: { ...input, k: count + offset } } : outer;
    }
    if (input.kind !== "Limit" || !Number.isSafeInteger(input.offset + offset)) return undefined;
    const left = input.count === null ? count : Math.max(0, input.count - offset);
    return { ...input, count: left === null ? null : Math.min(left, count ?? left), offset: input.offset + offset };
  },
});
