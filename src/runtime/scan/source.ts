/** A scan as the source of a pipeline. Each row group is a piece. */
import type { Scan } from "../../plan/operators.ts";
import { exprsOf } from "../../plan/tree.ts";
import { rowGroupsFrom } from "../../storage/formats/data-file.ts";
import type { GroupOrigin, RowGroup } from "../../storage/table.ts";
import type { Execution, KeyMask } from "../execution.ts";
import { type Piece, type Segment, type SourceReader, type StepKind, step } from "../execution.ts";
import { fieldOf } from "./reader.ts";
import { workOf } from "./scan.ts";
import { type Findings, Scanner, type Work } from "./scanner.ts";

interface ScanSpec {
  readonly scan: Scan;
  readonly keyMasks: readonly KeyMask[];
}

type ScanInput = Work | (Omit<Work, "group"> & { readonly origin: GroupOrigin; readonly offset: number });

export const SCAN: StepKind<ScanSpec, SourceReader<ScanInput, Findings>> = {
  name: "scan",
  start({ scan, keyMasks }, { execution, scratch }) {
    const fields = scan.columns.map((column) => fieldOf(scan.table, column));
    const scanner = new Scanner(scan, fields, execution.within({ keyMasks: new Map([[scan, keyMasks]]) }), scratch);
    let open: { readonly path: string; readonly groups: Promise<RowGroup[]> } | undefined;
    async function groupOf(input: ScanInput): Promise<RowGroup> {
      if ("group" in input) return input.group;
      if (open?.path !== input.origin.path) open = { path: input.origin.path, groups: rowGroupsFrom(input.origin) };
      return (await open.groups).find(({ offset }) => offset === input.offset) as RowGroup;
    }
    return {
      async *read(input) {
        const frames = scanner.frames({ ...input, group: await groupOf(input) });
        for (;;) {
          const { done, value } = frames.next();
          if (done) return value;
          if (value instanceof Promise) await value;
          else yield value;
        }
      },
    };
  },
};

async function* piecesOfScan(scan: Scan, execution: Execution): AsyncGenerator<Piece<ScanInput, Findings>> {
  for await (const work of workOf(scan, execution)) {
    const { fragment, group, rows, tested, shouldCache, keep } = work;
    const { origin, offset } = group;
    const forWorker = origin && (() => ({ fragment, origin, offset, rows, tested, shouldCache }));
    yield { input: work, rows: group.length, forWorker, finish: keep };
  }
}

export function scanSegment(scan: Scan, execution: Execution): Segment {
  const keyMasks = execution.keyMasks.get(scan) ?? [];
  const exprs = [...scan.columns, ...exprsOf(scan), ...keyMasks.map(({ operand }) => operand)];
  // The mask has already chosen the rows of each piece.
  const specForWorker = { scan: { ...scan, mask: null }, keyMasks };
  const source = step(SCAN, { scan, keyMasks }, execution, { exprs, node: scan, specForWorker });
  return { source, pieces: piecesOfScan(scan, execution), operators: [] };
}
