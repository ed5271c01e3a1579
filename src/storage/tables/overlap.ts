/** Whether two tables hold the same data, however their locations are spelt. */

import { statSync } from "node:fs";
import { ifPresent } from "../stores/local.ts";
import { type Footprint, liesIn } from "./footprint.ts";

export { sharesMemory } from "../../columnar/arrow/shared-memory.ts";
export { type Footprint, footprintOf } from "./footprint.ts";

const linkedInodes = new WeakMap<Footprint, ReadonlySet<string>>();

/** The inodes of the files that have several hard links. */
function linkedInodesOf(footprint: Footprint): ReadonlySet<string> {
  const known = linkedInodes.get(footprint);
  if (known) return known;
  const inodes = new Set<string>();
  for (const file of footprint.files) {
    const status = ifPresent(file, () => statSync(file, { bigint: true }));
    if (status && status.nlink > 1n && status.size > 0n) inodes.add(`${status.dev}-${status.ino}`);
  }
  linkedInodes.set(footprint, inodes);
  return inodes;
}

/** The files of the larger table are looked at only if the smaller has one with several links. */
function shareHardLink(a: Footprint, b: Footprint): boolean {
  const [smaller, larger] = a.files.size <= b.files.size ? [a, b] : [b, a];
  return [...linkedInodesOf(smaller)].some((inode) => linkedInodesOf(larger).has(inode));
}

const reachesInto = (inner: Footprint, outer: Footprint): boolean =>
  [...inner.places].some((place) => liesIn(place, outer.places));

export const overlap = (a: Footprint, b: Footprint): boolean =>
  reachesInto(a, b) || reachesInto(b, a) || (a.id !== undefined && a.id === b.id) || shareHardLink(a, b);
