/** Masks in files. The extension tells the form. */

import { extname } from "node:path";
import { decodeText } from "../../common/files.ts";
import { bytesAt } from "../../storage/stores/index.ts";
import { maskOf, partsOf, RowMask } from "../row-mask.ts";
import { parseAddressList } from "./address-list.ts";
import { decodeSet, entriesOf } from "./lance-bytes.ts";

export type MaskForm = "arrow" | "list" | "lance";

export function formOf(path: string): MaskForm {
  const extension = extname(path).toLowerCase();
  if (extension === ".arrow") return "arrow";
  return extension === ".txt" || extension === ".csv" ? "list" : "lance";
}

const listIn = (bytes: Uint8Array, path: string): BigUint64Array =>
  parseAddressList({ text: decodeText(bytes, path, "maskFile"), file: path });

/** The rows that the file selects. Only the Arrow form can hold a block set or a binding. */
export async function readMaskFile(path: string): Promise<RowMask> {
  const bytes = await bytesAt(path, "maskFile");
  switch (formOf(path)) {
    case "arrow":
      return maskOf(await (await import("./arrow.ts")).decodeArrowMask(bytes, path));
    case "list":
      return RowMask.allow(listIn(bytes, path));
    case "lance":
      return maskOf({ mode: "allow", set: decodeSet(bytes, path), binding: null, isFromLance: true });
  }
}

/** Throws unless the file is a whole mask. For a list or Lance's form it builds no bitmap. */
export async function checkMaskFile(path: string): Promise<{ readonly isBound: boolean }> {
  const form = formOf(path);
  if (form === "arrow") return { isBound: partsOf(await readMaskFile(path)).binding?.pinned === false };
  const bytes = await bytesAt(path, "maskFile");
  if (form === "list") listIn(bytes, path);
  else entriesOf(bytes, path);
  return { isBound: false };
}
