import {
  EXTERNAL_MASK,
  FLAT_SEARCHES,
  INDEX_SEARCHES,
  isLateFetch,
  lanceNode,
  maskTerms,
  NO_FILTER,
  type Range,
  readFields,
  withMask,
} from "../../src/dialects/lance/operators.ts";
import { type Decline, decline, defineRule } from "../../src/optimizer/rule.ts";
import type { Foreign } from "../../src/plan/foreign.ts";
import type { Plan } from "../../src/plan/operators.ts";
import { mapInputs } from "../../src/plan/tree.ts";

const MASK_FILTER = "RowAddrMaskFilter";
const ROW_SOURCE = "OneShotStream";
const LIMIT = "GlobalLimitExec";

/** Operators that add no rows of their own. Any other operator may be a source, even one with inputs. */
const PASSES_ROWS_ON: ReadonlySet<string> = new Set(
  `AddRowAddrExec AnalyzeExec BooleanQuery BoostQuery CoalesceBatchesExec CoalescePartitionsExec CooperativeExec
  EmptyExec FilterExec GlobalLimitExec LocalLimitExec ProjectionExec AggregateExec RepartitionExec RowAddrMaskFilter
  SortExec SortPreservingMergeExec Take TracedExec UnionExec`.split(/\s+/),
);

/**
 * ExternalMask over a Lance plan  →  the mask on each of its sources
 *
 * An index search takes it into its prefilter, a flat search gets a RowAddrMaskFilter on its scan, and a plain read takes
 * it as its row source. All or nothing: with one branch of a union masked, the other would still give excluded rows.
 */
export const pushMaskIntoLanceSources = defineRule({
  name: "push-mask-into-lance-sources",
  summary: "Show a mask in a Lance plan's prefilters, flat branches and plain reads.",
  phase: "mask",
  on: ["Foreign"],
  declines: {
    "unknown-source": "An operator of the plan may give rows of its own, and where it takes a mask is not known.",
    "range-before-filter": "A read takes a range of rows and then filters them, which no limit above it can express.",
  },
  apply(node) {
    if (node.name !== EXTERNAL_MASK || maskTerms(node).length === 0) return undefined;
    const placer = new MaskPlacer(maskTerms(node));
    const placed = placer.place(node.inputs[0], node, false);
    return placer.declined ?? placed;
  },
});

class MaskPlacer {
  declined: Decline | undefined;

  constructor(private readonly terms: readonly string[]) {}

  /** `flat` says that a flat search above scores these rows. */
  place(node: Plan, parent: Foreign, flat: boolean): Plan {
    if (node.kind !== "Foreign") return node;
    const { name, inputs } = node;
    if (INDEX_SEARCHES.has(name)) return withMask(node, this.terms, "prefilter_mask");
    if (name === ROW_SOURCE) return withMask(node, this.terms);
    if (name === MASK_FILTER && maskTerms(node).length > 0 && isWholeScan(inputs[0])) return withMask(node, this.terms);
    if (flat && isWholeScan(node)) return withMask(lanceNode(MASK_FILTER, "", [node], node.line), this.terms);
    if (name === "LanceRead" && !isLateFetch(node)) return this.#read(node, parent);
    if (FLAT_SEARCHES.has(name) || PASSES_ROWS_ON.has(name) || isLateFetch(node))
      return mapInputs(node, (input) => this.place(input, node, flat || FLAT_SEARCHES.has(name)));
    return this.#unknown(node);
  }

  /** The mask takes the place of the scalar index, so the part of the filter that the index answered is refined too. */
  #read(read: Foreign, parent: Foreign): Plan {
    const fields = readFields(read.args);
    if (!fields) return this.#unknown(read);
    const { before, after, filter } = fields;
    if (before && (after || filter !== NO_FILTER)) {
      this.declined ??= decline("range-before-filter", `the read on line ${read.line} takes a range before it filters`);
      return read;
    }
    const [given] = read.inputs;
    if (given?.kind === "Foreign" && given.name !== ROW_SOURCE && given.name !== "ScalarIndexQuery")
      return this.#unknown(given);
    const source =
      given?.kind === "Foreign" && given.name === ROW_SOURCE
        ? given
        : lanceNode(ROW_SOURCE, "columns=[result,discriminant,fragments_covered]", [], read.line);
    const masked = lanceNode(read.name, fields.refined(), [withMask(source, this.terms)], read.line);
    const range = before ?? after;
    if (!range || limitsWithin(parent, range)) return masked;
    return lanceNode(LIMIT, `skip=${range[0]}, fetch=${range[1] - range[0]}`, [masked], read.line);
  }

  #unknown(node: Foreign): Plan {
    const reason = `where ${node.name} on line ${node.line} takes a mask is not known, so the mask stays above the plan`;
    this.declined ??= decline("unknown-source", reason);
    return node;
  }
}

/** A scan with no range in it. A filter above a range would count the rows that the mask leaves out. */
function isWholeScan(node: Plan): boolean {
  if (node.kind !== "Foreign") return false;
  if (node.name === "LanceScan") return !node.args.includes(", range=Some(");
  const fields = node.name === "LanceRead" ? readFields(node.args) : undefined;
  return fields !== undefined && !fields.before && !fields.after;
}

/** Whether the range was only a copy of the limit above it. */
function limitsWithin({ name, args }: Foreign, [start, end]: Range): boolean {
  const limit = name === LIMIT ? /\bskip=(\d+), fetch=(\d+)/.exec(args) : null;
  return limit !== null && start === 0n && BigInt(limit[1]) + BigInt(limit[2]) <= end;
}
