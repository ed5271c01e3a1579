// Interval arithmetic: what an expression can be, given what its operands can be. A register is the least and the
// greatest value as doubles, and flags. False is 0 and true is 1. Rounding is monotone, so the ends round as values do.

export const REGISTER: usize = 32;
export const HAS_VALUE = 1, MAY_BE_NULL = 2, MAY_FAIL = 4;

/** No interval starts above this or ends below its negative. So NaN, which is above every number, is `HUGE` to infinity. */
const HUGE = 1e300;

// In the order of `OPERATIONS` in the runtime's `boxes/program.ts`.
const ADD = 0, SUBTRACT = 1, MULTIPLY = 2, DIVIDE = 3, LESS = 4, AT_MOST = 5, EQUAL = 6, GREATEST = 7, LEAST = 8;
const AND = 9, BOTH = 10, IF = 11, IS_NULL = 12, SAME = 13, ABS = 14, SQUARE = 15, SQRT = 16, NOT = 17;
const UNKNOWN = 18, FAILING = 19;

/** A step is eight words: its operation, three operands and its kind of result. Four doubles follow, for an exact type. */
const STEP: usize = 64;
const FLOAT = 1, EXACT = 2;

@inline export function lowOf(register: usize): f64 { return load<f64>(register); }
@inline export function highOf(register: usize): f64 { return load<f64>(register, 8); }
@inline export function flagsOf(register: usize): i32 { return load<i32>(register, 16); }

@inline export function setRegister(register: usize, low: f64, high: f64, flags: i32): void {
  store<f64>(register, low > HUGE ? HUGE : low);
  store<f64>(register, high < -HUGE ? -HUGE : high, 8);
  store<i32>(register, flags, 16);
}

@inline export function canBeTrue(register: usize): bool {
  return (flagsOf(register) & HAS_VALUE) != 0 && highOf(register) > 0;
}

@inline export function isSurelyTrue(register: usize): bool {
  return flagsOf(register) == HAS_VALUE && lowOf(register) > 0;
}

@inline function lesser(a: f64, b: f64): f64 { return a < b ? a : b; }
@inline function greater(a: f64, b: f64): f64 { return a > b ? a : b; }

