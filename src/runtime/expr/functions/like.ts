/** LIKE with a constant pattern, and the functions that are such a pattern, on UTF-8 bytes. */
import { type BytesVector, fixedVector } from "../../../columnar/vector.ts";
import { likeKernels } from "../../../columnar/wasm/generated/like.ts";
import { addressOf, allocate } from "../../../common/memory/scratch.ts";
import { BOOLEAN } from "../../../expr/types.ts";
import { escapeOf } from "../../../functions/families/strings.ts";
import { foldCase, type Piece, splitPatternRuns } from "../../../functions/like.ts";
import { lengthOf } from "../../../functions/text.ts";
import { type BatchKernel, dataAddressOf, MAX_SEARCHED_BYTES, type VectorForm } from "../kernel.ts";
import { caseFolded } from "./letter-case.ts";

const MAX_PATTERN_LENGTH = 2 ** 14;

const HEADER_BYTES = 8;

/** A byte that UTF-8 never has. */
const WILD = Uint8Array.of(0xff);

/** A run as kernels/expr/like.ts reads it. */
function encodeRun(run: readonly Piece[]): Buffer {
  const bytes = Buffer.concat([
    Buffer.alloc(HEADER_BYTES),
    ...run.map((piece) => (piece === null ? WILD : Buffer.from(piece))),
  ]);
  bytes.writeInt32LE(bytes.length - HEADER_BYTES);
  if (run.includes(null)) bytes.writeInt32LE(lengthOf(run.map((piece) => piece ?? "_").join("")), 4);
  return bytes;
}

function matching(runs: readonly (readonly Piece[])[]): BatchKernel | undefined {
  const encoded = runs.map(encodeRun);
  if (encoded.slice(1, -1).some((run) => run.length > HEADER_BYTES + MAX_SEARCHED_BYTES)) return undefined;
  const pattern = Buffer.concat(encoded);
  return (operands, length) => {
    const strings = operands[0] as BytesVector;
    const out = allocate(Uint8Array, length);
    likeKernels().flagMatches(
      addressOf(strings.offsets),
      dataAddressOf(strings),
      length,
      addressOf(pattern),
      runs.length,
      out.byteOffset,
    );
    return fixedVector(BOOLEAN, out, strings.validity);
  };
}

const withPattern =
  (runsOf: (text: string, escapeWith: string) => Piece[][] | undefined): VectorForm =>
  ({ args }, context) => {
    const text = context.constantOf(args[1]);
    const runs = typeof text === "string" && text.length <= MAX_PATTERN_LENGTH && runsOf(text, escapeOf(args));
    return runs ? matching(runs) : undefined;
  };

const foldedLike = withPattern((text, escapeWith) =>
  splitPatternRuns(text, escapeWith)?.map((run) => run.map((piece) => piece && foldCase(piece))),
);

const ilike: VectorForm = (call, context) => {
  const kernel = foldedLike(call, context);
  if (!kernel) return undefined;
  return ([strings], length) => {
    const folded = caseFolded(strings as BytesVector);
    return folded && kernel([folded], length);
  };
};

export const LIKE_FORMS = {
  ilike,
  like: withPattern(splitPatternRuns),
  startswith: withPattern((text) => [[text], []]),
  endswith: withPattern((text) => [[], [text]]),
  contains: withPattern((text) => (text === "" ? [[], []] : [[], [text], []])),
};
