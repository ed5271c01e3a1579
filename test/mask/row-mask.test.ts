import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { roaring } from "../../src/mask/bitmap.ts";
import { RowMask } from "../../src/mask/row-mask.ts";
import { failure } from "../support/failure.ts";

const address = (fragment: number, offset: number): bigint => (BigInt(fragment) << 32n) | BigInt(offset);
const words = (...values: number[]): Buffer => Buffer.from(Uint32Array.from(values).buffer);
const hex = (text: string): Buffer => Buffer.from(text.replaceAll(" ", ""), "hex");
const wrapped = (body: Uint8Array): Buffer => Buffer.concat([words(1, 0, body.length), body]);
const whole = (fragment: number): RowMask => RowMask.fromBytes(words(1, fragment, 0), "allow");

const FRAGMENTS = [0, 1, 2 ** 21, 2 ** 32 - 1];
const LISTED = FRAGMENTS.flatMap((fragment) => [0, 1, 65_536, 2 ** 32 - 1].map((at) => address(fragment, at)));
const PROBES = [...LISTED, ...FRAGMENTS.map((fragment) => address(fragment, 9)), address(7, 0)];

interface Modelled {
  readonly mask: RowMask;
  readonly selects: (address: bigint) => boolean;
}

const { modelled } = fc.letrec<{ modelled: Modelled }>((tie) => ({
  modelled: fc.oneof(
    { maxDepth: 4 },
    fc.shuffledSubarray(LISTED).map((list) => ({ mask: RowMask.allow(list), selects: (at) => list.includes(at) })),
    fc.shuffledSubarray(LISTED).map((list) => ({ mask: RowMask.block(list), selects: (at) => !list.includes(at) })),
    fc.constantFrom(...FRAGMENTS).map((id) => ({ mask: whole(id), selects: (at) => at >> 32n === BigInt(id) })),
    tie("modelled").map((a) => ({ mask: a.mask.not(), selects: (at) => !a.selects(at) })),
    fc
      .tuple(tie("modelled"), tie("modelled"))
      .map(([a, b]) => ({ mask: a.mask.and(b.mask), selects: (at) => a.selects(at) && b.selects(at) })),
    fc
      .tuple(tie("modelled"), tie("modelled"))
      .map(([a, b]) => ({ mask: a.mask.or(b.mask), selects: (at) => a.selects(at) || b.selects(at) })),
  ),
}));

