// Doubles as programs print them, with more digits than one division can round correctly.

/** What `readLongFraction` last read. */
export let fraction: f64 = 0;
export let fractionScale = 0;
/** Whether that double, printed with as many digits, gives the same text. */
export let isPrinted = false;

const MANTISSA: i64 = ((<i64>1) << 52) - 1;

/** Reads a number with a point, up to 18 digits and 22 decimals, and no leading zero, plus or exponent. */
export function readLongFraction(at: usize, end: usize): bool {
  const isNegative = load<u8>(at) === 45;
  if (isNegative) at++;
  if (end - at > 24 || (load<u8>(at) === 48 && load<u8>(at, 1) !== 46)) return false;
  const first = at;
  let digits: i64 = 0;
  let point: usize = 0;
  for (; at < end; at++) {
    const digit = <u32>load<u8>(at) - 48;
    if (digit <= 9 && digits < 100_000_000_000_000_000) digits = 10 * digits + digit;
    else if (load<u8>(at) === 46 && point === 0 && at > first) point = at;
    else return false;
  }
  if (point === 0 || point === end - 1) return false;
  const scale = <i32>(end - point - 1);
  let fives: i64 = 1;
  for (let i = 0; i < scale; i++) fives *= 5;
  let bits = reinterpret<i64>(<f64>digits / (<f64>fives * <f64>((<i64>1) << scale)));
  const shift = 1075 - <i32>(bits >> 52) - scale;
  // The estimate is within two units of its last place, and correcting it must not change its exponent.
  if (shift < 0 || (bits & MANTISSA) < 4 || (bits & MANTISSA) > MANTISSA - 4) return false;
  // Its error, of which `fives` make one such unit. That is small, so it is exact although both products overflow.
  let error = (shift < 64 ? digits << shift : 0) - ((bits & MANTISSA) + MANTISSA + 1) * fives;
  for (; 2 * error > fives; error -= fives) bits++;
  for (; 2 * error < -fives; error += fives) bits--;
  fraction = isNegative ? -reinterpret<f64>(bits) : reinterpret<f64>(bits);
  fractionScale = scale;
  isPrinted = shift > 60 || 2 * abs(error) < (<i64>1) << shift;
  return true;
}
