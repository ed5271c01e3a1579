import type { AddressSet } from "./address-set.ts";
import type { Binding } from "./binding.ts";

/**
 * What a mask is made of.
 * @internal
 */
export interface MaskParts {
  readonly mode: "allow" | "block";
  readonly set: AddressSet;
  readonly binding: Binding | null;
  /** Whether some of the set was read from Lance's format, in which a dataset's stable row ids replace addresses. */
  readonly isFromLance?: boolean;
}