test("and, or and not agree with boolean logic, before and after a trip through bytes", () => {
  const property = fc.property(modelled, ({ mask, selects }) => {
    const again = RowMask.fromBytes(mask.toBytes(), mask.mode);
    return (
      again.size === mask.size && PROBES.every((at) => mask.has(at) === selects(at) && again.has(at) === selects(at))
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("writes the bytes that the two formats specify", () => {
  assert.equal(Buffer.from(RowMask.allow([]).toBytes()), words(0));
  const expected = hex("01000000 01000000 14000000 3a300000 01000000 0000 0100 10000000 0200 0500");
  assert.equal(Buffer.from(RowMask.allow([address(1, 5), address(1, 2), address(1, 5)]).toBytes()), expected);
  assert.equal(Buffer.from(whole(3).or(whole(1)).toBytes()), words(2, 1, 0, 3, 0));
});

test("a whole fragment less some rows stays small", () => {
  const rows = RowMask.allow([address(1, 4), address(1, 70_000)]);
  const rest = whole(1).and(rows.not());
  assert.is(rest.size, 2n ** 32n - 2n);
  assert.ok(rest.toBytes().length < 1_000_000);
  assert.equal(Buffer.from(rest.or(rows).toBytes()), words(1, 1, 0));
});

test("takes typed arrays, views of them and any iterable, and leaves them unchanged", () => {
  const unordered = BigUint64Array.of(9n, 2n ** 53n + 1n, 3n);
  const mask = RowMask.allow(unordered.subarray(1));
  assert.equal([mask.has(9), mask.has(3), mask.has(2n ** 53n), mask.has(2n ** 53n + 1n)], [false, true, false, true]);
  assert.equal([...unordered], [9n, 2n ** 53n + 1n, 3n]);
  assert.ok(RowMask.allow(Uint32Array.of(2 ** 32 - 1)).has(2 ** 32 - 1));
  assert.is(RowMask.allow(new Set(Array(3000).keys())).size, 3000n);
});

test("refuses what is not an address", async () => {
  for (const given of [-1, -1n, 1.5, Number.NaN, 2 ** 53, 2n ** 64n, "1", null, undefined]) {
    await failure(() => RowMask.allow([given as number]), "bad-mask", /is not a row address/);
    await failure(() => whole(0).has(given as number), "bad-mask");
  }
  await failure(() => RowMask.block(BigInt64Array.of(-1n)), "bad-mask", /negative/);
  for (const given of [undefined, null, 5, "12", {}, words(0)])
    await failure(() => RowMask.allow(given as never), "usage");
  await failure(() => RowMask.fromBytes(words(0), undefined as never), "usage", /"allow" or "block"/);
  await failure(() => RowMask.fromBytes("a.mask" as never, "allow"), "usage");
  await failure(() => whole(0).or([1] as never), "usage");
});

test("entries come in any order, and the last for a fragment wins", () => {
  const mask = RowMask.fromBytes(words(3, 5, 0, 2, 0, 5, 8, 12346, 0), "allow");
  assert.equal([mask.has(address(2, 1)), mask.has(address(5, 1))], [true, false]);
});

test("refuses every prefix, false counts and lengths, and bytes left over", async () => {
  const bytes = RowMask.allow(LISTED).toBytes();
  for (let length = 0; length < bytes.length; length++)
    await failure(() => RowMask.fromBytes(bytes.subarray(0, length), "allow"), "bad-mask", /cut off|empty/);
  for (const damaged of [words(2 ** 32 - 1), words(1, 0, 2 ** 32 - 1), words(1, 0, 0, 1, 0)])
    await failure(() => RowMask.fromBytes(damaged, "allow"), "bad-mask");
  await failure(() => RowMask.fromBytes(Buffer.from("1\n2\n3\n"), "allow"), "bad-mask", /is text/);
});

test("refuses bitmaps that the native reader would take on trust", async () => {
  const bodies = [
    hex("3a300000 01000000 0000 0100 10000000 0500 0200"), // values descend
    hex("3a300000 02000000 0100 0000 0000 0000 18000000 1a000000 0100 0100"), // keys descend
    hex("3b300000 01 0000 0500 0100 feff 0500"), // a run past 65,535
    hex("3b300000 01 0000 0300 0200 0000 0100 0100 0100"), // runs overlap
    hex("3b300000 01 0000 0000 0000"), // no runs
    Buffer.concat([hex("3a300000 01000000 0000 0010 10000000"), Buffer.alloc(8192, 0xff)]), // a false count
  ];
  for (const body of bodies) await failure(() => RowMask.fromBytes(wrapped(body), "allow"), "bad-mask", /damaged/);
});

test("a changed byte is refused, or gives a set that agrees with itself", () => {
  const bitmap = new (roaring())([1, 5, 300_000, 400_000]).addRange(70_000, 70_900);
  bitmap.addMany(Array.from({ length: 5000 }, (_, i) => 131_072 + 2 * i)).runOptimize();
  const bytes = wrapped(bitmap.serialize("portable"));
  assert.is(RowMask.fromBytes(bytes, "allow").size, 5904n);
  const position = fc.oneof(fc.nat(80), fc.nat(bytes.length - 1));
  const property = fc.property(position, fc.nat(255), (at, byte) => {
    let mask: RowMask;
    try {
      mask = RowMask.fromBytes(bytes.with(at, byte), "allow");
    } catch (error) {
      return (error as { code: string }).code === "bad-mask";
    }
    const offsets = roaring().deserialize(mask.toBytes().subarray(12), "portable").toArray();
    return BigInt(offsets.length) === mask.size && offsets.every((offset, i) => i === 0 || offset > offsets[i - 1]);
  });
  fc.assert(property, { seed: 2, numRuns: 1500 });
});

test("a surplus argument is ignored, unless it is a mask", async () => {
  const [a, b] = [[1, 2], [2]].map(RowMask.allow);
  assert.is([b].map(a.and, a)[0].size, 1n);
  assert.throws(() => a.and(a, b), /two at a time/);
  assert.throws(() => a.or(a, b), /two at a time/);
});

test.run();
