/** Reading one row group of a scan: the derived mask first, then bounds, the refine and a join's keys, and only then the rest. */

import { FRAME_ROWS, type Frame } from "../../columnar/frame.ts";
import { valuesOf } from "../../columnar/values.ts";
import type { Selection } from "../../columnar/vector.ts";
import { concatenated } from "../../common/lists.ts";
import type { Region } from "../../common/memory/region.ts";
import { and, conjunctsOf, type Expr } from "../../expr/expr.ts";
import { BOOLEAN, type Value } from "../../expr/types.ts";
import { splitRefine } from "../../plan/analysis/derived-masks.ts";
import type { Scan } from "../../plan/operators.ts";
import type { Execution } from "../execution.ts";
import { isPlainKey, MAX_LISTED_KEYS } from "../reuse/key-filters.ts";
import { settled, type Waiting } from "../waiting.ts";
import type { Candidate } from "./candidate.ts";
import { FrameMaker } from "./frames.ts";
import { groupCountOf } from "./joined-group.ts";
import { countOfRows, listed, type PackedRows, RowRecorder } from "./packed-rows.ts";
import { type Pruner, prunerOf, termsBeforeFailure } from "./prune.ts";
import { canPrunePages, rowsInMatchingPages } from "./prune-pages.ts";
import { GroupReader } from "./reader.ts";
import { boundsOfKeys, keyStage } from "./runtime-filters.ts";
import { refineStages, type Stage, StagedFilter } from "./stages.ts";
import { WholeColumns } from "./whole-columns.ts";

/** How much of a scan's refine some rows are known to pass. */
export type AppliedFilters = "nothing" | "derived" | "all";

/** The rows that passed each part of the refine, for a later query. */
export type RowsToCache = { [Part in "derived" | "all"]?: PackedRows };

export interface RowGroupTask extends Pick<Candidate, "fragment" | "group" | "rows"> {
  readonly tested: AppliedFilters;
  /** Whether the rows that pass are wanted for a later query. */
  readonly shouldCache: boolean;
}

type Part = "derived" | "refine" | "keys";

function prunerFor({ table }: Scan, predicate: Expr | null, bounds: readonly Expr[], execution: Execution): Pruner {
  const { environment, hidesRows } = execution;
  const all = predicate ? [...conjunctsOf(predicate), ...bounds] : bounds;
  const terms = hidesRows ? termsBeforeFailure(all, environment) : all;
  return prunerOf(terms.length > 0 ? and(terms) : null, table, environment);
}

const boundsOfJoins = (scan: Scan, { runtimeFilters }: Execution): Expr[] =>
  (runtimeFilters.get(scan) ?? []).flatMap(boundsOfKeys);

const inList = (operand: Expr, values: readonly Value[]): Expr => ({
  kind: "InList",
  type: BOOLEAN,
  operand,
  values,
  hasNull: false,
});

/** Terms that every row meets which has the keys of the joins and the subqueries. Few keys are listed. */
function termsOfKeys(scan: Scan, { runtimeFilters, subqueries }: Execution): Expr[] {
  const lists = (runtimeFilters.get(scan) ?? []).flatMap((mask) =>
    "listed" in mask && mask.listed ? inList(mask.operand, mask.listed) : boundsOfKeys(mask),
  );
  for (const term of scan.refine ? conjunctsOf(scan.refine) : []) {
    if (term.kind !== "InSubquery" || !isPlainKey(term.operand.type)) continue;
    const set = subqueries.get(term.name);
    if (!set || set.table.size > MAX_LISTED_KEYS) continue;
    lists.push(
      inList(
        term.operand,
        set.members.flatMap(valuesOf).filter((value) => value !== null),
      ),
    );
  }
  return lists;
}

const NO_PRUNING: Pruner = { mayPass: () => true, fields: new Set(), equatedFields: new Set() };

/** What the statistics of files and row groups can say of the refine and the joins' keys. */
export function statisticsPruner(scan: Scan, execution: Execution): Pruner {
  // Only the fragments that writes add to a table in memory have statistics.
  const hasNone = scan.table.location === null && execution.snapshot(scan.table).fragments.length === 1;
  return hasNone ? NO_PRUNING : prunerFor(scan, scan.refine, termsOfKeys(scan, execution), execution);
}

interface Pass {
  /** Only a row group that has pages is pruned within. */
  readonly pruner: Pruner | undefined;
  readonly filter: StagedFilter;
  readonly maker: FrameMaker;
}

/** One thread's part in one run of a scan. It reads one row group at a time. */
export class Scanner {
  readonly #scan: Scan;
  readonly #output: readonly number[];
  readonly #execution: Execution;
  readonly #frameRows: number;
  readonly #newRegion: () => Region;
  /** The row group's pages and its lists of rows. */
  readonly #region: Region;
  readonly #parts: ReturnType<typeof splitRefine>;
  readonly #keyStages: readonly Stage[];
  readonly #passes = new Map<string, Pass>();

