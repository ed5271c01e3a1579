/**
 * Masks as Arrow IPC. As in Lance, one binary column has two slots, the block set and then the allow set, and a null is
 * an absent set. The schema's metadata adds a format version and the binding.
 */
import {
  Binary,
  DataType,
  Field,
  RecordBatch,
  Schema,
  Table,
  tableFromIPC,
  tableToIPC,
  vectorFromArray,
} from "apache-arrow";
import { RowlessError } from "../errors.ts";
import { difference } from "../mask/address-set.ts";
import type { Binding, BoundFragment } from "../mask/binding.ts";
import { decodeSet, encodeSet } from "../mask/lance-bytes.ts";
import type { MaskParts } from "../mask/row-mask.ts";
import { clip, printable } from "../source.ts";

const VERSION = 1;
const VERSION_KEY = "rowless.mask.version";
const BINDING_KEY = "rowless.mask.binding";

export function encodeArrowMask({ mode, set, binding }: MaskParts): Uint8Array {
  const bytes = encodeSet(set);
  const slots = vectorFromArray(mode === "block" ? [bytes, null] : [null, bytes], new Binary());
  const metadata = new Map([[VERSION_KEY, String(VERSION)]]);
  if (binding) metadata.set(BINDING_KEY, JSON.stringify(binding));
  const schema = new Schema([new Field("mask", new Binary(), true)], metadata);
  return tableToIPC(new Table(new RecordBatch(schema, new Table({ mask: slots }).batches[0].data)), "file");
}

const isFragment = (given: Partial<BoundFragment> | null): boolean =>
  typeof given?.id === "number" &&
  given.id >>> 0 === given.id &&
  typeof given.name === "string" &&
  typeof given.version === "string";

function bindingIn(text: string): Binding {
  const { table, fragments, pinned }: Binding = JSON.parse(text);
  const differ = (key: "id" | "name"): boolean => new Set(fragments.map((each) => each[key])).size === fragments.length;
  const isWhole = typeof table === "string" && typeof pinned === "boolean" && fragments.every(isFragment);
  if (!isWhole || !differ("id") || !differ("name")) throw new TypeError("the binding has another shape");
  return { table, fragments, pinned };
}

export function decodeArrowMask(bytes: Uint8Array, path: string): MaskParts {
  const refuse = (fault: string, hint?: string, cause?: unknown): never => {
    throw new RowlessError("bad-mask", `mask file ${printable(path)} ${fault}`, { hint, cause });
  };
  const orRefuse = <T>(read: () => T, fault: string): T => {
    try {
      return read();
    } catch (cause) {
      return refuse(fault, undefined, cause);
    }
  };

  const table = orRefuse(() => tableFromIPC(bytes), "is damaged, or is not an Arrow file");
  const { metadata, fields } = table.schema;
  const version = metadata.get(VERSION_KEY) ?? String(VERSION);
  if (version !== String(VERSION))
    refuse(
      `has format version ${printable(clip(version, 20))}, and this rowless reads version ${VERSION}`,
      "upgrade rowless, or make the mask again",
    );
  const isBinary = fields.length === 1 && (DataType.isBinary(fields[0].type) || DataType.isLargeBinary(fields[0].type));
  if (!isBinary || table.numRows !== 2)
    refuse(
      "is not a mask, which is one binary column of two rows",
      "make one from a table of addresses with rowless mask create -c 'SELECT _rowaddr FROM t WHERE …'",
    );

  const [block, allow] = [0, 1].map((slot) => {
    const body: Uint8Array | null = orRefuse(() => table.getChildAt(0)?.get(slot), "is damaged");
    return body && decodeSet(body, path);
  });
  const written = metadata.get(BINDING_KEY);
  const binding = written === undefined ? null : orRefuse(() => bindingIn(written), "has a damaged list of data files");
  const set = allow && block ? difference(allow, block) : (allow ?? block ?? new Map());
  if (binding && !binding.pinned) {
    const ids = new Set(binding.fragments.map(({ id }) => id));
    for (const id of set.keys()) if (!ids.has(id)) refuse(`is damaged: it names no data file for fragment ${id}`);
  }
  return { mode: allow ? "allow" : "block", set, binding };
}
