/** The type of a column of CSV. A type is chosen only if it gives every cell's value back. */
import { isSafeNumber } from "lossless-json";
import { parseDate, parseTimestamp } from "../../plan/functions/parse.ts";
import { BIGINT, BOOLEAN, DATE, type DataType, DOUBLE, decimalType, STRING, TIMESTAMP } from "../../plan/types.ts";

const SHORT_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;
/** With a leading zero or a plus it is a code or a telephone number. */
const NUMBER = /^-?(0|[1-9]\d*)(?:\.(\d+))?([eE][+-]?\d{1,3})?$/;
const DAY = /^\d{4}-\d\d-\d\d$/;
const MOMENT = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?(Z|[+-]\d\d:\d\d)?$/;
const LOCAL_TIMESTAMP = { ...TIMESTAMP, zoned: false };

export class CellTypes {
  /** Of the cells that are not numbers. */
  #other: DataType | undefined;
  #hasNumbers = false;
  #fitsBigint = true;
  #fitsDouble = true;
  #hasExponent = false;
  #wholeDigits = 1;
  #scale = 0;

  /** Whether no further cell can change the type. */
  get isString(): boolean {
    return this.#other === STRING;
  }

  add(cell: string): void {
    if (this.isString || cell === "") return;
    if (SHORT_INTEGER.test(cell)) {
      this.addShortNumber(cell.length, 0);
      return;
    }
    const number = NUMBER.exec(cell);
    if (number) this.#addNumber(cell, number);
    else this.addOther(otherTypeOf(cell));
  }

  /** A number of up to 15 characters, with no exponent. */
  addShortNumber(wholeDigits: number, scale: number): void {
    this.#hasNumbers = true;
    if (wholeDigits > this.#wholeDigits) this.#wholeDigits = wholeDigits;
    if (scale > this.#scale) this.#scale = scale;
    if (scale > 0) this.#fitsBigint = false;
  }

  addOther(type: DataType): void {
    this.#other = (this.#other ?? type) === type ? type : STRING;
  }

  #addNumber(cell: string, [, whole, fraction = "", exponent]: RegExpExecArray): void {
    this.#hasNumbers = true;
    this.#hasExponent ||= exponent !== undefined;
    this.#wholeDigits = Math.max(this.#wholeDigits, whole.length);
    this.#scale = Math.max(this.#scale, fraction.length);
    this.#fitsBigint &&=
      fraction === "" && !exponent && cell !== "-0" && BigInt.asIntN(64, BigInt(cell)) === BigInt(cell);
    // `1234E5` is more often an identifier than a number, which a program would write with one digit before its point.
    if (exponent && (whole.length > 1 || (fraction === "" && !/[+-]/.test(exponent)))) this.#other = STRING;
    this.#fitsDouble &&= (cell.length <= 15 && !exponent) || isSafeNumber(cell);
  }

  get type(): DataType {
    if (!this.#hasNumbers || this.#other) return (!this.#hasNumbers && this.#other) || STRING;
    if (this.#fitsBigint) return BIGINT;
    if (this.#fitsDouble && (this.#scale > 0 || this.#hasExponent)) return DOUBLE;
    const precision = this.#wholeDigits + this.#scale;
    return this.#hasExponent || precision > 38 ? STRING : decimalType(precision, this.#scale);
  }
}

function otherTypeOf(cell: string): DataType {
  if (DAY.test(cell)) return parseDate(cell) === undefined ? STRING : DATE;
  const moment = MOMENT.exec(cell);
  if (!moment) return /^(?:true|false)$/i.test(cell) ? BOOLEAN : STRING;
  const type = moment[1] ? TIMESTAMP : LOCAL_TIMESTAMP;
  return parseTimestamp(cell, type) === undefined ? STRING : type;
}
