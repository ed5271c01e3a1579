/** INT96 timestamps hold nanoseconds of any year, and 64 bits hold either those of 1677 to 2262 or microseconds. */
import { DataType as Arrow, type Data, type Field, Timestamp, type TimeUnit } from "apache-arrow";
import { RowlessError } from "../../errors.ts";
import { printable } from "../../source.ts";
import { type Column, PHYSICAL } from "./footer.ts";

/** Whether it has an INT96 leaf, and no timestamp of the newer kind, whose unit is not the reader's to choose. */
export const isInt96 = ({ elements }: Column): boolean =>
  elements.some(({ field_1: physical }) => physical === PHYSICAL.int96) &&
  !elements.some(({ field_10: logical }) => Object.hasOwn(Object(logical), "field_8"));

/** The field with every timestamp in it, at any depth, in that unit. */
export function inUnit(field: Field, unit: TimeUnit, zone?: string): Field {
  const { type } = field;
  if (Arrow.isTimestamp(type)) return field.clone({ type: new Timestamp(unit, zone ?? type.timezone) });
  if (!type.children) return field;
  const children = type.children.map((child: Field) => inUnit(child, unit, zone));
  return field.clone({ type: Object.assign(Object.create(Object.getPrototypeOf(type)), type, { children }) });
}

const MOST_MICROSECONDS = 2n ** 63n / 1000n;

/** Given a column in microseconds, throws if it would wrap around in nanoseconds. */
export function checkFitsNanoseconds(data: Data, name: string): void {
  for (const child of data.children) checkFitsNanoseconds(child, name);
  if (!Arrow.isTimestamp(data.type)) return;
  for (let row = 0; row < data.length; row++) {
    const value: bigint = data.values[row];
    if ((value < MOST_MICROSECONDS && value > -MOST_MICROSECONDS) || !data.getValid(row)) continue;
    throw new RowlessError("overflow", `column ${printable(name)} has a timestamp outside the years 1677 to 2262`, {
      hint: "declare it as TIMESTAMP, which reads it in microseconds",
    });
  }
}
