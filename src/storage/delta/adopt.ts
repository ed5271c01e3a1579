/** Files that another engine wrote into a folder of the table, described for a commit from their footers alone. */
import { open, readdir, rm } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { unescape as decodePercents } from "node:querystring";
import { ioError } from "../../common/files.ts";
import { unconstrained } from "../../plan/types.ts";
import { openDataFile, rowGroupsOf } from "../data-file.ts";
import { diskFile } from "../stores/local-file.ts";
import { syncFolder } from "./commit.ts";
import type { Description } from "./describe.ts";
import type { NewFile } from "./file-writer.ts";
import { partitionText, partitionValueOf } from "./partitions.ts";
import { uriOf } from "./paths.ts";
import { statsJson } from "./write-stats.ts";

async function sync(path: string): Promise<void> {
  const file = await open(path);
  await file.sync().finally(() => file.close());
}

/** The data files beneath a folder, synced. All else there is removed. */
async function sift(folder: string): Promise<string[]> {
  const found: string[][] = [];
  for (const entry of (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (/^[._]/.test(entry.name)) await rm(path, { recursive: true });
    else found.push(entry.isDirectory() ? await sift(path) : await sync(path).then(() => [path]));
  }
  await syncFolder(folder);
  return found.flat();
}

/** Each file lies under a `name=text` folder for each partition column. `valueIn` gives the value in such a text. */
export async function adoptFiles(
  table: string,
  folder: string,
  { fields, partitionedBy }: Description,
  valueIn: (text: string) => string,
): Promise<{ files: NewFile[]; rows: number }> {
  const paths = await sift(join(table, folder)).catch((error) => Promise.reject(ioError(join(table, folder), error)));
  await syncFolder(table);
  const stored = fields
    .filter(({ name }) => !partitionedBy.includes(name))
    .map((field) => ({ ...field, type: unconstrained(field.type) }));
  const adopted = { files: [] as NewFile[], rows: 0 };
  for (const path of paths) {
    const [file, parts] = [await diskFile(path), relative(table, path).split(sep)];
    const groups = rowGroupsOf(await openDataFile(file, "parquet"), stored, new Map());
    const rows = groups.reduce((sum, { length }) => sum + length, 0);
    if (rows === 0) {
      await rm(path);
      continue;
    }
    const partitions = partitionedBy.map((name, i) => {
      const field = fields.find((each) => each.name === name) as (typeof fields)[number];
      const partitionValues = { [name]: valueIn(decodePercents(parts[i + 1].replace(/^[^=]*=/, ""))) };
      return [name, partitionText(partitionValueOf({ path, partitionValues }, field), field.type)];
    });
    // Where there is a NaN, Spark's Parquet writer leaves it in a bound or gives none.
    const columns = stored.map(({ name, type }, i) => {
      const bounds = groups.map((group) => group.bounds(i));
      const nulls = bounds.reduce((sum, each) => sum + (each?.nulls ?? Number.NaN), 0);
      return { name, type, bounds, nulls: Number.isNaN(nulls) ? undefined : nulls };
    });
    const stats = statsJson(rows, columns);
    adopted.files.push({
      path: uriOf(parts.join("/")),
      partitionValues: Object.fromEntries(partitions),
      size: file.size,
      stats,
    });
    adopted.rows += rows;
  }
  return adopted;
}
