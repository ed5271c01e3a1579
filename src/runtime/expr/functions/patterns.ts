/** Functions of a constant regular expression, on UTF-8 bytes. */
import { isValid } from "../../../columnar/validity.ts";
import { type BytesVector, bytesVector, fixedVector, listVector } from "../../../columnar/vector.ts";
import { allocateZeroed } from "../../../common/memory/scratch.ts";
import type { Call } from "../../../expr/expr.ts";
import { BOOLEAN, INT, STRING } from "../../../expr/types.ts";
import { parseReplacement } from "../../../functions/families/patterns.ts";
import { literalValue } from "../../../functions/function.ts";
import { type Regex, regexOf } from "../../../functions/regex/regex.ts";
import { functionOf } from "../../../functions/scalar.ts";
import type { BatchKernel, VectorForm } from "../kernel.ts";
import { Automaton } from "../regex/automaton.ts";
import { Searcher } from "../regex/searcher.ts";

const MAX_INSTRUCTIONS = 2000;
const CARRIAGE_RETURN = 13;

/** A batch whose results take more is left to the scalar definition, which charges for each row. */
const MAX_RESULT_BYTES = 2 ** 23;

/** Collects strings. Once they take too much it drops the rest, and `isFull` says so. */
class Texts {
  readonly offsets = [0];
  isFull = false;
  #data = new Uint8Array(2 ** 12);
  #size = 0;

  append(from: Uint8Array, start: number, end: number): void {
    const size = this.#size + end - start;
    this.isFull ||= size + 4 * this.offsets.length > MAX_RESULT_BYTES;
    if (this.isFull) return;
    if (size > this.#data.length) {
      const old = this.#data;
      this.#data = new Uint8Array(2 * size);
      this.#data.set(old);
    }
    const data = this.#data;
    for (let at = start, to = this.#size; at < end; ) data[to++] = from[at++];
    this.#size = size;
  }

  appendGroup(from: Uint8Array, { bounds }: Searcher, group: number): void {
    const start = bounds[2 * group];
    const end = Math.min(bounds[1], bounds[2 * group + 1]);
    this.append(from, start, start >= 0 ? Math.max(start, end) : start);
  }

  close(): void {
    this.offsets.push(this.#size);
  }

  vector(validity: BytesVector["validity"]): BytesVector {
    return bytesVector(STRING, Int32Array.from(this.offsets), this.#data.subarray(0, this.#size), validity);
  }
}

/** For calls that cannot fail, and whose arguments after the first are literals. */
const onPattern =
  (kernelOf: (regex: Regex, call: Call) => BatchKernel | undefined): VectorForm =>
  (call) => {
    if (call.args.slice(1).some((arg) => (literalValue(arg) ?? null) === null)) return undefined;
    if (functionOf(call).canFail?.(call) !== false) return undefined;
    const regex = regexOf(literalValue(call.args[1]) as string);
    const kernel = regex.program.inst.length <= MAX_INSTRUCTIONS ? kernelOf(regex, call) : undefined;
    if (!kernel || regex.translation.endAnchors.length === 0) return kernel;
    // An end anchor needs another program for a text that has a carriage return.
    return (operands, length) => {
      const { offsets, data } = operands[0] as BytesVector;
      const bytes = Buffer.from(data.buffer, data.byteOffset + offsets[0], offsets[length] - offsets[0]);
      return bytes.includes(CARRIAGE_RETURN) ? undefined : kernel(operands, length);
    };
  };

function testing(regex: Regex): BatchKernel {
  const automaton = new Automaton(regex.program);
  return ([operand], length) => {
    const { offsets, data, validity } = operand as BytesVector;
    const out = allocateZeroed(Uint8Array, length);
    for (let row = 0; row < length; row++) {
      const isMatch = automaton.test(data, offsets[row], offsets[row + 1]);
      if (isMatch === undefined) return undefined;
      out[row] = +isMatch;
    }
    return fixedVector(BOOLEAN, out, validity);
  };
}

type RowWriter = (out: Texts, searcher: Searcher, data: Uint8Array, start: number, end: number) => void;

/** For an array or a count, `write` closes each string itself. */
function searching(regex: Regex, { type }: Call, write: RowWriter): BatchKernel {
  const searcher = new Searcher(regex.program, regex.translation.endAnchors);
  return ([operand], length) => {
    const { offsets, data, validity } = operand as BytesVector;
    const out = new Texts();
    const ends = allocateZeroed(Int32Array, length + 1);
    for (let row = 0; row < length; row++) {
      if (isValid(validity, row)) {
        if (!searcher.open(data, offsets[row], offsets[row + 1])) return undefined;
        write(out, searcher, data, offsets[row], offsets[row + 1]);
        if (out.isFull) return undefined;
      }
      if (type.kind === "string") out.close();
      ends[row + 1] = out.offsets.length - 1;
    }
    if (type.kind === "string") return out.vector(validity);
    if (type.kind === "array") return listVector(type, ends, out.vector(null), validity);
    return fixedVector(
      INT,
      ends.subarray(1).map((end, row) => end - ends[row]),
      validity,
    );
  };
}

const groupIn = (regex: Regex, { args }: Call): number =>
  regex.translation.groups[(literalValue(args[2]) ?? 1) as number];

function extracting(regex: Regex, call: Call): BatchKernel {
  const group = groupIn(regex, call);
  return searching(regex, call, (out, searcher, data) => {
    if (searcher.next()) out.appendGroup(data, searcher, group);
  });
}

function extractingAll(regex: Regex, call: Call, group = groupIn(regex, call)): BatchKernel {
  return searching(regex, call, (out, searcher, data) => {
    for (; searcher.next(); out.close()) out.appendGroup(data, searcher, group);
  });
}

function replacing(regex: Regex, call: Call): BatchKernel | undefined {
  if ((literalValue(call.args[3]) ?? 1) !== 1) return undefined;
  const pieces = parseReplacement(literalValue(call.args[2]) as string, regex);
  // An escape takes one UTF-16 unit, which may be half of a character.
  if (pieces.some((piece) => typeof piece === "string" && /\p{Surrogate}/u.test(piece))) return undefined;
  const parts = pieces.map((piece) =>
    typeof piece === "string" ? Buffer.from(piece) : regex.translation.groups[piece],
  );
  return searching(regex, call, (out, searcher, data, start, end) => {
    let from = start;
    for (; searcher.next(); from = searcher.bounds[1]) {
      out.append(data, from, searcher.bounds[0]);
      for (const part of parts) {
        if (typeof part === "number") out.appendGroup(data, searcher, part);
        else out.append(part, 0, part.length);
      }
    }
    out.append(data, from, end);
  });
}

function splitting(regex: Regex, call: Call): BatchKernel {
  const limit = (literalValue(call.args[2]) ?? -1) as number;
  return searching(regex, call, (out, searcher, data, start, end) => {
    const { bounds } = searcher;
    let from = start;
    for (let parts = 1; parts !== limit && searcher.next() && (regex.pattern !== "" || bounds[0] < end); ) {
      if (bounds[1] === start) continue;
      out.append(data, from, bounds[0]);
      out.close();
      from = bounds[1];
      parts++;
    }
    out.append(data, from, end);
    out.close();
  });
}

export const PATTERN_FORMS = {
  rlike: onPattern(testing),
  regexp_count: onPattern((regex, call) => extractingAll(regex, call, 0)),
  regexp_extract: onPattern(extracting),
  regexp_extract_all: onPattern(extractingAll),
  regexp_replace: onPattern(replacing),
  split: onPattern(splitting),
};
