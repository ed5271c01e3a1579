/** Notes and advice about a Lance plan before it is rewritten. */
import { optionOrFlag } from "../../common/option-names.ts";
import type { Foreign } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { INDEX_SEARCHES, splitMetrics } from "./operators.ts";

const ID_LIST = /\b(_rowid|_rowaddr)(?:@\d+)? (?:NOT )?IN \(/;

/** Lance adds filters of the distance itself: to drop null vectors, and to keep to a range. */
const testsOnlyDistance = (predicate: string): boolean =>
  predicate.includes("_distance@") && !/@\d/.test(predicate.replaceAll(/\b_distance@\d+/g, ""));

const ranks = ({ name, args }: Foreign): boolean =>
  INDEX_SEARCHES.has(name) || (name === "SortExec" && args.includes("TopK(") && /\[_(?:distance|score)@/.test(args));

export function notesOn(plan: Foreign): string[] {
  const notes: string[] = [];
  const advice = `as a mask (${optionOrFlag("the option masks", "--allow or --block")}) the set is not parsed and planned with each query`;
  /** Says whether the node's output is the top results of a search. */
  const visit = (node: Plan, listedAbove: boolean): boolean => {
    if (node.kind !== "Foreign") return false;
    const { name, args, line } = node;
    const list = name === "FilterExec" || name.startsWith("Lance") ? ID_LIST.exec(args) : null;
    if (list && !listedAbove) notes.push(`line ${line} filters by a ${list[1]} IN list; ${advice}`);
    if (name === "OneShotStream" && !args.includes("mask=["))
      notes.push(`line ${line} gives rows by id, as a _rowid IN list or a take does; ${advice}`);
    const ranked = node.inputs.map((input) => visit(input, list !== null)).includes(true);
    if (ranked && name === "FilterExec" && !testsOnlyDistance(splitMetrics(args)[0].split(", projection=")[0]))
      notes.push(
        `the FilterExec on line ${line} is a postfilter above top-k, so fewer than k rows may come back; ` +
          "a prefilter or a mask applies before the search",
      );
    return ranked || ranks(node);
  };
  visit(plan, false);
  return notes;
}
