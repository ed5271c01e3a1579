import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { concat } from "../../src/columnar/concat.ts";
import { gather, gatherOrNull, NO_ROW, slice } from "../../src/columnar/gather.ts";
import { countNulls, firstNull } from "../../src/columnar/validity.ts";
import { readerOf, repeatValue, vectorOf } from "../../src/columnar/values.ts";
import {
  BIGINT,
  BINARY,
  BOOLEAN,
  DOUBLE,
  decimalType,
  INT,
  NULL_TYPE,
  SMALLINT,
  STRING,
} from "../../src/expr/types.ts";

const orNull = (values) => fc.option(values, { freq: 4 });
const floats = (length) => fc.float32Array({ minLength: length, maxLength: length, noNaN: true });
const field = (name, type) => ({ name, type, notNull: false });

const KINDS = [
  [BOOLEAN, fc.boolean()],
  [SMALLINT, fc.integer({ min: -32768, max: 32767 })],
  [INT, fc.integer()],
  [BIGINT, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)],
  [DOUBLE, fc.double({ noNaN: true })],
  [decimalType(38, 2), fc.bigInt(-(10n ** 37n), 10n ** 37n)],
  [STRING, fc.oneof(fc.string({ maxLength: 90, size: "max" }), fc.string({ unit: "grapheme" }))],
  [STRING, fc.string()],
  [BINARY, fc.uint8Array()],
  [NULL_TYPE, fc.constant(null)],
  [{ kind: "vector", dimension: 3, element: "float" }, floats(3)],
  [{ kind: "vector", dimension: 40, element: "float" }, floats(40)],
  [{ kind: "array", element: { kind: "array", element: INT } }, fc.array(orNull(fc.array(orNull(fc.integer()))))],
  [
    { kind: "struct", fields: [field("a", INT), field("s", STRING)] },
    fc.tuple(orNull(fc.integer()), orNull(fc.string())),
  ],
];

const column = fc
  .constantFrom(...KINDS)
  .chain(([type, values]) => fc.tuple(fc.constant(type), fc.array(orNull(values), { maxLength: 80, size: "max" })));

const valuesOf = (vector) => Array.from({ length: vector.length }, (_, row) => readerOf(vector)(row));

test("slices, gathers and concatenations agree with those of plain arrays", () => {
  const property = fc.property(column, fc.nat(40), fc.nat(80), fc.array(fc.nat()), ([type, all], from, to, picks) => {
    const start = Math.min(from, all.length);
    const end = Math.max(start, Math.min(to, all.length));
    const [whole, values] = [vectorOf(all, type), all.slice(start, end)];
    const part = slice(whole, start, end);
    assert.equal(valuesOf(part), values);
    assert.is(firstNull(part.validity, part.length), values.indexOf(null));
    assert.is(countNulls(part.validity, part.length), values.filter((value) => value === null).length);
    assert.equal(valuesOf(concat([part, whole, part], type)), [...values, ...all, ...values]);
    assert.equal(valuesOf(repeatValue(all[0] ?? null, type, 2)), [all[0] ?? null, all[0] ?? null]);

    const padded = picks.map((pick) => (pick % 3 === 0 || values.length === 0 ? NO_ROW : pick % values.length));
    const rows = padded.filter((row) => row !== NO_ROW);
    const at = (row) => values[row] ?? null;
    assert.equal(valuesOf(gather(part, Uint32Array.from(rows))), rows.map(at));
    const { columns } = gatherOrNull({ length: part.length, columns: [part] }, Uint32Array.from(padded));
    assert.equal(valuesOf(columns[0]), padded.map(at));
  });
  fc.assert(property, { seed: 4, numRuns: 200 });
});

test.run();
