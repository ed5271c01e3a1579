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

@inline function highOfProduct(a: u64, b: u64): u64 {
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
  let rest = highA % divisor;
  let quotient: u64 = 0;
  for (let left: u64 = 64; left > 0; ) {
    const size = min(left, clz(divisor));
    const part = (rest << size) | (lowA >> (64 - size));
    quotient = (quotient << size) | (part / divisor);
    rest = part % divisor;
    lowA <<= size;
    left -= size;
  }
  set(quotient, highA / divisor);
  restLow = rest;
  restHigh = 0;
}

/** The divisor is not 0, and neither number is over 2^127. */
export function divide(lowA: u64, highA: u64, lowB: u64, highB: u64): void {
  if (highB == 0 && <i64>lowB > 0) {
    divideByWord(lowA, highA, lowB);
    return;
  }
  // A divisor of 2^63 or more goes into the top 63 bits no times, so they start as the rest.
  let lowRest = highA >> 1, highRest: u64 = 0, lowQuotient: u64 = 0, highQuotient: u64 = 0;
  for (let bit: i64 = 64; bit >= 0; bit--) {
    highRest = (highRest << 1) | (lowRest >> 63);
    lowRest = (lowRest << 1) | ((bit == 64 ? highA : lowA >> bit) & 1);
    const goes = <u64>!isBelow(lowRest, highRest, lowB, highB);
    subtract(lowRest, highRest, lowB * goes, highB * goes);
    lowRest = low;
    highRest = high;
    highQuotient = lowQuotient >> 63;
    lowQuotient = (lowQuotient << 1) | goes;
  }
  set(lowQuotient, highQuotient);
  restLow = lowRest;
  restHigh = highRest;
}
