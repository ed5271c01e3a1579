/** Masks in files. The extension tells the form. */
import { extname } from "node:path";
import { RowlessError } from "../errors.ts";
import { parseAddressList } from "../mask/address-list.ts";
import { entriesOf } from "../mask/lance-bytes.ts";
import { printable } from "../source.ts";
import { decodeText, readBytes } from "../text.ts";

/** Throws unless the file is a whole mask. It builds no bitmap. */
export async function checkMaskFile(path: string): Promise<void> {
  const bytes = await readBytes(path, "maskFile");
  const extension = extname(path).toLowerCase();
  if (extension === ".arrow") {
    const hint = "use Lance's serialized form, or a *.txt list of addresses";
    throw new RowlessError("unsupported", `${printable(path)}: masks in Arrow files are not supported`, { hint });
  }
  if (extension === ".txt" || extension === ".csv")
    parseAddressList({ text: decodeText(bytes, path, "maskFile"), file: path });
  else entriesOf(bytes, path);
}