/** Runs the steps from `step` to `end`. Each writes the next register, from `out` on. */
export function evaluate(step: usize, end: usize, out: usize): void {
  for (; step < end; step += STEP, out += REGISTER) {
    const operation = load<i32>(step);
    const a = load<usize>(step, 4), b = load<usize>(step, 8);
    const aLow = lowOf(a), aHigh = highOf(a), aFlags = flagsOf(a);
    const bLow = lowOf(b), bHigh = highOf(b), bFlags = flagsOf(b);
    let low = -Infinity, high = Infinity;
    let flags = (aFlags & bFlags & HAS_VALUE) | ((aFlags | bFlags) & ~HAS_VALUE);
    // Arithmetic on an infinity may give NaN.
    const areFinite = aHigh - aLow + (bHigh - bLow) < Infinity;
    switch (operation) {
      case ADD:
        if (areFinite) { low = aLow + bLow; high = aHigh + bHigh; }
        break;
      case SUBTRACT:
        if (areFinite) { low = aLow - bHigh; high = aHigh - bLow; }
        break;
      case MULTIPLY:
        if (!areFinite) break;
        low = lesser(lesser(aLow * bLow, aLow * bHigh), lesser(aHigh * bLow, aHigh * bHigh));
        high = greater(greater(aLow * bLow, aLow * bHigh), greater(aHigh * bLow, aHigh * bHigh));
        break;
      case DIVIDE:
        if (bLow <= 0 && bHigh >= 0) flags |= (bFlags & HAS_VALUE) * MAY_FAIL;
        else if (areFinite) {
          const top = bLow > 0 ? aHigh : aLow, bottom = bLow > 0 ? aLow : aHigh;
          low = bottom / (bottom < 0 ? bLow : bHigh);
          high = top / (top < 0 ? bHigh : bLow);
        }
        break;
      case LESS: low = <f64>(aHigh < bLow); high = <f64>(aLow < bHigh); break;
      case AT_MOST: low = <f64>(aHigh <= bLow); high = <f64>(aLow <= bHigh); break;
      case EQUAL: low = <f64>(aHigh <= bLow && bHigh <= aLow); high = <f64>(aLow <= bHigh && bLow <= aHigh); break;
      case GREATEST:
      case LEAST:
        low = Infinity; high = -Infinity;
        if (flags & HAS_VALUE) {
          low = operation == LEAST ? lesser(aLow, bLow) : greater(aLow, bLow);
          high = operation == LEAST ? lesser(aHigh, bHigh) : greater(aHigh, bHigh);
        }
        if (aFlags & HAS_VALUE && bFlags & MAY_BE_NULL) { low = lesser(low, aLow); high = greater(high, aHigh); }
        if (bFlags & HAS_VALUE && aFlags & MAY_BE_NULL) { low = lesser(low, bLow); high = greater(high, bHigh); }
        flags = ((aFlags | bFlags) & ~MAY_BE_NULL) | (aFlags & bFlags & MAY_BE_NULL);
        break;
      case AND:
      case BOTH: {
        const aIsOpen = canBeTrue(a) || (aFlags & MAY_BE_NULL) != 0, bIsOpen = canBeTrue(b) || (bFlags & MAY_BE_NULL) != 0;
        low = <f64>!((aFlags & HAS_VALUE && aLow == 0) || (bFlags & HAS_VALUE && bLow == 0));
        high = <f64>(canBeTrue(a) && canBeTrue(b));
        flags = (flags & (aIsOpen && bIsOpen ? MAY_BE_NULL : 0)) | (low <= high ? HAS_VALUE : 0);
        flags |= (aIsOpen || operation == BOTH ? aFlags | bFlags : aFlags) & MAY_FAIL;
        break;
      }
      case IF: {
        const otherwise = load<usize>(step, 12);
        const taken = canBeTrue(a) ? bFlags : 0, other = isSurelyTrue(a) ? 0 : flagsOf(otherwise);
        low = lesser(taken & HAS_VALUE ? bLow : Infinity, other & HAS_VALUE ? lowOf(otherwise) : Infinity);
        high = greater(taken & HAS_VALUE ? bHigh : -Infinity, other & HAS_VALUE ? highOf(otherwise) : -Infinity);
        flags = taken | other | (aFlags & MAY_FAIL);
        break;
      }
      case IS_NULL:
        low = <f64>!(aFlags & HAS_VALUE); high = <f64>((aFlags & MAY_BE_NULL) != 0);
        flags = HAS_VALUE | (aFlags & MAY_FAIL);
        break;
      case SAME: low = aLow; high = aHigh; break;
      case ABS:
      case SQUARE:
        low = greater(0, greater(aLow, -aHigh)); high = greater(aHigh, -aLow);
        if (operation == SQUARE) { low *= low; high *= high; }
        break;
      case SQRT:
        low = sqrt(greater(0, aLow));
        if (aLow >= 0) high = sqrt(aHigh);
        break;
      case NOT: low = 1 - aHigh; high = 1 - aLow; break;
      case UNKNOWN:
      case FAILING:
        // As a boolean, this is both false and true. As a number, only its flags are of use.
        low = 0; high = 1;
        flags = HAS_VALUE | MAY_BE_NULL | (operation == FAILING ? MAY_FAIL : 0);
    }
    const kind = load<i32>(step, 16);
    if (kind == FLOAT) { low = <f32>low; high = <f32>high; }
    else if (kind == EXACT && flags & HAS_VALUE) {
      const exactBelow = load<f64>(step, 32), rounding = load<f64>(step, 40);
      low = lesser(low, HUGE); high = greater(high, -HUGE);
      if (abs(low) >= exactBelow) low -= abs(low) * 1e-15 + rounding;
      if (abs(high) >= exactBelow) high += abs(high) * 1e-15 + rounding;
      if (low < load<f64>(step, 48) || high > load<f64>(step, 56)) flags |= MAY_FAIL;
    }
    setRegister(out, low, high, flags);
  }
}
