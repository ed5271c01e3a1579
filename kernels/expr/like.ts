// LIKE on UTF-8. A pattern is its runs between the `%`, end to end. A run is its size, how many characters it has if
// one is a `_` and otherwise 0, and then its bytes, in which WILD stands for `_`. Each run takes its first match.
import { afterCharacter, commonBytes, startsCharacter } from "../lib/operands";
import { find, NOT_FOUND } from "../lib/text";

const HEADER_BYTES: usize = 8;
const WILD: u8 = 0xff;
const NO_MATCH: usize = 0;

@inline function sizeOf(run: usize): usize {
  return load<u32>(run);
}

@inline function wildLengthOf(run: usize): i32 {
  return load<i32>(run, 4);
}

@inline function after(run: usize): usize {
  return run + HEADER_BYTES + sizeOf(run);
}

function matchWildAt(at: usize, end: usize, run: usize): usize {
  for (let part = run + HEADER_BYTES, last = after(run); part < last; part++) {
    if (at >= end) return NO_MATCH;
    if (load<u8>(part) == WILD) at = afterCharacter(at, end);
    else if (load<u8>(part) == load<u8>(at)) at++;
    else return NO_MATCH;
  }
  return at;
}

/** Where the run ends if it matches at `at`. */
@inline function matchAt(at: usize, end: usize, run: usize): usize {
  if (wildLengthOf(run)) return matchWildAt(at, end, run);
  const size = sizeOf(run);
  const same = <usize>commonBytes(at, run + HEADER_BYTES, <i32>size);
  return select<usize>(at + size, NO_MATCH, min(same, end - at) >= size);
}

/** Where the first match ends. */
function matchFrom(at: usize, end: usize, run: usize): usize {
  if (wildLengthOf(run)) {
    for (; at < end; at = afterCharacter(at, end)) {
      const found = matchWildAt(at, end, run);
      if (found) return found;
    }
    return NO_MATCH;
  }
  const start = find(at, end, run + HEADER_BYTES, sizeOf(run));
  return start == NOT_FOUND ? NO_MATCH : start + sizeOf(run);
}

@inline function matchesEnd(at: usize, end: usize, run: usize): bool {
  if (sizeOf(run) > end - at) return false;
  if (!wildLengthOf(run)) return matchAt(end - sizeOf(run), end, run) == end;
  let start = end;
  for (let left = wildLengthOf(run); left > 0 && start > at; ) left -= <i32>startsCharacter(--start);
  return matchWildAt(start, end, run) == end;
}

@inline function matches(start: usize, end: usize, run: usize, runCount: i32): bool {
  let at = matchAt(start, end, run);
  if (runCount == 1) return at == end;
  for (run = after(run); runCount > 2 && at; runCount--, run = after(run)) at = matchFrom(at, end, run);
  return at != NO_MATCH && matchesEnd(at, end, run);
}

/** The offsets count from `data`. */
export function flagMatches(offsets: usize, data: usize, count: i32, pattern: usize, runCount: i32, out: usize): void {
  // A run in the middle is looked for in all the strings at once, and those that it is not in are passed over.
  const needed = after(pattern);
  const skips = runCount > 2 && sizeOf(pattern) == 0 && !wildLengthOf(needed);
  const endOfAll = data + load<i32>(offsets + 4 * count);
  let found: usize = 0;
  for (const last = out + count; out < last; out++, offsets += 4) {
    const start = data + load<i32>(offsets), end = data + load<i32>(offsets, 4);
    if (skips && found < start + sizeOf(needed)) {
      found = matchFrom(start, endOfAll, needed);
      if (found == NO_MATCH) {
        memory.fill(out, 0, last - out);
        return;
      }
    }
    store<u8>(out, found <= end && matches(start, end, pattern, runCount));
  }
}
