/** A scan as the source of a pipeline. Each row group is a piece. */
import { Frame } from "../../columnar/frame.ts";
import type { Scan } from "../../plan/operators.ts";
import { exprsOf } from "../../plan/tree.ts";
import { rowGroupsFrom } from "../../storage/formats/data-file.ts";
import type { GroupOrigin, RowGroup } from "../../storage/table.ts";
import type { Execution, KeyMask } from "../execution.ts";
import { type Piece, type Segment, type SourceReader, type StepKind, step } from "../execution.ts";
import { workOf } from "./scan.ts";
import { type Findings, Scanner, type Work } from "./scanner.ts";

interface ScanSpec {
  readonly scan: Scan;
  readonly keyMasks: readonly KeyMask[];
}

type ScanInput = Work | (Omit<Work, "group"> & { readonly origin: GroupOrigin; readonly offset: number });

export const SCAN: StepKind<ScanSpec, SourceReader<ScanInput, Findings | undefined>> = {
  name: "scan",
  start({ scan, keyMasks }, { execution }) {
    const scanner = new Scanner(scan, execution.within({ keyMasks: new Map([[scan, keyMasks]]) }));
    let open: { readonly path: string; readonly groups: Promise<RowGroup[]> } | undefined;
    async function groupOf(input: ScanInput): Promise<RowGroup> {
      if ("group" in input) return input.group;
      if (open?.path !== input.origin.path) open = { path: input.origin.path, groups: rowGroupsFrom(input.origin) };
      return (await open.groups).find(({ offset }) => offset === input.offset) as RowGroup;
    }
    return {
      async *read(input) {
        const work = { ...input, group: await groupOf(input) };
        for await (const { batch } of scanner.read(work, scanner.fields)) yield Frame.of(batch);
        return work.findings;
      },
    };
  },
};

async function* piecesOfScan(scan: Scan, execution: Execution): AsyncGenerator<Piece<ScanInput, Findings | undefined>> {
  for await (const work of workOf(scan, new Scanner(scan, execution), execution)) {
    const { fragment, group, rows, tested, findings } = work;
    const { origin, offset } = group;
    yield {
      input: work,
      rows: group.length,
      forWorker: origin && (() => ({ fragment, origin, offset, rows, tested, findings })),
      finish(found) {
        Object.assign(findings ?? {}, found);
        work.keep();
      },
    };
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
