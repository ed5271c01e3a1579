/** Outside masks as a Lance plan shows them. The digest tells a mask that a plan already has from another of its name. */

import { createHash } from "node:crypto";
import { basename, resolve } from "node:path";
import { clip } from "../common/source.ts";
import type { LanceMask } from "../dialects/lance/masks.ts";
import { checkMaskFile } from "../storage/mask-file.ts";
import { bytesAt } from "../storage/stores/index.ts";
import type { SuppliedMask } from "./settings.ts";

const digest = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex").slice(0, 8);

export async function lanceMasksOf(masks: readonly SuppliedMask[]): Promise<LanceMask[]> {
  const shown: LanceMask[] = [];
  for (const given of masks) {
    const { table } = given;
    if ("path" in given) {
      await checkMaskFile(resolve(given.path));
      const name = basename(given.path).replace(/[^\p{L}\p{M}\p{N}.-]/gu, "_");
      const term = `${given.mode}(${name}#${digest(await bytesAt(given.path, "maskFile"))})`;
      shown.push({ table, option: `--${given.mode} ${clip(table)}`, term });
    } else {
      const term = `${given.mask.mode}(#${digest(given.mask.toBytes())})`;
      shown.push({ table, option: `masks.${clip(table)}`, term });
    }
  }
  return shown;
}
