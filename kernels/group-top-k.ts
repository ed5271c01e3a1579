// The `k` least prefixes of the first sort key in each partition, in ascending order. They are stored inverted, so that
// a list of zeros stands for one that is all greater than any row.

/** Row i is in partition `ids[i]`. With `isDistinct` a list has each prefix once. */
export function noteBest(prefixes: usize, ids: usize, count: u32, lists: usize, k: u32, isDistinct: bool): void {
  for (let row: u32 = 0; row < count; row++) {
    const inverted = ~load<u64>(prefixes + 8 * row);
    const first = lists + 8 * k * load<u32>(ids + 4 * row);
    const last = first + 8 * (k - 1);
    if (inverted <= load<u64>(last)) continue;
    let place = first;
    while (load<u64>(place) > inverted) place += 8;
    if (isDistinct && load<u64>(place) == inverted) continue;
    for (let at = last; at > place; at -= 8) store<u64>(at, load<u64>(at - 8));
    store<u64>(place, inverted);
  }
}

/** Lists the rows whose prefix is no greater than the last of their partition's. */
export function listContenders(prefixes: usize, ids: usize, count: u32, lists: usize, k: u32, out: usize): u32 {
  let found: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const bound = ~load<u64>(lists + 8 * (k * load<u32>(ids + 4 * row) + k - 1));
    store<u32>(out + 4 * found, row);
    found += <u32>(load<u64>(prefixes + 8 * row) <= bound);
  }
  return found;
}
