/** A Lance dataset through `@lancedb/lancedb`, which the user installs. Only the calls that are used are typed here. */

import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import type { ArrowData } from "../../../columnar/arrow/from.ts";
import type { ArrowField } from "../../../columnar/arrow/types.ts";
import { messageOf, RowlessError } from "../../../common/errors.ts";
import { optionalPackage } from "../../../common/optional-package.ts";
import { clip, printable } from "../../../common/source.ts";
import { exists } from "../../stores/index.ts";

export interface LanceResult {
  readonly numRows: number;
  getChild(name: string): { readonly data: readonly ArrowData[]; toArray(): BigUint64Array } | null;
}

interface Query {
  select(columns: readonly string[]): Query;
  offset(count: number): Query;
  limit(count: number): Query;
  toArrow(): Promise<LanceResult>;
}

export interface Dataset {
  version(): Promise<number>;
  schema(): Promise<{ readonly fields: readonly ArrowField[] }>;
  query(): Query;
}

interface LanceDb {
  connect(folder: string): Promise<{ openTable(name: string): Promise<Dataset> }>;
}

const PACKAGE = "@lancedb/lancedb";
const EXTENSION = ".lance";

const load = (): LanceDb => createRequire(import.meta.url)(optionalPackage(PACKAGE, "reading a Lance table"));

/** Does some work on a dataset, and turns Lance's errors into ours. */
export async function withLanceErrors<T>(location: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof RowlessError) throw cause;
    const message = `cannot read the Lance table ${location}: ${clip(messageOf(cause).split("\n")[0], 200)}`;
    throw new RowlessError("bad-table", printable(message), { cause });
  }
}

/** The dataset stays at the version that was the latest when it was opened. */
export async function openDataset(location: string): Promise<Dataset> {
  const lancedb = load();
  // Connecting would make the folders.
  if (!(await exists(join(location, "_versions"))))
    throw new RowlessError("bad-table", `there is no Lance dataset at ${printable(location)}`);
  if (!/^[\w.-]+\.lance$/.test(basename(location))) {
    const message = `${PACKAGE} opens only a folder named *${EXTENSION} in letters, digits and _.-: ${location}`;
    throw new RowlessError("bad-table", printable(message), { hint: "rename it, or link to it" });
  }
  return withLanceErrors(location, async () =>
    (await lancedb.connect(dirname(location))).openTable(basename(location, EXTENSION)),
  );
}

export const addressesIn = (result: LanceResult, name = "_rowaddr"): BigUint64Array =>
  result.numRows === 0 ? new BigUint64Array() : (result.getChild(name)?.toArray() ?? new BigUint64Array());
