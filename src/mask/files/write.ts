/** Encodes a mask in the form that the file's extension names. */
import { RowlessError } from "../../common/errors.ts";
import { checkLimit } from "../../common/limits.ts";
import { printable } from "../../common/source.ts";
import type { AddressSet } from "../address-set.ts";
import { isOpenEnded } from "../offsets.ts";
import { maskPartsOf, type RowMask } from "../row-mask.ts";
import { maskFormOf } from "./read.ts";

const LINES_PER_CHUNK = 65_536;

function encodeAddressList(set: AddressSet, path: string): Uint8Array {
  const pieces: Buffer[] = [];
  let size = 0;
  for (const [fragment, offsets] of [...set].sort(([a], [b]) => a - b)) {
    if (isOpenEnded(offsets))
      throw new RowlessError(
        "usage",
        `${printable(path)} cannot hold the mask: it has fragment ${fragment} as a whole`,
        {
          hint: "a list needs every address; write a *.arrow or *.mask file",
        },
      );
    checkLimit("maskFile", size + 2 * offsets.bitmap.size);
    const base = BigInt(fragment) << 32n;
    const rows = offsets.bitmap.toUint32Array();
    for (let start = 0; start < rows.length; start += LINES_PER_CHUNK) {
      const lines = Array.from(rows.subarray(start, start + LINES_PER_CHUNK), (row) => `${base + BigInt(row)}\n`);
      const piece = Buffer.from(lines.join(""));
      pieces.push(piece);
      size += piece.length;
      checkLimit("maskFile", size);
    }
  }
  return Buffer.concat(pieces);
}

/** The bytes select the rows that the mask does. Only the Arrow form keeps a binding. */
export async function encodeMaskFile(mask: RowMask, path: string): Promise<Uint8Array> {
  const form = maskFormOf(path);
  const parts = maskPartsOf(mask);
  if (form === "arrow") return (await import("./arrow.ts")).encodeArrowMask(parts);
  if (mask.mode === "block")
    throw new RowlessError("usage", `${printable(path)} cannot hold the mask: it selects all rows but some`, {
      hint: "write a *.arrow file, which records that, or keep the rows to remove in a file and pass it to --block",
    });
  return form === "list" ? encodeAddressList(parts.set, path) : mask.toBytes();
}
