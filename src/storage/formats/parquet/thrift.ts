/** Writing Thrift's compact protocol. */
import { type Struct, TAG, type Thrift } from "./thrift-reader.ts";

export { decodeLeadingStruct, decodeStruct, type Struct } from "./thrift-reader.ts";

function tagOf(value: Thrift): number {
  if (typeof value === "boolean") return value ? TAG.true : TAG.false;
  if (typeof value === "number") return TAG.i32;
  if (typeof value === "bigint") return TAG.i64;
  if (value instanceof Int8Array) return TAG.i8;
  if (value instanceof Uint8Array) return TAG.binary;
  return Array.isArray(value) ? TAG.list : TAG.struct;
}

function putVarint(out: number[], value: bigint): void {
  let rest = value;
  for (; rest > 127n; rest >>= 7n) out.push(Number(rest & 127n) | 128);
  out.push(Number(rest));
}

function putList(out: number[], items: readonly Thrift[]): void {
  out.push((Math.min(items.length, 15) << 4) | (typeof items[0] === "boolean" ? TAG.true : tagOf(items[0] ?? {})));
  if (items.length >= 15) putVarint(out, BigInt(items.length));
  for (const item of items) put(out, item);
}

function putStruct(out: number[], struct: Struct): void {
  let last = 0;
  for (const [key, value] of Object.entries(struct)) {
    if (value === undefined) continue;
    const id = Number(key.slice("field_".length));
    const step = id > last && id - last <= 15 ? id - last : 0;
    out.push((step << 4) | tagOf(value));
    if (step === 0) put(out, id);
    // A boolean field is all in its tag.
    if (typeof value !== "boolean") put(out, value);
    last = id;
  }
  out.push(0);
}

function put(out: number[], value: Thrift): void {
  if (typeof value === "boolean") out.push(tagOf(value));
  else if (typeof value !== "object") putVarint(out, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n));
  else if (value instanceof Int8Array) out.push(value[0]);
  else if (value instanceof Uint8Array) {
    putVarint(out, BigInt(value.length));
    for (const byte of value) out.push(byte);
  } else if (Array.isArray(value)) putList(out, value);
  else putStruct(out, value as Struct);
}

export function encodeStruct(struct: Struct): Uint8Array {
  const out: number[] = [];
  putStruct(out, struct);
  return Uint8Array.from(out);
}
