/** The rows in each row's frame. */

import { readerOf } from "../../columnar/values.ts";
import type { DataType, Value } from "../../expr/types.ts";
import { DOUBLE, isFloating, TIMESTAMP } from "../../expr/types.ts";
import { addToTimestamp, ticksPerDay } from "../../functions/calendar.ts";
import { castKernel } from "../../functions/cast.ts";
import { pow10, scaleOf } from "../../functions/numbers.ts";
import type { SortKey } from "../../plan/operators.ts";
import type { Frame, FrameBound, FrameOffset } from "../../plan/windows.ts";
import { isOffset } from "../../plan/windows.ts";
import type { Partitions, Spans } from "./partitions.ts";
import { forEachPosition, peersOf } from "./partitions.ts";

type Point = number | bigint;

/** A key's value as a point on a line, and the point that lies an offset away from it. */
interface Axis {
  readonly pointOf: (value: Value) => Point;
  readonly moved: (point: Point) => Point;
}

/** Exact types move on bigints, so that no bound overflows or rounds. */
function axisOf(type: DataType, { amount, unit }: FrameOffset, sign: 1n | -1n): Axis {
  if (isFloating(type)) {
    const step = Number(sign) * (castKernel(amount.type, DOUBLE)(amount.value) as number);
    return { pointOf: (value) => value as number, moved: (point) => (point as number) + step };
  }
  const count = sign * BigInt(amount.value as Point);
  if (unit) {
    const clock = type.kind === "timestamp" ? type : TIMESTAMP;
    const ticks = type.kind === "date" ? ticksPerDay(clock) : 1n;
    return {
      pointOf: (value) => BigInt(value as Point) * ticks,
      moved: (point) => addToTimestamp(point as bigint, clock, count, unit),
    };
  }
  const scale = Math.max(scaleOf(type), scaleOf(amount.type));
  const factor = pow10(scale - scaleOf(type));
  const step = count * pow10(scale - scaleOf(amount.type));
  return { pointOf: (value) => BigInt(value as Point) * factor, moved: (point) => (point as bigint) + step };
}

/** NaN is above every number. */
const isBelow = (a: Point, b: Point): boolean => a < b || (Number.isNaN(b) && !Number.isNaN(a));

/** A row whose key is NULL has just its peers within any offset, and is within no offset of another row. */
function rangeEdges(
  partitions: Partitions,
  bound: FrameOffset,
  side: "from" | "to",
  { expr, descending, nullsFirst }: SortKey,
): Uint32Array {
  const axis = axisOf(expr.type, bound, (bound.kind === "following") !== descending ? 1n : -1n);
  const read = readerOf(partitions.keys[0]);
  const points = Array.from(partitions.rows, (row) => {
    const value = read(row);
    return value === null ? null : axis.pointOf(value);
  });
  const comesBefore = descending ? (a: Point, b: Point) => isBelow(b, a) : isBelow;
  const edges = peersOf(partitions)[side].slice();
  forEachPosition(partitions, (position, start, end) => {
    const own = points[position];
    if (own === null) return;
    const limit = axis.moved(own);
    let low = start;
    for (let high = end; low < high; ) {
      const middle = (low + high) >>> 1;
      const point = points[middle];
      const isAhead =
        point === null ? nullsFirst : side === "from" ? comesBefore(point, limit) : !comesBefore(limit, point);
      if (isAhead) low = middle + 1;
      else high = middle;
    }
    edges[position] = low;
  });
  return edges;
}

function edgesOf(
  partitions: Partitions,
  mode: Frame["mode"],
  bound: FrameBound,
  side: "from" | "to",
  orderBy: readonly SortKey[],
): Uint32Array {
  if (mode === "range" && bound.kind === "current") return peersOf(partitions)[side];
  if (mode === "range" && isOffset(bound)) return rangeEdges(partitions, bound, side, orderBy[0]);
  let shift = side === "from" ? 0 : 1;
  if (isOffset(bound)) shift += (bound.kind === "preceding" ? -1 : 1) * Number(bound.amount.value);
  else if (bound.kind === "unbounded") shift = side === "from" ? -Infinity : Infinity;
  const edges = new Uint32Array(partitions.rows.length);
  forEachPosition(partitions, (position, start, end) => {
    edges[position] = Math.min(end, Math.max(start, position + shift));
  });
  return edges;
}

export function framesOf(partitions: Partitions, { mode, start, end }: Frame, orderBy: readonly SortKey[]): Spans {
  const from = edgesOf(partitions, mode, start, "from", orderBy);
  const to = edgesOf(partitions, mode, end, "to", orderBy).map((edge, position) => Math.max(edge, from[position]));
  return { from, to };
}
