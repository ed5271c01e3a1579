/** `substring` on UTF-8 or binary bytes. */
import { vectorOf } from "../../../columnar/values.ts";
import { type BytesVector, bytesVector, dataAddressOf, type FixedVector } from "../../../columnar/vector.ts";
import { substringKernels } from "../../../columnar/wasm/generated/substring.ts";
import { addressOf, allocate } from "../../../common/memory/scratch.ts";
import { INT } from "../../../expr/types.ts";
import { MAX_TEXT_BYTES, stepOf, type VectorForm, validityOfAll } from "../kernel.ts";

export const substring: VectorForm = ({ type }, { workspace }) => {
  const toTheEnd = vectorOf([2 ** 31 - 1], INT);
  return (operands, length) => {
    const strings = operands[0] as BytesVector;
    const positions = operands[1] as FixedVector;
    const lengths = (operands[2] ?? toTheEnd) as FixedVector;
    const first = strings.offsets[0];
    const bytes = strings.offsets[strings.length] - first;
    const from = dataAddressOf(strings);
    const { isAscii, substrings } = substringKernels();
    const byBytes = type.kind === "binary" ? 1 : isAscii(from + first, bytes);
    const offsets = allocate(Int32Array, length + 1);
    // Only the parts of a constant can take more room than the strings do.
    for (let room = bytes; ; ) {
      const data = allocate(Uint8Array, room);
      const size = substrings(
        addressOf(strings.offsets),
        strings.length === 1 ? 0 : 4,
        from,
        byBytes,
        addressOf(positions.values),
        stepOf(positions),
        addressOf(lengths.values),
        stepOf(lengths),
        length,
        offsets.byteOffset,
        data.byteOffset,
        room,
      );
      if (size <= room) return bytesVector(type, offsets, data.subarray(0, size), validityOfAll(operands, length));
      workspace.charge(size);
      if (size > MAX_TEXT_BYTES) return undefined;
      room = size;
    }
  };
};
