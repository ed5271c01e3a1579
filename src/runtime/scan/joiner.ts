/** Which of a scan's row groups are joined. That depends neither on the number of threads nor on what is cached. */
import { LONG_FRAME_ROWS } from "../../columnar/frame.ts";
import type { RowGroup } from "../../storage/table.ts";
import { idOf } from "../reuse/keys.ts";
import { unlessUnreadable } from "../reuse/unreadable.ts";
import type { Candidate } from "./candidate.ts";
import { joinedGroup } from "./joined-group.ts";
import { joinedRows } from "./packed-rows.ts";

/** A scan of fewer row groups joins none, so a look-up finds its columns in the cache whichever others it reads. */
const MIN_GROUPS = 8;
const MAX_MEMBER_ROWS = 2 ** 14;
const MAX_MEMBERS = 256;
/** The most that the columns of a joined group take. */
const MAX_BYTES = 2 ** 22;
/** Each column goes through all the files, which must stay open meanwhile. A large one is not held in memory. */
const MAX_FILE_BYTES = 2 ** 22;
const LARGE_FILE_BYTES = MAX_FILE_BYTES / 8;
/** A larger column takes longer to decode than its indexes, which may rule it out, take to read. */
const MAX_INDEXED_BYTES = 2 ** 17;

export interface JoinedFields {
  readonly read: readonly number[];
  /** Those that a filter reads. */
  readonly filtered: readonly number[];
}

function joined(members: readonly Candidate[]): Candidate {
  const groups = members.map(({ group }) => group);
  const places = members.map(({ fragment, group: { offset, length } }) => ({ fragment, offset, length }));
  const group = joinedGroup(groups, places);
  const eligible = members.reduce((sum, member) => sum + member.eligible, 0);
  const source: Candidate["source"] = {
    id: 0,
    identity: {
      name: "",
      // A table gives the very same row group only for as long as its values stay the same.
      get version(): string {
        return members.map((it) => `${idOf(it.group)} ${it.fragment} ${it.deleted && idOf(it.deleted.bitmap)}`).join();
      },
    },
    bounds: group.bounds,
    deleted: async () => null,
    rowGroups: async () => [group],
  };
  const rows = eligible === group.length ? null : joinedRows(members, eligible);
  return { source, fragment: 0, group, rows, eligible, deleted: null, share: undefined };
}

export class Joiner {
  readonly #fields: JoinedFields;
  readonly #members: Candidate[] = [];
  /** How many candidates came before the members. */
  #before = 0;
  #rows = 0;
  #bytes = 0;
  #fileBytes = 0;

  constructor(fields: JoinedFields) {
    this.#fields = fields;
  }

  /** Takes the next candidate, and adds to `ready` those that are to be read now. */
  add(candidate: Candidate, ready: Candidate[]): void {
    const { group, source } = candidate;
    const bytes = this.#before < MIN_GROUPS ? Number.POSITIVE_INFINITY : this.#bytesOf(group);
    if (!(2 * bytes <= MAX_BYTES)) {
      this.flush(ready);
      this.#before++;
      ready.push(candidate);
      return;
    }
    const fileBytes = Math.min(LARGE_FILE_BYTES, group.paged?.fileBytes as number);
    const members = this.#members;
    if (
      this.#rows + group.length > LONG_FRAME_ROWS ||
      this.#bytes + bytes > MAX_BYTES ||
      this.#fileBytes + fileBytes > MAX_FILE_BYTES
    )
      this.flush(ready);
    if (members[members.length - 1]?.source !== source) this.#fileBytes += fileBytes;
    members.push(candidate);
    this.#rows += group.length;
    this.#bytes += bytes;
    // The first are shorter, so that a scan that stops early has opened few files.
    if (members.length === Math.min(MAX_MEMBERS, 3 * this.#before)) this.flush(ready);
  }

  flush(ready: Candidate[]): void {
    const members = this.#members.splice(0);
    if (members.length > 0) ready.push(members.length === 1 ? members[0] : joined(members));
    this.#before += members.length;
    this.#rows = 0;
    this.#bytes = 0;
    this.#fileBytes = 0;
  }

  /** What the columns that are read take. It is infinite if the group is to be read by itself. */
  #bytesOf({ paged, length, resident }: RowGroup): number {
    if (!paged?.joinable || !paged.fileBytes || resident || length > MAX_MEMBER_ROWS) return Number.POSITIVE_INFINITY;
    const { read, filtered } = this.#fields;
    let total = 0;
    try {
      for (let i = 0; i < read.length; i++) {
        const { bytes } = paged.joinable(read[i]);
        const mayBeSkipped = bytes > MAX_INDEXED_BYTES && filtered.includes(read[i]) && paged.hasIndexes(read[i]);
        total += mayBeSkipped ? Number.POSITIVE_INFINITY : bytes;
      }
    } catch (error) {
      return unlessUnreadable(error) ?? Number.POSITIVE_INFINITY;
    }
    return total;
  }
}
