/** Reads and writes mask files in a store. `mask/files/` has their formats. */
import { checkLimit } from "../../common/limits.ts";
import { checkMaskDigest, decodeMaskFile } from "../../mask/files/read.ts";
import { encodeMaskFile } from "../../mask/files/write.ts";
import type { RowMask } from "../../mask/row-mask.ts";
import { bytesAt, storeOf } from "../stores/index.ts";

export const readMaskFile = async (path: string): Promise<RowMask> =>
  decodeMaskFile(await bytesAt(path, "maskFile"), path);

export const checkMaskFile = async (path: string): Promise<{ readonly isBound: boolean }> =>
  checkMaskDigest(await bytesAt(path, "maskFile"), path);

export async function writeMaskFile(path: string, mask: RowMask): Promise<void> {
  const bytes = await encodeMaskFile(mask, path);
  checkLimit("maskFile", bytes.length);
  await storeOf(path).put(path, [bytes]);
}
