/** Values on their way between threads. An array in the shared memory goes as its address, and is not copied. */
import { catchUpWithGrowth, isInSharedMemory } from "../memory/pages.ts";
import { type ArrayType, viewAt } from "../memory/region.ts";

const classes = new Map<string, object>();
const classNames = new Map<object, string>();

/** Lets instances of a class cross threads with their methods. Only their public fields go. Both sides must load it. */
export function shareClass(name: string, { prototype }: { readonly prototype: object }): void {
  classes.set(name, prototype);
  classNames.set(prototype, name);
}

/** Keys that no value of rowless has. */
const [ARRAY_TYPE, CLASS_NAME] = ["\0array", "\0class"];

type Fields = Record<string, unknown>;

/** Copies lists, maps and objects at any depth, keeping what is shared among them shared. */
function mapDeep(
  root: unknown,
  start: (value: object) => { readonly copy: object; readonly isWhole: boolean },
): unknown {
  const copies = new Map<object, object>();
  const visit = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    const known = copies.get(value);
    if (known) return known;
    if (Array.isArray(value)) {
      const items = value.some((item) => typeof item === "object" && item !== null) ? value.map(visit) : value;
      copies.set(value, items);
      return items;
    }
    if (value instanceof Map) return new Map(Array.from(value, ([key, item]) => [visit(key), visit(item)]));
    const { copy, isWhole } = start(value);
    copies.set(value, copy);
    if (!isWhole) for (const key of Object.keys(value)) (copy as Fields)[key] = visit((value as Fields)[key]);
    return copy;
  };
  return visit(root);
}

const arrayTypeNameOf = (array: ArrayBufferView): string => (array as Uint8Array)[Symbol.toStringTag];

function packedArray(array: ArrayBufferView, moved: Set<ArrayBuffer> | undefined): object {
  const { buffer, byteOffset, byteLength } = array;
  if (isInSharedMemory(array)) return { [ARRAY_TYPE]: arrayTypeNameOf(array), address: byteOffset, byteLength };
  if (buffer instanceof SharedArrayBuffer) return array;
  // A view would be sent with all of its buffer.
  const whole = byteLength === buffer.byteLength ? array : (Uint8Array.prototype.slice.call(array) as ArrayBufferView);
  const isPooled = whole.byteLength !== whole.buffer.byteLength;
  if (!isPooled && byteLength > 0) moved?.add(whole.buffer as ArrayBuffer);
  return whole;
}

/** What to post in place of a value. With `moved`, the sender gives up its ordinary arrays, whose buffers are added there. */
export const packed = (value: unknown, moved?: Set<ArrayBuffer>): unknown =>
  mapDeep(value, (part) => {
    if (ArrayBuffer.isView(part)) return { copy: packedArray(part, moved), isWhole: true };
    const prototype = Object.getPrototypeOf(part);
    const name = classNames.get(prototype);
    if (name) return { copy: { [CLASS_NAME]: name }, isWhole: false };
    return prototype === Object.prototype ? { copy: {}, isWhole: false } : { copy: part, isWhole: true };
  });

export function unpacked<Value>(value: unknown): Value {
  catchUpWithGrowth();
  return mapDeep(value, (part) => {
    const fields = part as Fields;
    if (Object.getPrototypeOf(part) !== Object.prototype) return { copy: part, isWhole: true };
    if (ARRAY_TYPE in fields) {
      const Type = (globalThis as Fields)[fields[ARRAY_TYPE] as string] as ArrayType<object>;
      const length = (fields.byteLength as number) / Type.BYTES_PER_ELEMENT;
      return { copy: viewAt(Type, fields.address as number, length), isWhole: true };
    }
    const prototype = classes.get(fields[CLASS_NAME] as string);
    return { copy: prototype ? Object.create(prototype) : {}, isWhole: false };
  }) as Value;
}
