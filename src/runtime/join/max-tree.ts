/**
 * A binary tree over numbers, in which each node holds the greatest beneath it. It is an array: node 1 is the root, the
 * children of node `i` are `2i` and `2i + 1`, and the second half is the leaves.
 */

export const treeSizeFor = (length: number): number => 2 ** (33 - Math.clz32(Math.max(1, length - 1)));

export const leavesOf = (tree: Uint32Array): Uint32Array => tree.subarray(tree.length / 2);

export function fillNodes(tree: Uint32Array): void {
  for (let node = tree.length / 2 - 1; node > 0; node--) tree[node] = Math.max(tree[2 * node], tree[2 * node + 1]);
}

/** The first place from `start` on whose number is over `threshold`. It is `end` or more if none before `end` is. */
export function firstOver(tree: Uint32Array, start: number, end: number, threshold: number): number {
  if (start >= end) return end;
  const leaves = tree.length >> 1;
  let node = leaves + start;
  for (let height = 0; tree[node] <= threshold; ) {
    for (node++; (node & 1) === 0; node >>= 1) height++;
    if (node === 1 || (node << height) - leaves >= end) return end;
  }
  while (node < leaves) node = tree[2 * node] > threshold ? 2 * node : 2 * node + 1;
  return node - leaves;
}

/** Sets a number to 0, which is over no threshold. */
export function remove(tree: Uint32Array, place: number): void {
  let node = (tree.length >> 1) + place;
  tree[node] = 0;
  for (; node > 1; node >>= 1) tree[node >> 1] = Math.max(tree[node], tree[node ^ 1]);
}
