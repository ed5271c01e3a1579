/** Hash join. It holds the build side and streams the probe side, in that side's order. With no keys, every pair matches. */

import { gatherBatch, piecesOf, sliceBatch } from "../../columnar/gather.ts";
import { repeatValue } from "../../columnar/values.ts";
import { BATCH_ROWS, type Batch, sizeOfBatch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { maskedKeysOf, probeSideOf } from "../../plan/analysis/derived-masks.ts";
import { JOIN_TYPES, type Side } from "../../plan/join-types.ts";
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

export const buildSideOf = (node: Join): Side => node.build ?? "right";

/** Whether each probe row's output depends on that row alone, so that the probe side can be joined in any pieces. */
export const isStreaming = (node: Join): boolean =>
  !inputOf(node, buildSideOf(node)).keepsUnmatched &&
  !inputOf(node, buildSideOf(node)).isSingle &&
  inputOf(node, probeSideOf(node)).isGiven;

/** A join whose build side has been read. If it is streaming, it can be probed any number of times. */
export class HashJoin {
  readonly #node: Join;
  readonly #probe: JoinInput;
  readonly #build: BuildSide;
  readonly #probers = new Map<boolean, Promise<Prober | undefined>>();
  #keyMasks: Promise<Execution["keyMasks"]> | undefined;
  #held: number;

  constructor(node: Join, rows: Batch) {
    const held = inputOf(node, buildSideOf(node));
    this.#node = node;
    this.#probe = inputOf(node, probeSideOf(node));
    const matched = held.keepsUnmatched || !this.#probe.isGiven ? new Uint8Array(rows.length) : null;
    this.#build = { ...held, rows, matched };
    this.#held = sizeOfBatch(rows);
  }

  /** The run's key masks, and those that the build side's keys put on the scans of the probe side. */
  async #addKeyMasks(execution: Execution): Promise<Execution["keyMasks"]> {
    const { plan, rows } = this.#build;
    const keyMasks = new Map(execution.keyMasks);
    for (const { scan, operand, built, blocks } of this.#node.masksByKeys ? maskedKeysOf(this.#node) : []) {
      const keysOf = compileVector(built, outputOf(plan), execution);
      const mask = keyMaskOf(operand, blocks, Array.from(piecesOf(rows), keysOf));
      keyMasks.set(scan, [...(keyMasks.get(scan) ?? []), mask]);
      await execution.pause();
    }
    return keyMasks;
  }

  /** Undefined if a fallible key fails on a build row. */
  async #newProber(withFallibleKeys: boolean, execution: Execution): Promise<Prober | undefined> {
    const build = this.#build;
    const split = splitCondition(this.#probe.plan, build.plan, this.#node.condition, withFallibleKeys);
    const prober = new Prober(this.#probe, build, split, execution);
    const exprs = split.keys.map((key) => key.build);
    const keysOf = compileProjection(exprs, outputOf(build.plan), execution);
    for (const piece of piecesOf(build.rows)) {
      let added = 0;
      for (const { output } of withFallibleKeys ? untilFailure(keysOf(piece)) : keysOf(piece)) {
        prober.matches.add(output);
        added += output.length;
        execution.memory.hold(this.#node, this.#held + prober.matches.bytes);
        await execution.pause();
      }
      if (added < piece.length) return undefined;
    }
    prober.matches.seal();
    this.#held += prober.matches.bytes;
    execution.memory.hold(this.#node, this.#held);
    return prober;
  }

  #prober(withFallibleKeys: boolean, execution: Execution): Promise<Prober | undefined> {
    const prober = this.#probers.get(withFallibleKeys) ?? this.#newProber(withFallibleKeys, execution);
    this.#probers.set(withFallibleKeys, prober);
    return prober;
  }

  /**
   * A key that fails on some row is not yet an error, for no pair may reach its term. Such rows are joined by the keys
   * that cannot fail, with that term tested on each pair in its turn.
   */
  async *#probeAll(execution: Execution): AsyncGenerator<Batch> {
    const withFallibleKeys = await this.#prober(true, execution);
    this.#keyMasks ??= this.#addKeyMasks(execution);
    for await (const whole of execution.within({ keyMasks: await this.#keyMasks }).batches(this.#probe.plan)) {
      for (const batch of piecesOf(whole)) {
        let joined = 0;
        if (withFallibleKeys) {
          for (const { input, output } of untilFailure(withFallibleKeys.keysOf(batch))) {
            yield* withFallibleKeys.join(input, output);
            joined += input.length;
          }
        }
        if (joined === batch.length) continue;
        const withSafeKeys = (await this.#prober(false, execution)) as Prober;
        const rest = sliceBatch(batch, joined, batch.length);
        for (const { input, output } of withSafeKeys.keysOf(rest)) yield* withSafeKeys.join(input, output);
      }
    }
    yield* remainingRows(this.#probe, this.#build);
  }

  async *batches(execution: Execution): AsyncGenerator<Batch> {
    // Where the left side is held, its columns come last and must be brought to the front.
    const rotation = buildSideOf(this.#node) === "left" && this.#probe.isGiven ? outputOf(this.#probe.plan).length : 0;
    for await (const batch of this.#probeAll(execution)) {
      const { length, columns } = batch;
      yield rotation === 0 ? batch : { length, columns: columns.slice(rotation).concat(columns.slice(0, rotation)) };
    }
  }
}

/** Both inputs are read even if one is empty: were an error in the other skipped, a rewrite could bring it back. */
export async function* joinBatches(node: Join, execution: Execution): AsyncGenerator<Batch> {
  try {
    yield* new HashJoin(node, await materialize(node[buildSideOf(node)], node, execution)).batches(execution);
  } finally {
    execution.memory.hold(node, 0);
  }
}
