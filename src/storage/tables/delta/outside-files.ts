/** The files that a Delta log names outside its table's folder, as that of a shallow clone does. */

import { decodedPath } from "../../../common/paths.ts";
import type { Add } from "./actions.ts";
import { DeltaLog } from "./log.ts";
import { needsNormalizing, pathIfLocal } from "./paths.ts";

/** By a state's list of live files, which is the same array until they change. */
const known = new WeakMap<readonly Add[], readonly string[]>();

/** Removed files count while the log remembers them, since an old version reads them. Some may be inside after all. */
export async function outsideFiles(table: string): Promise<readonly string[]> {
  const state = await DeltaLog.of(table).latest();
  if (!state) return [];
  const files =
    known.get(state.files) ??
    state
      .actions()
      .flatMap(({ add, remove }) => (add ?? remove)?.path ?? [])
      .filter((uri) => needsNormalizing(decodedPath(uri)))
      .map((uri) => pathIfLocal(table, uri) ?? uri);
  known.set(state.files, files);
  return files;
}
