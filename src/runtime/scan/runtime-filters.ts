/** The keys that a join holds, as a test of the rows of a scan on its other side. */

import type { Frame } from "../../columnar/frame.ts";
import type { Selection } from "../../columnar/vector.ts";
import { compare, type Expr, literal } from "../../expr/expr.ts";
import { columnsIn } from "../../expr/tree.ts";
import type { Scan } from "../../plan/operators.ts";
import type { Execution, RuntimeFilter } from "../execution.ts";
import { compileVector } from "../expr/index.ts";
import { fieldOf } from "./reader.ts";
import { refineStages, type Stage } from "./stages.ts";

/** Terms that every row which passes the mask meets, by which statistics can rule rows out. */
export function boundsOfKeys(filter: RuntimeFilter): Expr[] {
  if ("bound" in filter) return [filter.bound];
  const { operand, blocks, keys } = filter;
  const { bounds } = keys;
  if (blocks || !bounds) return [];
  const { type } = operand;
  const [least, most] = bounds.map((key) =>
    literal(type.kind === "int" || type.kind === "date" ? Number(key) : key, type),
  );
  return [compare(">=", operand, least), compare("<=", operand, most)];
}

/** A mask that must hash its keys is first tried on this many of a frame's rows. */
const SAMPLE_ROWS = 128;

/** A shorter frame is always tested whole. */
const MIN_SAMPLED_ROWS = 8 * SAMPLE_ROWS;

const isNearlyAll = (kept: Uint32Array, length: number): boolean => 16 * kept.length >= 15 * length;

/**
 * The join tests every row again, so a frame of which the mask would keep nearly all is left whole, unless the mask
 * must be exact. That depends on the frame alone, and so not on which thread reads it.
 */
export function keyStage(filter: RuntimeFilter, { table }: Scan, execution: Execution): Stage {
  if ("bound" in filter) return refineStages(filter.bound, table, false, execution)[0];
  const { operand, keys, blocks, isExact } = filter;
  const columns = columnsIn(operand);
  const keysOf = compileVector(operand, columns, execution);
  const isHashed = keys.bounds === undefined;
  const kept = (frame: Frame): Uint32Array => keys.members(keysOf(frame.batch()), !blocks);
  const passing = (frame: Frame): Selection => {
    if (isExact || frame.length < MIN_SAMPLED_ROWS) return kept(frame);
    if (isHashed && isNearlyAll(kept(frame.slice(0, SAMPLE_ROWS)), SAMPLE_ROWS)) return null;
    const rows = kept(frame);
    return isNearlyAll(rows, frame.length) ? null : rows;
  };
  return { fields: columns.map((column) => fieldOf(table, column)), passing };
}
