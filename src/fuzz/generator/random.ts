import fc from "fast-check";

/** A seeded stream of choices. A case is reproduced from its seed alone. */
export class Random {
  readonly #numbers: Iterator<number>;

  constructor(seed: number) {
    const draws = fc.noBias(fc.infiniteStream(fc.noBias(fc.nat()), { noHistory: true }));
    this.#numbers = (fc.sample(draws, { seed, numRuns: 1 })[0] as Iterable<number>)[Symbol.iterator]();
  }

  below(bound: number): number {
    return this.#numbers.next().value % bound;
  }

  chance(probability: number): boolean {
    return this.below(1000) < probability * 1000;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)] as T;
  }

  oneOf<T>(...makers: (() => T)[]): T {
    return this.pick(makers)();
  }

  some<T>(least: number, most: number, make: (index: number) => T): T[] {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index));
  }
}
