// Unsigned numbers of 128 bits. WebAssembly functions here give one value, so the two words go to globals.

export let low: u64 = 0;
export let high: u64 = 0;

/** What `divide` leaves over. */
export let restLow: u64 = 0;
export let restHigh: u64 = 0;

@inline export function set(newLow: u64, newHigh: u64): void {
  low = newLow;
  high = newHigh;
}

/** Sets a number, or its two's complement if `negates`. */
@inline export function setSigned(newLow: u64, newHigh: u64, negates: bool): void {
  set(negates ? 0 - newLow : newLow, negates ? ~newHigh + <u64>(newLow == 0) : newHigh);
}

@inline export function add(lowA: u64, highA: u64, lowB: u64, highB: u64): void {
  set(lowA + lowB, highA + highB + <u64>(lowA + lowB < lowA));
}

@inline export function subtract(lowA: u64, highA: u64, lowB: u64, highB: u64): void {
  set(lowA - lowB, highA - highB - <u64>(lowA < lowB));
}

@inline export function isBelow(lowA: u64, highA: u64, lowB: u64, highB: u64): bool {
  return highA == highB ? lowA < lowB : highA < highB;
}

@inline export function highOfProduct(a: u64, b: u64): u64 {
  const a0 = a & 0xffffffff, a1 = a >> 32, b0 = b & 0xffffffff, b1 = b >> 32;
  const middle = a1 * b0 + ((a0 * b0) >> 32);
  return a1 * b1 + (middle >> 32) + (((middle & 0xffffffff) + a0 * b1) >> 32);
}

/** Gives whether the product fits. */
@inline export function multiply(lowA: u64, highA: u64, lowB: u64, highB: u64): bool {
  const top = highA | highB, other = highA ? lowB : lowA;
  const carried = highOfProduct(lowA, lowB);
  set(lowA * lowB, carried + top * other);
  return top == 0 || ((highA == 0 || highB == 0) && highOfProduct(top, other) == 0 && high >= carried);
}

/** Long division, in digits of as many bits as the divisor leaves free in a word. */
@inline function divideByWord(lowA: u64, highA: u64, divisor: u64): void {
  const upper = highA < divisor ? 0 : highA / divisor;
  let rest = highA - upper * divisor, quotient: u64 = 0;
  for (let left: u64 = 64; left > 0; ) {
    const size = min(left, clz(divisor));
    const part = (rest << size) | (lowA >> (64 - size));
    const digit = part / divisor;
    quotient = (quotient << size) | digit;
    rest = part - digit * divisor;
    lowA <<= size;
    left -= size;
  }
  set(quotient, upper);
  restLow = rest;
  restHigh = 0;
}

@inline function toDouble(lowWord: u64, highWord: u64): f64 {
  return <f64>highWord * 18446744073709551616.0 + <f64>lowWord;
}

/** The divisor is below 2^50 and the quotient below 2^62, so what a double's estimate leaves over fits in a word. */
@inline function divideByEstimate(lowA: u64, highA: u64, divisor: i64): void {
  const estimate = <i64>((<f64><i64>highA * 18446744073709551616.0 + 2 * <f64><i64>(lowA >> 1)) / <f64>divisor);
  const left = <i64>lowA - estimate * divisor, more = left / divisor, rest = left - more * divisor;
  set(estimate + more + (rest >> 63), 0);
  restLow = rest + (divisor & (rest >> 63));
  restHigh = 0;
}

/** Divides a number of 256 bits, whose upper half is below the divisor. The divisor is at most 2^127. */
export function divideLong(lowA: u64, highA: u64, lowRest: u64, highRest: u64, lowB: u64, highB: u64): void {
  // Doubles estimate each digit of 32 bits. The estimate is made a little low, and so is right or one too small.
  const inverse = (1 - 1e-13) / toDouble(lowB, highB);
  let lowQuotient: u64 = 0, highQuotient: u64 = 0;
  for (let i = 0; i < 4; i++) {
    const next = highA >> 32;
    let digit = <u64><i64>((toDouble(lowRest, highRest) * 4294967296.0 + <f64><i64>next) * inverse);
    highA = (highA << 32) | (lowA >> 32), lowA <<= 32;
    highRest = (highRest << 32) | (lowRest >> 32), lowRest = (lowRest << 32) | next;
    subtract(lowRest, highRest, digit * lowB, highOfProduct(digit, lowB) + digit * highB);
    if (!isBelow(low, high, lowB, highB)) subtract(low, high, lowB, highB), digit++;
    lowRest = low, highRest = high;
    highQuotient = (highQuotient << 32) | (lowQuotient >> 32), lowQuotient = (lowQuotient << 32) | digit;
  }
  set(lowQuotient, highQuotient);
  restLow = lowRest;
  restHigh = highRest;
}

/** The divisor is not 0, and neither number is over 2^127. */
export function divide(lowA: u64, highA: u64, lowB: u64, highB: u64): void {
  if (highB == 0 && lowB >> 50 == 0 && highA < lowB >> 2) divideByEstimate(lowA, highA, lowB);
  else if (highB == 0 && <i64>lowB > 0) divideByWord(lowA, highA, lowB);
  else divideLong(lowA, highA, 0, 0, lowB, highB);
}

/** Divides `a` times `b` by `c`, which is not 0. Gives whether the quotient fits. No number is over 2^127. */
export function multiplyDivide(lowA: u64, highA: u64, lowB: u64, highB: u64, lowC: u64, highC: u64): bool {
  add(lowA * highB, highOfProduct(lowA, highB), highA * lowB, highOfProduct(highA, lowB));
  add(low, high, highOfProduct(lowA, lowB), 0);
  const second = low;
  add(highA * highB, highOfProduct(highA, highB), high, 0);
  if (!isBelow(low, high, lowC, highC)) return false;
  divideLong(lowA * lowB, second, low, high, lowC, highC);
  return true;
}

/** Whether what `divide` left over is at least half of the divisor. */
@inline export function isRestHalfOf(lowB: u64, highB: u64): bool {
  return !isBelow(restLow << 1, (restHigh << 1) | (restLow >> 63), lowB, highB);
}
