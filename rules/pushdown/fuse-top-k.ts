import { defineRule, topK } from "../../src/rules.ts";

/**
 * Limit 10 over Sort  →  TopK k=10
 *
 * A heap of k rows replaces a sort of them all. With an offset, k takes in the skipped rows and the limit stays.
 */
export const fuseTopK = defineRule({
  name: "fuse-top-k",
  summary: "Keep only the first rows of a sort that is limited.",
  phase: "pushdown",
  on: ["Limit"],
  apply(limit) {
    const { input: sort, count, offset } = limit;
    if (sort.kind !== "Sort" || count === null || !Number.isSafeInteger(count + offset)) return undefined;
    const top = topK(sort.input, count + offset, sort.keys);
    return offset === 0 ? top : { ...limit, input: top };
  },
});
