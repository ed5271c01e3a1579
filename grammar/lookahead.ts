import { type BaseParser, type IOrAlt, LLkLookaheadStrategy } from "chevrotain";

type Strategy = InstanceType<typeof LLkLookaheadStrategy>;

/** Computes each lookahead table at first use. A short script needs few, and all of them would take a tenth of its run. */
export class LazyLookahead extends LLkLookaheadStrategy {
  override buildLookaheadForAlternation(
    options: Parameters<Strategy["buildLookaheadForAlternation"]>[0],
  ): ReturnType<Strategy["buildLookaheadForAlternation"]> {
    const build = (): ReturnType<Strategy["buildLookaheadForAlternation"]> =>
      super.buildLookaheadForAlternation(options);
    let decide: ReturnType<typeof build> | undefined;
    return function (this: BaseParser, alternatives?: IOrAlt<unknown>[]) {
      decide ??= build();
      return decide.call(this, alternatives);
    };
  }

  override buildLookaheadForOptional(options: Parameters<Strategy["buildLookaheadForOptional"]>[0]): () => boolean {
    const build = (): (() => boolean) => super.buildLookaheadForOptional(options);
    let decide: (() => boolean) | undefined;
    return function (this: BaseParser) {
      decide ??= build();
      return decide.call(this);
    };
  }
}
