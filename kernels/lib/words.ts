// Arrays of 32-bit words.

@inline export function get(array: usize, index: u32): u32 {
  return load<u32>(array + (index << 2));
}

@inline export function put(array: usize, index: u32, value: u32): void {
  store<u32>(array + (index << 2), value);
}
