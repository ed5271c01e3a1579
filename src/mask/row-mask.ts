import { types } from "node:util";
import { describe, RowlessError } from "../common/errors.ts";
import { checkLimit } from "../common/limits.ts";
import { type AddressSet, contains, difference, intersection, setOf, sizeOf, union } from "./address-set.ts";
import { checkedAddress, checkedAddresses } from "./addresses.ts";
import { alignFragmentIds, type Binding } from "./binding.ts";
import { decodeSet, encodeSet } from "./files/lance-bytes.ts";
import type { MaskParts } from "./parts.ts";

// These two reach the private fields without adding to the class's public face.
/** @internal */
export let maskPartsOf: (mask: RowMask) => MaskParts;
/** @internal */
export let maskOf: (parts: MaskParts) => RowMask;

/** Apache Arrow is slow to load, so the Arrow form is imported on first use. */
const loadArrowCodec = () => import("./files/arrow.ts");

/** An immutable choice of rows by address, `fragment << 32 | offset`: those in a set, or all but those. */
export class RowMask {
  readonly #mode: "allow" | "block";
  readonly #set: AddressSet;
  readonly #binding: Binding | null;
  readonly #isFromLance: boolean;

  static {
    maskPartsOf = (mask) => ({
      mode: mask.#mode,
      set: mask.#set,
      binding: mask.#binding,
      isFromLance: mask.#isFromLance,
    });
    maskOf = ({ mode, set, binding, isFromLance }) => new RowMask(mode, set, binding, isFromLance);
  }

  private constructor(mode: "allow" | "block", set: AddressSet, binding: Binding | null = null, isFromLance = false) {
    if (!(set instanceof Map))
      throw new RowlessError("usage", "make a mask with RowMask.allow, RowMask.block or RowMask.fromBytes");
    this.#mode = mode;
    this.#set = set;
    this.#binding = binding;
    this.#isFromLance = isFromLance;
  }

  /**
   * Only these rows. With no addresses, no rows.
   * @example RowMask.allow([0, 2, (1n << 32n) | 7n])
   */
  static allow(addresses: Iterable<bigint | number>): RowMask {
    return new RowMask("allow", setOf(checkedAddresses(addresses)));
  }

  /** Every row but these. With no addresses, all rows. */
  static block(addresses: Iterable<bigint | number>): RowMask {
    return new RowMask("block", setOf(checkedAddresses(addresses)));
  }

  /**
   * Reads Lance's serialized row-address tree map, which does not record its mode.
   * @example RowMask.fromBytes(await readFile("eligible.mask"), "allow")
   */
  static fromBytes(bytes: Uint8Array, mode: "allow" | "block"): RowMask {
    checkBytes("RowMask.fromBytes", bytes);
    if (mode !== "allow" && mode !== "block")
      throw new RowlessError("usage", `a mask's mode is "allow" or "block", not ${describe(mode)}`);
    return new RowMask(mode, decodeSet(bytes), null, true);
  }

  /**
   * Reads what `serialize` gave, or the bytes of any `*.arrow` mask file, with its mode and its binding.
   * @example await RowMask.deserialize(await readFile("eligible.arrow"))
   */
  static async deserialize(bytes: Uint8Array): Promise<RowMask> {
    checkBytes("RowMask.deserialize", bytes);
    checkLimit("maskFile", bytes.length);
    const { decodeArrowMask } = await loadArrowCodec();
    return maskOf(await decodeArrowMask(bytes, "given to RowMask.deserialize"));
  }

  /** Whether the set holds the rows to keep or the rows to remove. */
  get mode(): "allow" | "block" {
    return this.#mode;
  }

  /** The number of addresses in the set, whichever the mode. A whole fragment counts as 2^32. */
  get size(): bigint {
    return sizeOf(this.#set);
  }

  /** Whether the mask selects the row. A block mask selects those that are not in its set. */
  has(address: bigint | number): boolean {
    return contains(this.#set, checkedAddress(address)) === (this.#mode === "allow");
  }

  /** The rows that both select. It is a block mask only if both are. */
  and(other: RowMask): RowMask;
  and(other: RowMask, surplus?: unknown): RowMask {
    refuseSecondMask(surplus);
    const { ours, theirs, binding } = alignFragmentIds(maskPartsOf(this), maskPartsOf(checkedMask(other)));
    const combined = (mode: "allow" | "block", set: AddressSet): RowMask =>
      new RowMask(mode, set, binding, this.#isFromLance || other.#isFromLance);
    if (this.#mode === "allow")
      return combined("allow", (other.#mode === "allow" ? intersection : difference)(ours, theirs));
    return other.#mode === "allow"
      ? combined("allow", difference(theirs, ours))
      : combined("block", union(ours, theirs));
  }

  /** The rows that either selects. It is an allow mask only if both are. */
  or(other: RowMask): RowMask;
  or(other: RowMask, surplus?: unknown): RowMask {
    refuseSecondMask(surplus);
    return this.not().and(checkedMask(other).not()).not();
  }

  /** The same set in the other mode. */
  not(): RowMask {
    return new RowMask(this.#mode === "allow" ? "block" : "allow", this.#set, this.#binding, this.#isFromLance);
  }

  /** The set in Lance's format. Keep `mode` beside it. The bytes are bound to no table: `serialize` keeps both. */
  toBytes(): Uint8Array {
    return encodeSet(this.#set);
  }

  /**
   * The bytes of a `*.arrow` mask file, which keep the mode and the binding. `RowMask.deserialize` reads them.
   * @example await writeFile("eligible.arrow", await mask.serialize())
   */
  async serialize(): Promise<Uint8Array> {
    const bytes = (await loadArrowCodec()).encodeArrowMask(maskPartsOf(this));
    checkLimit("maskFile", bytes.length);
    return bytes;
  }
}

function checkBytes(call: string, given: unknown): void {
  if (!types.isUint8Array(given)) throw new RowlessError("usage", `${call} takes a Uint8Array, not ${describe(given)}`);
}

function checkedMask(given: unknown): RowMask {
  if (given instanceof RowMask) return given;
  throw new RowlessError("usage", `a mask combines with another RowMask, not ${describe(given)}`);
}

/** Any other surplus argument is ignored. Ignoring a mask would show rows that the caller meant to hide. */
function refuseSecondMask(surplus: unknown): void {
  if (surplus instanceof RowMask)
    throw new RowlessError("usage", "masks combine two at a time", { hint: "write a.and(b).and(c)" });
}
