/** A bound mask knows the data file behind each fragment id, so it follows its rows when the ids shift. */
import { RowlessError } from "../errors.ts";
import { clip, printable } from "../source.ts";
import type { AddressSet, Offsets } from "./address-set.ts";

export interface BoundFragment {
  readonly id: number;
  readonly name: string;
  readonly version: string;
}

export interface Binding {
  /** For people. A table is known by its files, whatever a script calls it. */
  readonly table: string;
  /** Every fragment that the table had, with or without a row in the set. */
  readonly fragments: readonly BoundFragment[];
  /** Unbound addresses were mixed in. They mean whatever has their id today, so the two agree only while no id shifts. */
  readonly pinned: boolean;
}

interface BoundSet {
  readonly set: AddressSet;
  readonly binding: Binding | null;
}

/** The set under the ids that its files have in `today`. `refuse` is told why there is no such set. */
export function renumbered(
  set: AddressSet,
  { fragments, pinned }: Binding,
  today: readonly BoundFragment[],
  refuse: (fault: string) => never,
): AddressSet {
  const byName = new Map(today.map((fragment) => [fragment.name, fragment]));
  const moved = new Map<number, Offsets>();
  for (const { id, name, version } of fragments) {
    const fault = (what: string): never => refuse(`${printable(clip(name, 200))} ${what}`);
    const now = byName.get(name) ?? fault("is not in the table");
    if (now.version !== version) fault("was rewritten");
    if (pinned && now.id !== id) fault(`is now fragment ${now.id}, not ${id}, and part of the mask is plain addresses`);
    const offsets = set.get(id);
    if (offsets) moved.set(now.id, offsets);
  }
  return pinned ? set : moved;
}

/** Two sets under one numbering: that of the mask which knows more files, and so was made later. */
export function inCommon(a: BoundSet, b: BoundSet): { ours: AddressSet; theirs: AddressSet; binding: Binding | null } {
  if (!a.binding || !b.binding) {
    const binding = a.binding ?? b.binding;
    const isMixed = (a.binding ? b : a).set.size > 0;
    return { ours: a.set, theirs: b.set, binding: binding && isMixed ? { ...binding, pinned: true } : binding };
  }
  if (a.binding.fragments.length < b.binding.fragments.length) {
    const { ours, theirs, binding } = inCommon(b, a);
    return { ours: theirs, theirs: ours, binding };
  }
  const theirs = renumbered(b.set, b.binding, a.binding.fragments, (fault) => {
    const message = `the masks are bound to different tables, or to different versions of one: ${fault}`;
    throw new RowlessError("bad-mask", message, { hint: "make both from the table as it is now" });
  });
  return { ours: a.set, theirs, binding: { ...a.binding, pinned: a.binding.pinned || b.binding.pinned } };
}
