/** Finding a table's latest state: from its newest checkpoint at first, and then by the commits since. */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { RowlessError } from "../../errors.ts";
import { printable } from "../../source.ts";
import { decodeText, ioError } from "../../text.ts";
import { stampOf } from "../stamp.ts";
import { damaged, parseCommit } from "./actions.ts";
import { commitPath, logFolder } from "./paths.ts";
import { Replay, type State } from "./replay.ts";

/** The files of a log are small, and a call that waits costs several times the read. */
function ifPresent<T>(path: string, read: (path: string) => T): T | undefined {
  try {
    return read(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw ioError(path, error);
  }
}

interface Checkpoint {
  readonly version: number;
  readonly parts: string[];
}

const VERSIONED = /^(\d{20})\.(?:json|checkpoint\.(?:.+\.)?(?:parquet|json))$/;
const CHECKPOINT = /^(\d{20})\.checkpoint\.(?:\d{10}\.(\d{10})\.)?parquet$/;
const V2_CHECKPOINT = /^\d{20}\.checkpoint\.[\da-f-]{36}\./;

/** Those that have all their parts, newest first. */
function checkpointsIn(folder: string, names: readonly string[]): Checkpoint[] {
  const found = new Map<string, Checkpoint & { readonly count: number }>();
  for (const name of names) {
    const [, version, count = "1"] = CHECKPOINT.exec(name) ?? [];
    if (version === undefined) continue;
    const checkpoint = found.get(version + count) ?? { version: Number(version), count: Number(count), parts: [] };
    checkpoint.parts.push(join(folder, name));
    found.set(version + count, checkpoint);
  }
  return [...found.values()].filter(({ parts, count }) => parts.length === count).sort((a, b) => b.version - a.version);
}

/** A replay, and the last file that went into it. Logs are cleaned oldest first: while that one stays, all later do. */
interface Position {
  readonly replay: Replay;
  path: string;
  stamp: string | undefined;
}

export class DeltaLog {
  /** Compiling a script and running it both need the log, and should replay it once. */
  static readonly #open = new Map<string, WeakRef<DeltaLog>>();
  static readonly #collected = new FinalizationRegistry((table: string) => {
    if (!DeltaLog.#open.get(table)?.deref()) DeltaLog.#open.delete(table);
  });

  static of(table: string): DeltaLog {
    let log = DeltaLog.#open.get(table)?.deref();
    if (!log) {
      log = new DeltaLog(table);
      DeltaLog.#open.set(table, new WeakRef(log));
      DeltaLog.#collected.register(log, table);
    }
    return log;
  }

  readonly table: string;
  #position: Position | undefined;

  private constructor(table: string) {
    this.table = table;
  }

  /** Undefined if nothing has been committed. */
  async latest(): Promise<State | undefined> {
    let position = this.#position;
    if (position && stampOf(position.path) === position.stamp) this.#advance(position);
    else position = await this.#load();
    this.#position = position;
    if (!position) return undefined;
    const { replay } = position;
    if (replay.protocol && replay.metadata) return replay as State;
    throw damaged(logFolder(this.table), `has no ${replay.protocol ? "metaData" : "protocol"} action`);
  }

  async existing(): Promise<State> {
    const state = await this.latest();
    if (state) return state;
    const hint = "to make one, declare its columns: CREATE TABLE name (…) USING delta LOCATION '…'";
    throw new RowlessError("bad-table", `there is no Delta table at ${printable(this.table)}`, { hint });
  }

  /** It goes by name, since a listing made during a commit can skip one. */
  #advance(position: Position): void {
    for (const { replay } = position; ; ) {
      const path = commitPath(this.table, replay.version + 1);
      const stamp = stampOf(path);
      const bytes = stamp && ifPresent(path, () => readFileSync(path));
      if (!bytes) return;
      replay.apply(replay.version + 1, parseCommit(decodeText(bytes, path, "commit"), path));
      Object.assign(position, { path, stamp });
    }
  }

  /** A checkpoint only saves time, so one that cannot be read is passed over if the log reaches back past it. */
  async #load(): Promise<Position | undefined> {
    const folder = logFolder(this.table);
    const names = (ifPresent(folder, () => readdirSync(folder)) ?? []).filter((name) => VERSIONED.test(name));
    if (names.length === 0) return undefined;
    const newest = names.reduce((most, name) => Math.max(most, Number.parseInt(name, 10)), 0);
    let unread: unknown;
    for (const checkpoint of checkpointsIn(folder, names)) {
      const position = await this.#from(checkpoint).catch((error) => {
        unread ??= error;
      });
      if (position) return this.#upTo(newest, position, names, unread);
    }
    return this.#upTo(newest, { replay: new Replay(), path: folder, stamp: undefined }, names, unread);
  }

  async #from({ version, parts }: Checkpoint): Promise<Position> {
    const { readCheckpoint } = await import("./read-checkpoint.ts");
    const position = { replay: new Replay(), path: parts[0], stamp: stampOf(parts[0]) };
    for (const part of parts) position.replay.apply(version, await readCheckpoint(part));
    // A checkpoint can outlast the commits after it, so its own commit is the better witness.
    const path = commitPath(this.table, version);
    const stamp = stampOf(path);
    return stamp ? { ...position, path, stamp } : position;
  }

  #upTo(newest: number, position: Position, names: readonly string[], unread: unknown): Position {
    let next = position.replay.version + 1;
    while (next <= newest && existsSync(commitPath(this.table, next))) next++;
    if (next > newest) this.#advance(position);
    if (position.replay.version >= newest) return position;
    if (unread) throw unread;
    if (names.some((name) => V2_CHECKPOINT.test(name)))
      throw new RowlessError(
        "unsupported",
        `the Delta feature v2Checkpoint is not supported: ${printable(this.table)}`,
      );
    throw damaged(logFolder(this.table), `lacks version ${next}, so its versions are not contiguous`);
  }
}
