/** Writes seven bits to a byte, low first, and gives the address after them. */
@inline export function putVarint(out: usize, value: u32): usize {
  for (; value > 127; value >>= 7) store<u8>(out++, value | 128);
  store<u8>(out, value);
  return out + 1;
}
