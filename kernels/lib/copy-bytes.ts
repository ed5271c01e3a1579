/** It may read and write 32 bytes past the ends. A source that comes first must be at least 16 bytes ahead. */
@inline export function copyBytes(to: usize, from: usize, size: usize): void {
  let done: usize = 0;
  do {
    v128.store(to + done, v128.load(from + done));
    v128.store(to + done, v128.load(from + done, 16), 16);
    done += 32;
  } while (done < size);
}
