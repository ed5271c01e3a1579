import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xorshift128plus } from "pure-rand/generator/xorshift128plus";

/** A seeded stream of choices. A case is reproduced from its seed alone. */
export class Random {
  /** The numbers behind the choices so far. A stream that replays them, with a few changed, makes a similar case. */
  readonly drawn: number[] = [];
  readonly #generator: ReturnType<typeof xorshift128plus>;
  readonly #replayed: readonly number[];

  constructor(seed: number, replayed: readonly number[] = []) {
    this.#generator = xorshift128plus(seed);
    // The first numbers of neighbouring seeds are alike.
    this.#generator.jump();
    this.#replayed = replayed;
  }

  below(bound: number): number {
    const number = this.#replayed[this.drawn.length] ?? uniformInt(this.#generator, 0, 2 ** 31 - 1);
    this.drawn.push(number);
    return number % bound;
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
