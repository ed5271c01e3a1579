/** Gives each Lance plan the outside masks that name its dataset. */

import { didYouMean, RowlessError } from "../../common/errors.ts";
import { bytesOfHex } from "../../common/hex.ts";
import { fileNameOf } from "../../common/path-names.ts";
import { clip, printable } from "../../common/source.ts";
import { nameKey } from "../../expr/types.ts";
import type { Foreign } from "../../plan/foreign.ts";
import type { MaskDigest } from "../dialect.ts";
import { EXTERNAL_MASK, FLAT_SEARCHES, lanceNode, withMask } from "./operators.ts";
import type { TextLine, TextTree } from "./tree.ts";

export interface LanceMask {
  readonly table: string;
  /** The flag or option that gave the mask, for a message. */
  readonly option: string;
  /** The mask as a plan shows it. */
  readonly term: string;
}

/** The term has a digest, to tell a mask that a plan already shows from another file of the same name. */
export function lanceMaskOf({ table, mode, digest: whole, path }: MaskDigest): LanceMask {
  const digest = whole.slice(0, 8);
  if (path === undefined) return { table, option: `masks.${clip(table)}`, term: `${mode}(#${digest})` };
  const name = fileNameOf(path).replace(/[^\p{L}\p{M}\p{N}.-]/gu, "_");
  return { table, option: `--${mode} ${clip(table)}`, term: `${mode}(${name}#${digest})` };
}

/** The name of the dataset that an operator reads, if any. Its `uri` is the `data` folder inside the dataset's folder. */
function scannedDataset({ name, args }: TextLine): string[] {
  const start = args.indexOf("uri=");
  const end = args.indexOf(", projection=", start);
  if (!name.startsWith("Lance") || start === -1 || end === -1) return [];
  const folders = args
    .slice(start + "uri=".length, end)
    .split(/[/\\]/)
    .filter(Boolean);
  if (folders.at(-1) === "data") folders.pop();
  return folders.slice(-1).map((folder) => decodeFolderName(folder).replace(/\.lance$/i, ""));
}

/** An object store's path spells an accent in percent escapes. */
const decodeFolderName = (folder: string): string =>
  folder.replace(/(?:%[\da-f]{2}){1,999}/gi, (run) => new TextDecoder().decode(bytesOfHex(run.replaceAll("%", ""))));

const scannedDatasets = ({ lines }: TextTree): string[] => [...new Set(lines.flatMap(scannedDataset))];

const appliesTo = (datasets: readonly string[], { table }: LanceMask): boolean =>
  datasets.length === 0 || datasets.some((name) => nameKey(name) === nameKey(table));

/** A misspelt name would leave a dataset unrestricted. */
export function checkMaskNames(trees: readonly TextTree[], masks: readonly LanceMask[]): void {
  if (masks.length === 0) return;
  const datasets = trees.map(scannedDatasets);
  const stray = masks.find((mask) => !datasets.some((names) => appliesTo(names, mask)));
  if (!stray) return;
  const names = [...new Set(datasets.flat())];
  const hint = printable(didYouMean(stray.table, names) ?? `the datasets are ${clip(names.join(", "))}`);
  const message = `${stray.option}: a mask is given for the unknown table ${clip(stray.table)}`;
  throw new RowlessError("unknown-table", printable(message), { hint });
}

/** On v2 storage, a `LanceScan` or a `MaterializeIndex` only ever serves a search. */
function legacyReadIn({ lines }: TextTree): TextLine | undefined {
  const searches = lines.some(({ name }) => FLAT_SEARCHES.has(name));
  return lines.find(
    ({ name }) => name === "LancePushdownScan" || (!searches && (name === "LanceScan" || name === "MaterializeIndex")),
  );
}

export function withExternalMask(plan: Foreign, tree: TextTree, masks: readonly LanceMask[]): Foreign {
  if (masks.length === 0) return plan;
  const datasets = scannedDatasets(tree);
  const terms = masks.filter((mask) => appliesTo(datasets, mask)).map(({ term }) => term);
  if (terms.length === 0) return plan;
  if (datasets.length > 1)
    throw new RowlessError("unsupported", "a mask cannot be applied to a Lance plan that reads several datasets", {
      at: tree.lines[0].at,
    });
  const legacy = legacyReadIn(tree);
  if (legacy)
    throw new RowlessError("unsupported", `${legacy.name} reads legacy v1 storage, where Lance refuses a mask`, {
      at: legacy.at,
      hint: "rewrite the dataset with storage version 2",
    });
  return withMask(plan.name === EXTERNAL_MASK ? plan : lanceNode(EXTERNAL_MASK, "", [plan], plan.line), terms);
}
