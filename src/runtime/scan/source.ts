/** A scan as the source of a pipeline. */
import type { ColumnVector } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import type { Scan } from "../../plan/operators.ts";
import { exprsOf } from "../../plan/tree.ts";
import { rowGroupsFrom } from "../../storage/formats/data-file.ts";
import { StampedCache } from "../../storage/stores/stamped-cache.ts";
import type { RowGroup } from "../../storage/table.ts";
import type { Execution, KeyMask } from "../execution.ts";
import { type Segment, type SourceReader, type StepKind, step } from "../execution.ts";
import { partsOfGroup } from "./cut.ts";
import { type GroupFindings, type GroupTask, ScanPieces, type SerializedGroup } from "./pieces.ts";
import { fieldOf } from "./reader.ts";
import { Scanner } from "./scanner.ts";
import { WholeColumns } from "./whole-columns.ts";

interface ScanSpec {
  readonly scan: Scan;
  readonly keyMasks: readonly KeyMask[];
}

/** The files that this worker has read, so that it parses each footer once. A worker that is idle ends, and these go. */
const OPEN_FILES = new StampedCache<RowGroup[]>(1024);

async function deserialized({ offset, length, origin, columns, failure }: SerializedGroup): Promise<RowGroup> {
  if (origin) {
    const groups = await OPEN_FILES.get(origin.path, origin.key, () => rowGroupsFrom(origin));
    const group = groups.findLast((each) => each.offset <= offset) as RowGroup;
    return group.length === length ? group : (partsOfGroup(group).find((part) => part.offset === offset) as RowGroup);
  }
  const read: RowGroup["read"] = async (fields) => {
    if (failure) throw new RowlessError(failure.code, failure.message, { hint: failure.hint });
    return fields.map((field) => columns?.get(field) as ColumnVector);
  };
  return { offset, length, resident: true, bounds: () => undefined, read };
}

export const SCAN: StepKind<ScanSpec, SourceReader<readonly GroupTask[], GroupFindings[]>> = {
  name: "scan",
  start({ scan, keyMasks }, { execution, scratch }) {
    const fields = scan.columns.map((column) => fieldOf(scan.table, column));
    const scanner = new Scanner(scan, fields, execution.within({ keyMasks: new Map([[scan, keyMasks]]) }), scratch);
    return {
      async *read(tasks) {
        const findings: GroupFindings[] = [];
        for (const task of tasks) {
          const group = "read" in task.group ? task.group : await deserialized(task.group);
          const whole = new WholeColumns(group, task.plan, execution.owner);
          const frames = scanner.frames({ ...task, group }, whole);
          let next = frames.next();
          for (; !next.done; next = frames.next()) {
            if (next.value instanceof Promise) await next.value;
            else yield next.value;
          }
          findings.push({ rows: next.value, decoded: whole.decoded });
        }
        return findings;
      },
    };
  },
};

export function scanSegment(scan: Scan, execution: Execution): Segment {
  const keyMasks = execution.keyMasks.get(scan) ?? [];
  const exprs = [...scan.columns, ...exprsOf(scan), ...keyMasks.map(({ operand }) => operand)];
  // The mask has already chosen the rows of each piece.
  const specForWorker = { scan: { ...scan, mask: null }, keyMasks };
  const source = step(SCAN, { scan, keyMasks }, execution, { exprs, node: scan, specForWorker });
  return { source, pieces: new ScanPieces(scan, execution), operators: [] };
}
