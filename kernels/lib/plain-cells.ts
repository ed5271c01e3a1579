// What the plainest cells of a text file are made of.

export const MINUS: u8 = 45;
export const POINT: u8 = 46;

@inline export function digitAt(at: usize): u32 {
  return <u32>load<u8>(at) - 48;
}

/** Whether ten bytes are a day as `2024-02-28`. The 29th of February is left to the caller. */
@inline export function isDay(at: usize): bool {
  const bytes = i8x16.sub(v128.load(at), i8x16.splat(48));
  if ((i8x16.bitmask(i8x16.le_u(bytes, i8x16.splat(9))) & 0x3ff) !== 0x36f) return false;
  const month: u32 = 10 * digitAt(at + 5) + digitAt(at + 6);
  const day: u32 = 10 * digitAt(at + 8) + digitAt(at + 9);
  const days: u32 = month === 2 ? 28 : 30 + ((month + (month >> 3)) & 1);
  return load<u8>(at + 4) === MINUS && load<u8>(at + 7) === MINUS && month - 1 < 12 && day - 1 < days;
}
