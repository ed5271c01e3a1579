/**
 * Masks as Arrow IPC. As in Lance, one binary column has two slots, the block set and then the allow set, and a null is
 * an absent set. The schema's metadata adds a format version and the binding.
 */
import { Binary, DataType, Field, RecordBatch, Schema, Table, tableToIPC, vectorFromArray } from "apache-arrow";
import { Messages } from "../../columnar/arrow/ipc/messages.ts";
import { ipc } from "../../columnar/arrow/ipc/read.ts";
import { readerOf } from "../../columnar/values.ts";
import { RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import { BINARY } from "../../expr/types.ts";
import { difference } from "../address-set.ts";
import type { Binding, BoundFragment } from "../binding.ts";
import { isIdentity } from "../identity.ts";
import type { MaskParts } from "../parts.ts";
import { decodeSet, encodeSet } from "./lance-bytes.ts";

const VERSION = 1;
const VERSION_KEY = "rowless.mask.version";
const BINDING_KEY = "rowless.mask.binding";
const LANCE_KEY = "rowless.mask.lance";

export function encodeArrowMask({ mode, set, binding, isFromLance }: MaskParts): Uint8Array {
  const bytes = encodeSet(set);
  const slots = vectorFromArray(mode === "block" ? [bytes, null] : [null, bytes], new Binary());
  const metadata = new Map([[VERSION_KEY, String(VERSION)]]);
  metadata.set(BINDING_KEY, JSON.stringify(binding));
  if (isFromLance) metadata.set(LANCE_KEY, "true");
  const schema = new Schema([new Field("mask", new Binary(), true)], metadata);
  return tableToIPC(new Table(new RecordBatch(schema, new Table({ mask: slots }).batches[0].data)), "file");
}

const isFragment = (given: Partial<BoundFragment> | null): boolean =>
  typeof given?.id === "number" && given.id >>> 0 === given.id && isIdentity(given);

function parseBinding(text: string): Binding {
  const { table, fragments, pinned }: Binding = JSON.parse(text);
  const differ = (key: "id" | "name"): boolean => new Set(fragments.map((each) => each[key])).size === fragments.length;
  const isWhole = typeof table === "string" && typeof pinned === "boolean" && fragments.every(isFragment);
  if (!isWhole || !differ("id") || !differ("name")) throw new TypeError("the binding is malformed");
  return { table, fragments, pinned };
}

/** Undefined unless the file is one binary column of two rows. Arrow's own reader can hang on a damaged length. */
async function readMaskSlots(file: Blob): Promise<(Uint8Array | null)[] | undefined> {
  const { fields, groups } = await ipc.open(file);
  const isBinary = fields.length === 1 && (DataType.isBinary(fields[0].type) || DataType.isLargeBinary(fields[0].type));
  if (!isBinary || groups.reduce((sum, { length }) => sum + length, 0) !== 2) return undefined;
  const slots: (Uint8Array | null)[] = [];
  for (const group of groups) {
    const read = readerOf((await group.read([{ index: 0, type: BINARY }]))[0]);
    for (let row = 0; row < group.length; row++) slots.push(read(row) as Uint8Array | null);
  }
  return slots;
}

export async function decodeArrowMask(bytes: Uint8Array, path: string): Promise<MaskParts> {
  const refuse = (fault: string, hint?: string, cause?: unknown): never => {
    throw new RowlessError("bad-mask", `mask file ${printable(path)} ${fault}`, { hint, cause });
  };
  const orRefuse = async <T>(read: () => T | Promise<T>, fault: string): Promise<T> => {
    try {
      return await read();
    } catch (cause) {
      return refuse(fault, undefined, cause);
    }
  };

  const file = new Blob([bytes as Uint8Array<ArrayBuffer>]);
  const { metadata } = await orRefuse(() => new Messages(file).schema(), "is damaged, or is not an Arrow file");
  const version = metadata.get(VERSION_KEY) ?? String(VERSION);
  if (version !== String(VERSION))
    refuse(
      `has format version ${printable(clip(version, 20))}, and this rowless reads version ${VERSION}`,
      "upgrade rowless, or make the mask again",
    );
  const slots =
    (await orRefuse(() => readMaskSlots(file), "is damaged")) ??
    refuse(
      "is not a mask, which is one binary column of two rows",
      "make one from a table of addresses with rowless mask create -c 'SELECT _rowaddr FROM t WHERE …'",
    );

  const [block, allow] = slots.map((body) => body && decodeSet(body, path));
  // The two keys come together, so that damage to one cannot pass a bound mask off as plain addresses.
  if (metadata.has(VERSION_KEY) !== metadata.has(BINDING_KEY)) refuse("is damaged: part of its metadata is missing");
  const written = metadata.get(BINDING_KEY) ?? "null";
  const binding =
    written === "null" ? null : await orRefuse(() => parseBinding(written), "has a damaged list of data files");
  const set = allow && block ? difference(allow, block) : (allow ?? block ?? new Map());
  if (binding && !binding.pinned) {
    const ids = new Set(binding.fragments.map(({ id }) => id));
    for (const id of set.keys()) if (!ids.has(id)) refuse(`is damaged: it names no data file for fragment ${id}`);
  }
  const isFromLance = metadata.has(LANCE_KEY) || !metadata.has(VERSION_KEY);
  return { mode: allow ? "allow" : "block", set, binding, isFromLance };
}
