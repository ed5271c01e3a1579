/** Finds matches and their groups by backtracking. It tries no branch twice at one place, so its time is linear. */
import type { Program } from "../../../functions/regex/regex.ts";
import {
  ALT_MATCH,
  ASSERT,
  assertionsBetween,
  CAPTURE,
  CHARACTER,
  EDGE,
  FAIL,
  MATCH,
  pointAt,
  reachable,
  takes,
  widthOf,
} from "./program.ts";

/** The most pairs of an instruction and a place. */
const MAX_MARKS = 2 ** 20;
const ASCII = 128;

export class Searcher {
  /** The start and the end of each group of the last match. They are -1 for a group that took no part. */
  readonly bounds: Int32Array;
  readonly #program: Program;
  readonly #endAnchors: readonly number[];
  readonly #mayStart: Uint8Array;
  readonly #takesAscii: Uint8Array;
  /** Pairs: an instruction and a place to try, or the complement of a bound's number and the value to put back. */
  readonly #stack: number[] = [];
  /** A branch has been tried at a place of this text if its mark is `#text`. */
  #marks = new Float64Array(0);
  #text = 0;
  #data: Uint8Array = new Uint8Array(0);
  #start = 0;
  #end = 0;
  #from = 0;

  constructor(program: Program, endAnchors: readonly number[]) {
    const { inst, start, numCap } = program;
    this.#program = program;
    this.#endAnchors = endAnchors;
    this.bounds = new Int32Array(Math.max(2, numCap));
    const first = reachable(inst, [start], -1);
    this.#mayStart = new Uint8Array(256).map(
      (_, byte) => +(byte >= 0xc0 || (byte < ASCII && first.some((each) => each.op === MATCH || takes(each, byte)))),
    );
    this.#takesAscii = new Uint8Array(ASCII * inst.length).map((_, i) => {
      const each = inst[Math.floor(i / ASCII)];
      return +(each.op >= CHARACTER && takes(each, i % ASCII));
    });
  }

  /** Starts on a text. False if it is too long. */
  open(data: Uint8Array, start: number, end: number): boolean {
    const marks = (end - start + 4) * this.#program.inst.length;
    if (marks > MAX_MARKS) return false;
    if (marks > this.#marks.length) this.#marks = new Float64Array(Math.min(MAX_MARKS, 2 * marks));
    this.#text++;
    this.#data = data;
    this.#start = start;
    this.#from = start;
    this.#end = end;
    return true;
  }

  /** Finds the next match that overlaps no earlier one. */
  next(): boolean {
    const { bounds } = this;
    const data = this.#data;
    const end = this.#end;
    const mayStart = this.#mayStart;
    for (let i = 0; i < bounds.length; i++) bounds[i] = -1;
    for (let at = this.#from; at <= end; at++) {
      if (at < end && mayStart[data[at]] === 0) continue;
      const reach = this.#matchAt(at);
      if (reach < 0) continue;
      let last = reach;
      for (const anchor of this.#endAnchors) if (bounds[2 * anchor] >= 0) last = Math.min(last, bounds[2 * anchor]);
      bounds[0] = at;
      bounds[1] = last;
      // The branches that led to this match did not fail, and may lead to the next.
      const size = this.#program.inst.length;
      for (let i = (last - this.#start) * size; i < (reach + 1 - this.#start) * size; i++) this.#marks[i] = 0;
      this.#from = last > at ? last : last + 1;
      return true;
    }
    return false;
  }

  /** Where a match that starts at `at` ends, or -1. */
  #matchAt(from: number): number {
    const { inst } = this.#program;
    const { bounds } = this;
    const data = this.#data;
    const start = this.#start;
    const end = this.#end;
    const stack = this.#stack;
    let depth = 0;
    for (let at = from, step = this.#program.start; ; ) {
      const { op, out, arg } = inst[step];
      let holds = op !== FAIL;
      if (op >= CHARACTER) {
        if (at >= end) holds = false;
        else if (data[at] < ASCII) holds = this.#takesAscii[ASCII * step + data[at++]] === 1;
        else {
          holds = takes(inst[step], pointAt(data, at));
          at = Math.min(end, at + widthOf(data[at]));
        }
      } else if (op <= ALT_MATCH) {
        const mark = (at - start) * inst.length + step;
        holds = this.#marks[mark] !== this.#text;
        if (holds) {
          this.#marks[mark] = this.#text;
          stack[depth++] = arg;
          stack[depth++] = at;
        }
      } else if (op === CAPTURE) {
        stack[depth++] = ~arg;
        stack[depth++] = bounds[arg];
        bounds[arg] = at;
      } else if (op === ASSERT) {
        holds = (arg & ~assertionsBetween(at > start ? data[at - 1] : EDGE, at < end ? data[at] : EDGE)) === 0;
      } else if (op === MATCH) return at;
      step = out;
      while (!holds) {
        if (depth === 0) return -1;
        at = stack[--depth];
        step = stack[--depth];
        holds = step >= 0;
        if (!holds) bounds[~step] = at;
      }
    }
  }
}
