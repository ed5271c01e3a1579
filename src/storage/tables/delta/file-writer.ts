/** What an append needs of whoever writes its data files. */

import type { Add } from "./actions.ts";
import type { Description } from "./describe.ts";
export type NewFile = Omit<Add, "modificationTime">;

/** What makes the files of an append. */
export interface FileWriter {
  /** Gives the files once they, and their names, are on disk. */
  write(description: Description, fileBytes: number): Promise<NewFile[]>;
  /** Removes what was written. It never throws. */
  discard(): Promise<void>;
}
