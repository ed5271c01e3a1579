import { maskAnd } from "../../src/expr/masks.ts";
import { BOOLEAN } from "../../src/expr/types.ts";
import { decline, defineRule } from "../../src/optimizer/rule.ts";
import { isOwnAddress } from "../../src/plan/analysis/addresses.ts";
import { picksByRank } from "../../src/plan/analysis/properties.ts";
import { filter, isCheck } from "../../src/plan/operators.ts";

/**
 * MaskFilter m over Scan  →  Scan mask=m
 *
 * The mask becomes the scan's row source, so the rows outside it are never read. Over any other operator it becomes the
 * predicate `_rowaddr IN MASK m`, which the filter rules carry down as far as is safe. So does a mask on any column but
 * the scan's own address: `MaskFilter m address=ref` selects the rows that `ref` points to, not the rows of the scan.
 */
export const pushMaskIntoScan = defineRule({
  name: "push-mask-into-scan",
  summary: "Make a mask the row source of its scan.",
  phase: "mask",
  on: ["MaskFilter"],
  declines: {
    "above-limit": "The mask is written above a limit or top-k, and would change which rows that picks.",
    "above-check": "The mask is written above a check, and would hide violations from it.",
  },
  apply({ input, address, mask }) {
    if (
      (input.kind === "Scan" && isOwnAddress(address, input)) ||
      (input.kind === "MaskFilter" && input.address.id === address.id)
    ) {
      return { ...input, mask: input.mask ? maskAnd([input.mask, mask]) : mask };
    }
    const written = `the mask is written above ${input.kind}`;
    if (picksByRank(input)) return decline("above-limit", `${written}, and would change what that picks`);
    if (isCheck(input)) return decline("above-check", `${written}, and would hide violations from it`);
    return filter(input, { kind: "InMask", type: BOOLEAN, operand: address, mask });
  },
});
