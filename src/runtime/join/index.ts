/** Hash join. It holds the build side and streams the probe side, in that side's order. With no keys, every pair matches. */

import { gatherBatch, piecesOf, sliceBatch } from "../../columnar/gather.ts";
import { repeatValue } from "../../columnar/values.ts";
import { BATCH_ROWS, type Batch, sizeOfBatch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { maskedKeysOf } from "../../plan/analysis/derived-masks.ts";
import { JOIN_TYPES, OTHER_SIDE, type Side } from "../../plan/join-types.ts";
import type { Join } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Execution } from "../execution.ts";
import { compileProjection, compileVector, type Projected } from "../expr/index.ts";
import { materialize } from "../materialize.ts";
import { keyMaskOf } from "../scan/key-masks.ts";
import { splitCondition } from "./condition.ts";
import { type BuildSide, beside, flagged, type JoinInput, Prober } from "./prober.ts";

/** The pieces ahead of the first row that fails. */
function* untilFailure(pieces: Iterable<Projected>): Generator<Projected> {
  try {
    yield* pieces;
  } catch (error) {
    if (!(error instanceof RowlessError)) throw error;
  }
}

function inputOf(node: Join, side: Side): JoinInput {
  const traits = JOIN_TYPES[node.type];
  return { ...traits[side], plan: node[side], isSingle: side === "left" && traits.failsOnSecondMatch === true };
}

/** The build rows that can only be given once the whole probe side has been seen. */
function* remainingRows(probe: JoinInput, { rows, matched, keepsUnmatched }: BuildSide): Generator<Batch> {
  if (!matched) return;
  const positions = flagged(matched, keepsUnmatched ? 0 : 1);
  const padding = probe.isGiven ? outputOf(probe.plan) : [];
  for (let start = 0; start < positions.length; start += BATCH_ROWS) {
    const batch = gatherBatch(rows, positions.subarray(start, start + BATCH_ROWS));
    const { length } = batch;
    yield beside({ length, columns: padding.map(({ type }) => repeatValue(null, type, length)) }, batch);
  }
}

/** The run in which the build side's keys mask the scans of the probe side. */
async function withKeyMasks(node: Join, build: BuildSide, execution: Execution): Promise<Execution> {
  const keyMasks = new Map(execution.keyMasks);
  for (const { scan, operand, built, blocks } of maskedKeysOf(node)) {
    const keysOf = compileVector(built, outputOf(build.plan), execution);
    const mask = keyMaskOf(operand, blocks, Array.from(piecesOf(build.rows), keysOf));
    keyMasks.set(scan, [...(keyMasks.get(scan) ?? []), mask]);
    await execution.pause();
  }
  return execution.within({ keyMasks });
}

/**
 * A key that fails on some row is not yet an error, for no pair may reach its term. Such rows are joined by the keys
 * that cannot fail, with that term tested on each pair in its turn.
 */
async function* probeAll(node: Join, probe: JoinInput, build: BuildSide, execution: Execution): AsyncGenerator<Batch> {
  let held = sizeOfBatch(build.rows);
  const newProber = async (withFallibleKeys: boolean): Promise<Prober | undefined> => {
    const split = splitCondition(probe.plan, build.plan, node.condition, withFallibleKeys);
    const prober = new Prober(probe, build, split, execution);
    const exprs = split.keys.map((key) => key.build);
    const keysOf = compileProjection(exprs, outputOf(build.plan), execution);
    for (const piece of piecesOf(build.rows)) {
      let added = 0;
      for (const { output } of withFallibleKeys ? untilFailure(keysOf(piece)) : keysOf(piece)) {
        prober.matches.add(output);
        added += output.length;
        execution.memory.hold(node, held + prober.matches.bytes);
        await execution.pause();
      }
      if (added < piece.length) return undefined;
    }
    prober.matches.seal();
    held += prober.matches.bytes;
    execution.memory.hold(node, held);
    return prober;
  };

  const withFallibleKeys = await newProber(true);
  let withSafeKeys: Prober | undefined;
  const masked = node.masksByKeys ? await withKeyMasks(node, build, execution) : execution;
  for await (const whole of masked.batches(probe.plan)) {
    for (const batch of piecesOf(whole)) {
      let joined = 0;
      if (withFallibleKeys) {
        for (const { input, output } of untilFailure(withFallibleKeys.keysOf(batch))) {
          yield* withFallibleKeys.join(input, output);
          joined += input.length;
        }
      }
      if (joined === batch.length) continue;
      withSafeKeys ??= (await newProber(false)) as Prober;
      const rest = sliceBatch(batch, joined, batch.length);
      for (const { input, output } of withSafeKeys.keysOf(rest)) yield* withSafeKeys.join(input, output);
    }
  }
  yield* remainingRows(probe, build);
}

/** Both inputs are read even if one is empty: were an error in the other skipped, a rewrite could bring it back. */
export async function* joinBatches(node: Join, execution: Execution): AsyncGenerator<Batch> {
  const side = node.build ?? "right";
  const probe = inputOf(node, OTHER_SIDE[side]);
  const held = inputOf(node, side);
  try {
    const rows = await materialize(held.plan, node, execution);
    const matched = held.keepsUnmatched || !probe.isGiven ? new Uint8Array(rows.length) : null;
    // Where the left side is held, its columns come last and must be brought to the front.
    const rotation = side === "left" && probe.isGiven ? outputOf(probe.plan).length : 0;
    for await (const batch of probeAll(node, probe, { ...held, rows, matched }, execution)) {
      const { length, columns } = batch;
      yield rotation === 0 ? batch : { length, columns: columns.slice(rotation).concat(columns.slice(0, rotation)) };
    }
  } finally {
    execution.memory.hold(node, 0);
  }
}
