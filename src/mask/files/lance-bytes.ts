/**
 * Lance's serialized row-address tree map. All is little-endian: a u32 count of entries, and for each a u32 fragment id,
 * a u32 length and that many bytes of portable Roaring. A length of 0 means the whole fragment.
 */
import { RowlessError } from "../../common/errors.ts";
import { checkLimit } from "../../common/limits.ts";
import { printable } from "../../common/source.ts";
import { type AddressSet, FRAGMENT_ROWS, isWhole, type Offsets } from "../address-set.ts";
import { roaring } from "../bitmap.ts";
import { isPortableBitmap } from "../portable.ts";

/** Text has no control bytes but tabs and line ends, while a mask's first four bytes hold a small count. */
const looksLikeText = (bytes: Uint8Array): boolean =>
  bytes.length > 0 && bytes.subarray(0, 64).every((byte) => byte >= 32 || byte === 9 || byte === 10 || byte === 13);

/**
 * Each fragment's checked bytes. As in Lance, entries come in any order and the last for a fragment wins. Lance also
 * ignores bytes after the last entry, but they are all that shows a damaged count or two files joined end to end.
 */
export function readFragmentEntries(bytes: Uint8Array, file?: string): Map<number, Uint8Array> {
  checkLimit("maskFile", bytes.length);
  const subject = file === undefined ? "the mask" : `mask file ${printable(file)}`;
  const refuse = (fault: string): never => {
    if (!looksLikeText(bytes)) throw new RowlessError("bad-mask", `${subject} ${fault}`);
    const hint = file ? "a list of addresses must be named *.txt or *.csv" : "RowMask.allow takes a list of addresses";
    throw new RowlessError("bad-mask", `${subject} is text, not a serialized Lance mask`, { hint });
  };
  const cutOff = (needs: string): never =>
    refuse(`is cut off, or is not a Lance mask: it has ${bytes.length} bytes, too few for ${needs}`);

  if (bytes.length === 0) refuse("is empty; even a mask with no rows has 4 bytes");
  if (bytes.length < 4) cutOff("a count of fragments");
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const count = view.getUint32(0, true);
  if (4 + 8 * count > bytes.length) cutOff(count === 1 ? "1 fragment" : `${count} fragments`);
  checkLimit("maskFragments", count);

  const entries = new Map<number, Uint8Array>();
  let at = 4;
  for (let i = 1; i <= count; i++) {
    if (at + 8 > bytes.length) cutOff(`entry ${i} of ${count}`);
    const fragment = view.getUint32(at, true);
    const end = at + 8 + view.getUint32(at + 4, true);
    if (end > bytes.length) cutOff(`the rows of fragment ${fragment}, which end at byte ${end}`);
    const body = bytes.subarray(at + 8, end);
    if (body.length > 0 && !isPortableBitmap(body))
      refuse(`is damaged: fragment ${fragment}, at byte ${at}, is not a valid roaring bitmap`);
    entries.set(fragment, body);
    at = end;
  }
  if (at < bytes.length) refuse(`is damaged, or is not a Lance mask: it ends at byte ${at} of ${bytes.length}`);
  return entries;
}

export function decodeSet(bytes: Uint8Array, file?: string): AddressSet {
  const entries = readFragmentEntries(bytes, file);
  const Bitmap = roaring();
  const whole: Offsets = { bitmap: new Bitmap(), inverted: true };
  const set = new Map<number, Offsets>();
  for (const [fragment, body] of entries)
    set.set(fragment, body.length === 0 ? whole : { bitmap: Bitmap.deserialize(body, "portable"), inverted: false });
  return set;
}

function encodeOffsets(offsets: Offsets): Uint8Array {
  if (isWhole(offsets)) return new Uint8Array(0);
  if (!offsets.inverted) return offsets.bitmap.serialize("portable");
  // Lance's format has no complement, so the remaining rows are listed. As runs they take under 1 MB, and as bits 512
  // MB.
  const rest = roaring().fromRange(0, FRAGMENT_ROWS).andNotInPlace(offsets.bitmap);
  rest.runOptimize();
  const body = rest.serialize("portable");
  rest.clear();
  return body;
}

export function encodeSet(set: AddressSet): Uint8Array {
  let length = 4;
  const entries = [...set]
    .sort(([a], [b]) => a - b)
    .map(([fragment, offsets]) => {
      const body = encodeOffsets(offsets);
      length += 8 + body.length;
      checkLimit("maskFile", length);
      return { fragment, body };
    });

  const bytes = new Uint8Array(length);
  const view = new DataView(bytes.buffer);
  view.setUint32(0, entries.length, true);
  let at = 4;
  for (const { fragment, body } of entries) {
    view.setUint32(at, fragment, true);
    view.setUint32(at + 4, body.length, true);
    bytes.set(body, at + 8);
    at += 8 + body.length;
  }
  return bytes;
}
