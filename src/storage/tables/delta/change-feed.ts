/** The change data feed: the rows that a commit deletes, updates and inserts, in files of their own. */

import { vectorOf } from "../../../columnar/values.ts";
import type { Batch } from "../../../columnar/vector.ts";
import { STRING } from "../../../expr/types.ts";
import type { Add } from "./actions.ts";
import type { TableSchema } from "./conflicts.ts";
import { DataFiles } from "./data-files.ts";
import { checkFitsFeed, fileBytesOf } from "./settings.ts";

const CHANGE_FOLDER = "_change_data";

type ChangeType = "insert" | "delete" | "update_preimage" | "update_postimage";

export class ChangeFeed {
  readonly files: DataFiles;

  constructor(table: string, { description, metadata }: TableSchema) {
    checkFitsFeed(metadata);
    const extra = [{ name: "_change_type", type: STRING }];
    this.files = new DataFiles(table, description, fileBytesOf(metadata), { folder: CHANGE_FOLDER, extra });
  }

  /** `types` has one for each row. */
  add({ length, columns }: Batch, types: readonly ChangeType[]): Promise<void> {
    return this.files.add({ length, columns: [...columns, vectorOf(types, STRING)] });
  }

  async finish(): Promise<Pick<Add, "path" | "size" | "partitionValues" | "dataChange">[]> {
    const written = await this.files.finish();
    return written.map(({ path, partitionValues, size }) => ({ path, partitionValues, size, dataChange: false }));
  }
}
