/** A row group as plain data, from which any thread can read it. */
import { deserialize, serialize } from "node:v8";
import { copyOf } from "../../columnar/concat.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import { asRowlessError, RowlessError } from "../../common/errors.ts";
import { memoized } from "../../common/memoized.ts";
import type { Region } from "../../common/memory/region.ts";
import { copyInto, inRegion } from "../../common/memory/scratch.ts";
import { isObjectPath } from "../../common/paths.ts";
import { rowGroupsFrom } from "../../storage/formats/data-file.ts";
import { FetchedFile } from "../../storage/stores/fetched-file.ts";
import { StampedCache } from "../../storage/stores/stamped-cache.ts";
import type { FetchedRange, GroupOrigin, RowGroup } from "../../storage/table.ts";
import { originKeyOf } from "../reuse/keys.ts";
import { partsOfGroup } from "./cut.ts";
import { joinedGroup, type Place, type ScannedGroup } from "./joined-group.ts";

/** An origin lists all of a table's fields, so it travels as bytes, which a thread decodes only to open the file. */
interface EncodedOrigin {
  readonly path: string;
  readonly key: string;
  readonly origin: Uint8Array;
}

const encoded = memoized(
  (origin: GroupOrigin): EncodedOrigin => ({ path: origin.path, key: originKeyOf(origin), origin: serialize(origin) }),
);

type Contents =
  /** A data file, with the ranges of it that were fetched if it is remote. */
  | { readonly file: EncodedOrigin; readonly ranges?: readonly FetchedRange[] }
  | { readonly columns: ReadonlyMap<number, ColumnVector> }
  | { readonly members: readonly SerializedGroup[] }
  /** Why it could not be fetched or read. That is thrown in its turn. */
  | { readonly failure: Pick<RowlessError, "code" | "message" | "hint"> };

export type SerializedGroup = Pick<ScannedGroup, "offset" | "length" | "places"> & Contents;

export const isInLocalFile = ({ origin, members }: ScannedGroup): boolean =>
  members ? members.every(isInLocalFile) : origin !== undefined && !isObjectPath(origin.path);

/** A group that `isInLocalFile`. The groups of one file share what names it, so a message has that once. */
export const serializedLocalGroup = ({ offset, length, origin, members, places }: ScannedGroup): SerializedGroup =>
  members
    ? { offset, length, places, members: members.map(serializedLocalGroup) }
    : { offset, length, file: encoded(origin as GroupOrigin) };

/** A group that is not in a local file. Unless it was `fetched`, the fields are read here. What is copied goes to `copies`. */
export async function serializedGroup(
  group: RowGroup,
  fields: readonly number[],
  fetched: Promise<FetchedRange[]> | undefined,
  copies: Region | undefined,
): Promise<SerializedGroup> {
  const { offset, length, origin } = group;
  try {
    if (origin && fetched) {
      const ranges = (await fetched).map(({ start, bytes }) => {
        const copy = copies?.array(Uint8Array, bytes.length);
        if (copy) copyInto(copy, bytes);
        return { start, bytes: copy ?? bytes };
      });
      return { offset, length, ranges, file: encoded(origin) };
    }
    const vectors = fields.length > 0 ? await group.read(fields) : [];
    const columns = new Map(fields.map((field, i) => [field, inRegion(copies, () => copyOf([vectors[i]]))]));
    return { offset, length, columns };
  } catch (error) {
    const { code, message, hint } = asRowlessError(error);
    return { offset, length, failure: { code, message, hint } };
  }
}

/** The files that this thread has read, so that it parses each footer once. A worker that is idle ends, and these go. */
const LOCAL_FILES = new StampedCache<RowGroup[]>(1024);
const REMOTE_FILES = new StampedCache<{ readonly file: FetchedFile; groups?: Promise<RowGroup[]> }>(16);

function groupAmong(groups: readonly RowGroup[], { offset, length }: SerializedGroup): RowGroup {
  let low = 0;
  for (let high = groups.length; high - low > 1; ) {
    const middle = (low + high) >>> 1;
    if (groups[middle].offset <= offset) low = middle;
    else high = middle;
  }
  const group = groups[low];
  return group.length === length ? group : (partsOfGroup(group).find((part) => part.offset === offset) as RowGroup);
}

/** The local file whose group was last asked for. */
let lastFile: { readonly key: string; readonly groups: readonly RowGroup[] } | undefined;

/** As `deserializedGroup` but without waiting, if the group is in the same local file as the last. */
export function groupInLastFile(given: SerializedGroup | Promise<SerializedGroup>): RowGroup | undefined {
  if (!("file" in given) || given.ranges || given.file.key !== lastFile?.key) return undefined;
  return groupAmong(lastFile.groups, given);
}

/** The group can be read until the functions that are added to `releases` are called. */
export async function deserializedGroup(
  given: SerializedGroup | Promise<SerializedGroup>,
  releases: (() => void)[],
): Promise<ScannedGroup> {
  const serialized = await given;
  if ("members" in serialized) {
    const members: RowGroup[] = [];
    for (const member of serialized.members)
      members.push(groupInLastFile(member) ?? (await deserializedGroup(member, releases)));
    return joinedGroup(members, serialized.places as Place[]);
  }
  if ("failure" in serialized) {
    const { code, message, hint } = serialized.failure;
    throw new RowlessError(code, message, { hint });
  }
  if ("columns" in serialized) {
    const { offset, length, places, columns } = serialized;
    const read: RowGroup["read"] = async (fields) => fields.map((field) => columns.get(field) as ColumnVector);
    return { offset, length, places, resident: true, bounds: () => undefined, read };
  }
  const { ranges } = serialized;
  const { path, key, origin } = serialized.file;
  if (!ranges) {
    const groups = await LOCAL_FILES.get(path, key, () => rowGroupsFrom(deserialize(origin)));
    lastFile = { key, groups };
    return groupAmong(groups, serialized);
  }
  const open = await REMOTE_FILES.get(path, key, async () => ({ file: new FetchedFile(ranges[0]) }));
  releases.push(open.file.hold(ranges));
  open.groups ??= rowGroupsFrom(deserialize(origin), open.file);
  return groupAmong(await open.groups, serialized);
}
