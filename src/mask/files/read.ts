/** Decodes the bytes of a mask file, in the form that the file's extension names. */

import { extname } from "node:path";
import { decodeText } from "../../common/files.ts";
import { maskOf, maskPartsOf, RowMask } from "../row-mask.ts";
import { parseAddressList } from "./address-list.ts";
import { decodeSet, readFragmentEntries } from "./lance-bytes.ts";

export type MaskForm = "arrow" | "list" | "lance";

export function maskFormOf(path: string): MaskForm {
  const extension = extname(path).toLowerCase();
  if (extension === ".arrow") return "arrow";
  return extension === ".txt" || extension === ".csv" ? "list" : "lance";
}

const decodeAddressList = (bytes: Uint8Array, path: string): BigUint64Array =>
  parseAddressList({ text: decodeText(bytes, path, "maskFile"), file: path });

/** The rows that the file selects. Only the Arrow form can hold a block set or a binding. */
export async function decodeMaskFile(bytes: Uint8Array, path: string): Promise<RowMask> {
  switch (maskFormOf(path)) {
    case "arrow":
      return maskOf(await (await import("./arrow.ts")).decodeArrowMask(bytes, path));
    case "list":
      return RowMask.allow(decodeAddressList(bytes, path));
    case "lance":
      return maskOf({ mode: "allow", set: decodeSet(bytes, path), binding: null, isFromLance: true });
  }
}

/** Throws unless the file is a whole mask. For a list or Lance's form it builds no bitmap. */
export async function checkMaskDigest(bytes: Uint8Array, path: string): Promise<{ readonly isBound: boolean }> {
  const form = maskFormOf(path);
  if (form === "arrow") return { isBound: maskPartsOf(await decodeMaskFile(bytes, path)).binding?.pinned === false };
  if (form === "list") decodeAddressList(bytes, path);
  else readFragmentEntries(bytes, path);
  return { isBound: false };
}
