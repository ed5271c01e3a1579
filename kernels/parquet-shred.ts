// Taking a column apart into Parquet's entries. Each has two levels and a position in the vector, all of 32 bits. An
// entry that ended at a null or at an empty list has the position -1.

/** Ends the entries whose values are null, at definition level `level`. Gives how many it ended. */
export function endAtNulls(positions: usize, definitions: usize, count: usize, validity: usize, level: i32): i32 {
  let ended = 0;
  for (let at: usize = 0; at < count << 2; at += 4) {
    const position = load<i32>(positions + at);
    if (position < 0 || (load<u8>(validity + (position >> 3)) >> <u8>(position & 7)) & 1) continue;
    store<i32>(positions + at, -1);
    store<i32>(definitions + at, level);
    ended++;
  }
  return ended;
}

@inline function sizeOfList(offsets: usize, position: i32): i32 {
  return position < 0 ? 0 : load<i32>(offsets + (<usize>position << 2), 4) - load<i32>(offsets + (<usize>position << 2));
}

export function countListEntries(positions: usize, count: usize, offsets: usize): i32 {
  let total = 0;
  for (let at: usize = 0; at < count << 2; at += 4) total += max(1, sizeOfList(offsets, load<i32>(positions + at)));
  return total;
}

/** Replaces each list by its items, which repeat at level `depth`. An empty one ends at definition level `level`. */
export function expandLists(
  positions: usize, definitions: usize, repetitions: usize, count: usize, offsets: usize, level: i32, depth: i32,
  newPositions: usize, newDefinitions: usize, newRepetitions: usize,
): void {
  for (let at: usize = 0, to: usize = 0; at < count << 2; at += 4) {
    const position = load<i32>(positions + at);
    const size = sizeOfList(offsets, position);
    const first = size > 0 ? load<i32>(offsets + (<usize>position << 2)) : -1;
    const definition = position >= 0 && size == 0 ? level : load<i32>(definitions + at);
    for (let item = 0; item < max(1, size); item++, to += 4) {
      store<i32>(newPositions + to, first + item);
      store<i32>(newDefinitions + to, definition);
      store<i32>(newRepetitions + to, item == 0 ? load<i32>(repetitions + at) : depth);
    }
  }
}

/** Drops the positions of the entries that have ended, and gives how many are left. */
export function dropEnded(positions: usize, count: usize): i32 {
  let out = positions;
  for (let at: usize = 0; at < count << 2; at += 4) {
    const position = load<i32>(positions + at);
    store<i32>(out, position);
    out += <usize>(position >= 0) << 2;
  }
  return <i32>((out - positions) >> 2);
}

/** How many of `count` entries the first `rows` rows take. */
export function entriesOfRows(repetitions: usize, count: usize, rows: i32): i32 {
  for (let entry: usize = 0; entry < count; entry++)
    if (load<i32>(repetitions + (entry << 2)) == 0 && rows-- == 0) return <i32>entry;
  return <i32>count;
}

export function countAtLevel(levels: usize, count: usize, level: i32): i32 {
  let found = 0;
  for (let at: usize = 0; at < count << 2; at += 4) found += <i32>(load<i32>(levels + at) == level);
  return found;
}
