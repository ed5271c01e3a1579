/**
 * Which entries of a Hugging Face folder hold its rows. The `datasets` library writes the results of `map`, `filter`
 * and `shuffle` beside the data, as Arrow files that are no part of it.
 */

import { RowlessError } from "../../../common/errors.ts";
import { decodeText } from "../../../common/files.ts";
import { join } from "../../../common/paths.ts";
import { printable } from "../../../common/source.ts";
import { bytesAt } from "../../stores/index.ts";

const INFO = "dataset_info.json";
const STATE = "state.json";
const SPLITS = "dataset_dict.json";

/** A cached result, or one that was still being written. */
const CACHE_FILE = /^(?:cache-.*\.arrow|tmp\w{8})$/;

interface Manifest {
  readonly splits?: unknown;
  readonly _data_files?: unknown;
  readonly _indices_data_files?: unknown;
}

const badTable = (message: string): RowlessError => new RowlessError("bad-table", printable(message));

async function readDatasetManifest(path: string): Promise<Manifest> {
  const text = decodeText(await bytesAt(path, "text"), path);
  try {
    return Object(JSON.parse(text));
  } catch {
    throw badTable(`${path} is not valid JSON, so the files of its Hugging Face dataset are unknown`);
  }
}

function checkedNames(listed: unknown, manifest: string, names: readonly string[]): string[] {
  if (!Array.isArray(listed)) throw badTable(`${manifest} does not list the files of its Hugging Face dataset`);
  const present = new Set(names);
  for (const name of listed) if (!present.has(name)) throw badTable(`${manifest} lists ${name}, which is not there`);
  return listed;
}

async function savedFiles(path: string, names: readonly string[]): Promise<string[]> {
  const { _data_files: files, _indices_data_files: indices } = await readDatasetManifest(path);
  const entries = Array.isArray(files) ? files : undefined;
  // Releases before 2.0 could save whole files along with a choice of their rows.
  const isSliced = entries?.some((file) => file?.skip > 0 || (file?.take ?? -1) >= 0);
  if (isSliced || (Array.isArray(indices) && indices.length > 0)) {
    throw new RowlessError("unsupported", `${printable(path)} picks its rows by indices or by a slice`, {
      hint: "call flatten_indices() on the Hugging Face dataset, and save it again",
    });
  }
  const listed = entries?.map((file) => file?.filename);
  return checkedNames(listed, path, names);
}

export const mayBeDataset = (names: readonly string[]): boolean =>
  names.includes(SPLITS) || names.includes(STATE) || names.includes(INFO);

/**
 * The entries of a dataset's folder that may hold rows, in the order of the rows. Any other folder keeps all of
 * `names`.
 */
export async function datasetEntries(folder: string, names: readonly string[]): Promise<readonly string[]> {
  if (names.includes(SPLITS)) {
    const path = join(folder, SPLITS);
    const splits = checkedNames((await readDatasetManifest(path)).splits, path, names);
    return names.filter((name) => splits.includes(name));
  }
  const hasInfo = names.includes(INFO);
  if (names.includes(STATE)) {
    const path = join(folder, STATE);
    // Other programs write a state.json too.
    const isSaved = hasInfo || (await readDatasetManifest(path).catch(() => undefined))?._data_files !== undefined;
    if (isSaved) return savedFiles(path, names);
  }
  return hasInfo ? names.filter((name) => !CACHE_FILE.test(name)) : names;
}
