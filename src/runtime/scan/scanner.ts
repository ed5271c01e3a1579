/** Reading one row group of a scan: the derived mask first, then bounds, the refine and a join's keys, and only then the rest. */

import { asRangeIfDense, joinSpans, lengthOf, type Span } from "../../columnar/span.ts";
import { BATCH_ROWS, type Selection } from "../../columnar/vector.ts";
import { and, conjunctsOf, type Expr } from "../../expr/expr.ts";
import { splitRefine } from "../../plan/analysis/derived-masks.ts";
import type { Scan } from "../../plan/operators.ts";
import type { Execution } from "../execution.ts";
import type { Candidate } from "./candidates.ts";
import { boundsOfKeys, keyStage } from "./key-masks.ts";
import { type MayMatch, type Pruner, prunerOf, termsBeforeFailure } from "./prune.ts";
import { rowsInMatchingPages } from "./prune-pages.ts";
import { fieldOf, GroupReader } from "./reader.ts";
import { type Passed, refineStages, type Stage, throughStages } from "./stages.ts";

/** How much of a scan's refine some rows are known to pass. */
export type Tested = "nothing" | "derived" | "all";

/** What reading a row group found out, for a later query. */
export type Findings = { [Part in "derived" | "all"]?: Selection };

export interface Work extends Pick<Candidate, "fragment" | "group" | "rows"> {
  readonly tested: Tested;
  /** Filled in by the reading, if it is there. */
  readonly findings?: Findings | undefined;
}

/** Cut by the number of eligible rows, so that a sparse mask still fills its batches. */
function* spansOf(rows: Selection, groupLength: number): Generator<Span> {
  const length = rows?.length ?? groupLength;
  for (let start = 0; start < length; start += BATCH_ROWS) {
    const end = Math.min(start + BATCH_ROWS, length);
    yield rows ? asRangeIfDense(rows.subarray(start, end)) : { start, end };
  }
}

export const selectionOf = (spans: readonly Span[], groupLength: number): Selection =>
  spans.reduce((sum, span) => sum + lengthOf(span), 0) === groupLength ? null : joinSpans(spans);

/** One run of a scan. */
export class Scanner {
  readonly fields: readonly number[];
  readonly mayPass: MayMatch;
  readonly #scan: Scan;
  readonly #execution: Execution;
  readonly #parts: ReturnType<typeof splitRefine>;
  readonly #bounds: readonly Expr[];
  readonly #keyStages: readonly Stage[];
  readonly #compiled = new Map<string, { readonly pruner: Pruner; readonly stages: readonly Stage[] }>();

  constructor(scan: Scan, execution: Execution) {
    const keyMasks = execution.keyMasks.get(scan) ?? [];
    this.fields = scan.columns.map((column) => fieldOf(scan.table, column));
    this.#scan = scan;
    this.#execution = execution;
    this.#parts = splitRefine(scan);
    this.#bounds = keyMasks.flatMap(boundsOfKeys);
    this.#keyStages = keyMasks.map((mask) => keyStage(mask, scan, execution));
    this.mayPass = this.#prunerOf(scan.refine, this.#bounds).mayPass;
  }

  #prunerOf(predicate: Expr | null, bounds: readonly Expr[]): Pruner {
    const { environment, hidesRows } = this.#execution;
    const all = predicate ? [...conjunctsOf(predicate), ...bounds] : bounds;
    const terms = hidesRows ? termsBeforeFailure(all, environment) : all;
    return prunerOf(terms.length > 0 ? and(terms) : null, this.#scan.table, environment);
  }

  async *#pass(work: Work, part: "derived" | "refine" | "keys", output: readonly number[]): AsyncGenerator<Passed> {
    const { fragment, group } = work;
    const execution = this.#execution;
    const isPaged = group.paged !== undefined;
    const isLast = part !== "derived";
    let compiled = this.#compiled.get(part + isPaged);
    if (!compiled) {
      const refine = part === "keys" ? null : this.#parts[part];
      const stages = refineStages({ ...this.#scan, refine }, isPaged, execution).concat(isLast ? this.#keyStages : []);
      compiled = { pruner: this.#prunerOf(refine, isLast ? this.#bounds : []), stages };
      this.#compiled.set(part + isPaged, compiled);
    }
    const rows = work.rows?.length === 0 ? work.rows : await rowsInMatchingPages(work, compiled.pruner);
    if (isLast) execution.count(this.#scan, rows?.length === 0 ? "row groups skipped" : "row groups read", 1);
    const reader = new GroupReader(fragment, group, rows);
    for (const span of spansOf(rows, group.length)) {
      yield* throughStages(reader, compiled.stages, output, span);
      await execution.pause();
    }
  }

  /** The `output` fields of the rows that pass. */
  async *read(work: Work, output: readonly number[]): AsyncGenerator<Passed> {
    const { group, tested, findings } = work;
    let { rows } = work;
    if (this.#parts.derived && tested === "nothing") {
      const spans: Span[] = [];
      for await (const passed of this.#pass(work, "derived", [])) spans.push(passed.rows);
      rows = selectionOf(spans, group.length);
      if (findings) findings.derived = rows;
    }
    const part = tested === "all" ? "keys" : "refine";
    const isNews = findings && part === "refine" && this.#parts.refine && this.#keyStages.length === 0;
    const spans: Span[] = [];
    for await (const passed of this.#pass({ ...work, rows }, part, output)) {
      if (isNews) spans.push(passed.rows);
      yield passed;
    }
    if (isNews) findings.all = selectionOf(spans, group.length);
  }
}
