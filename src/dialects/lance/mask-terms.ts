/** Outside masks as a Lance plan shows them. The digest tells a mask that a plan already has from another of its name. */
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { clip } from "../../common/source.ts";
import type { LanceMask } from "./masks.ts";
import { checkMaskFile } from "../../storage/mask-file.ts";
import type { SuppliedMask } from "../../compiler/settings.ts";

const digest = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex").slice(0, 8);

export async function lanceMasksOf(masks: readonly SuppliedMask[]): Promise<LanceMask[]> {
  const shown: LanceMask[] = [];
  for (const given of masks) {
    const { table } = given;
    if ("path" in given) {
      await checkMaskFile(resolve(given.path));
      const name = basename(given.path).replace(/[^\p{L}\p{M}\p{N}.-]/gu, "_");
      const term = `${given.mode}(${name}#${digest(await readFile(given.path))})`;
      shown.push({ table, option: `--${given.mode} ${clip(table)}`, term });
    } else {
      const term = `${given.mask.mode}(#${digest(given.mask.toBytes())})`;
      shown.push({ table, option: `masks.${clip(table)}`, term });
    }
  }
  return shown;
}
