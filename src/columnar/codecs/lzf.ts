import { check, framedCodec, type StreamCodec } from "./codec.ts";

/** A control byte under 32 starts a run of literals. Any other holds a copy's length and the top of its distance. */
function expandLzf(data: Uint8Array, size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  let end = 0;
  for (let at = 0; at < data.length; ) {
    const control = data[at++];
    if (control < 32) {
      for (let left = control + 1; left > 0; left--) bytes[end++] = data[at++];
      continue;
    }
    const length = 2 + (control >> 5 === 7 ? 7 + data[at++] : control >> 5);
    let from = end - (((control & 31) << 8) | data[at++]) - 1;
    check(from >= 0);
    for (let left = length; left > 0; left--) bytes[end++] = bytes[from++];
  }
  check(end === size);
  return bytes;
}

export const lzf: StreamCodec = framedCodec({
  headerLength: 5,
  blockLength: (header) => (header[2] === 0 ? 5 : 7) + header.readUInt16BE(3),
  decode(block) {
    check(block.toString("latin1", 0, 2) === "ZV" && block[2] <= 1);
    return block[2] === 0 ? block.subarray(5) : expandLzf(block.subarray(7), block.readUInt16BE(5));
  },
});