  constructor(
    scan: Scan,
    output: readonly number[],
    execution: Execution,
    newRegion: () => Region,
    frameRows = FRAME_ROWS,
  ) {
    this.#frameRows = frameRows;
    this.#scan = scan;
    this.#output = output;
    this.#execution = execution;
    this.#newRegion = newRegion;
    this.#region = newRegion();
    this.#parts = splitRefine(scan);
    this.#keyStages = (execution.runtimeFilters.get(scan) ?? []).map((mask) => keyStage(mask, scan, execution));
  }

  /** The output fields of the rows that pass. */
  *frames(work: RowGroupTask, whole: WholeColumns): Waiting<Frame, RowsToCache> {
    const findings: RowsToCache = {};
    const { part, rows, reader, pass } = yield* this.#lastPass(work, whole, findings);
    const isNew = work.shouldCache && part === "refine" && this.#parts.refine && this.#keyStages.length === 0;
    const recorder = isNew ? new RowRecorder(reader.length, this.#region) : undefined;
    yield* pass.maker.frames(reader, rows, recorder);
    if (recorder) findings.all = recorder.packed(this.#region);
    return findings;
  }

  /** The rows that pass, in an ordinary array. */
  *rows(work: RowGroupTask, findings: RowsToCache): Waiting<never, Selection> {
    const { part, rows, reader, pass } = yield* this.#lastPass(work, new WholeColumns(work.group), findings);
    if (!pass.filter.hasStages) return rows?.slice() ?? null;
    const passed = yield* this.#recorded(pass, reader, rows);
    if (part === "refine" && this.#keyStages.length === 0) findings.all = passed;
    return listed(passed, this.#region)?.slice() ?? null;
  }

  /** Applies the derived mask, and prepares what is left to do. */
  *#lastPass(work: RowGroupTask, whole: WholeColumns, findings: RowsToCache): Waiting<never, Started> {
    let eligible = work.rows;
    if (this.#parts.derived && work.tested === "nothing") {
      const { pass, reader, rows } = yield* this.#start("derived", work, eligible, whole);
      eligible = yield* this.#recorded(pass, reader, rows);
      if (work.shouldCache) findings.derived = eligible;
    }
    const part = work.tested === "all" ? "keys" : "refine";
    const started = yield* this.#start(part, work, eligible, whole);
    this.#execution.count(
      this.#scan,
      started.rows?.length === 0 ? "row groups skipped" : "row groups read",
      groupCountOf(work.group),
    );
    return started;
  }

  *#start(
    part: Part,
    { fragment, group }: RowGroupTask,
    eligible: PackedRows,
    whole: WholeColumns,
  ): Waiting<never, Started> {
    const pass = this.#pass(part, group.paged !== undefined);
    this.#region.rewind();
    let rows = listed(eligible, this.#region);
    if (pass.pruner && countOfRows(rows, group.length) > 0 && canPrunePages(group, pass.pruner)) {
      const left = yield* settled(rowsInMatchingPages(group, rows, pass.pruner));
      if (left !== rows) rows = listed(left, this.#region);
    }
    return { part, pass, rows, reader: new GroupReader(fragment, group, rows, this.#region, whole) };
  }

  *#recorded({ filter }: Pass, reader: GroupReader, rows: Selection): Waiting<never, PackedRows> {
    const recorder = new RowRecorder(reader.length, this.#region);
    for (const passed of filter.passing(reader, rows)) {
      if (passed instanceof Promise) yield passed;
      else recorder.add(passed.rows);
    }
    return recorder.packed(this.#region);
  }

  #pass(part: Part, isPaged: boolean): Pass {
    const known = this.#passes.get(part + isPaged);
    if (known) return known;
    const scan = this.#scan;
    const execution = this.#execution;
    const isLast = part !== "derived";
    const refine = part === "keys" ? null : this.#parts[part];
    const stages = concatenated(
      refine ? refineStages(refine, scan.table, isPaged, execution) : [],
      isLast ? this.#keyStages : [],
    );
    const output = isLast ? this.#output : [];
    const filter = new StagedFilter(stages, output, execution, this.#newRegion, this.#frameRows);
    const pruner = isPaged
      ? prunerFor(scan, refine, isLast ? boundsOfJoins(scan, execution) : [], execution)
      : undefined;
    const pass = { pruner, filter, maker: new FrameMaker(filter, output, this.#newRegion, this.#frameRows) };
    this.#passes.set(part + isPaged, pass);
    return pass;
  }
}

/** A pass over one row group, with the rows that its statistics leave. */
interface Started {
  readonly part: Part;
  readonly pass: Pass;
  readonly rows: Selection;
  readonly reader: GroupReader;
}
