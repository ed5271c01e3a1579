import { type Compilation, compile, type Settings } from "../compile/index.ts";
import { asRowlessError, RowlessError } from "../errors.ts";
import { type Explanation, explanationOf } from "../explain/json.ts";
import {
  checkNames,
  INSTANCE_OPTIONS,
  instanceSettings,
  mistake,
  QUERY_OPTIONS,
  type QueryOptions,
  querySettings,
  type RowlessOptions,
} from "./options.ts";

function stopIfAborted({ signal }: QueryOptions): void {
  if (signal?.aborted) throw new RowlessError("aborted", "the call was aborted", { cause: signal.reason });
}

/**
 * A compiler, with the tables and rules that its calls share.
 * @example const db = new Rowless({ tables: { docs: "docs/" } });
 */
export class Rowless {
  /** Undefined once closed. */
  #settings: Settings | undefined;

  constructor(options: RowlessOptions = {}) {
    checkNames(options, INSTANCE_OPTIONS);
    this.#settings = instanceSettings(options);
  }

  /**
   * The optimized plan, in the dialect that it came in. SQL comes out as plan text.
   * @example await db.optimize("SELECT id FROM docs LIMIT 10", { masks: { docs: RowMask.allow([0, 2]) } })
   */
  optimize(text: string, options: QueryOptions = {}): Promise<string> {
    return this.#compile(text, options, (compilation) => compilation.print());
  }

  /**
   * Each plan before and after, the rules that fired and declined, and the cause of each transition left.
   * @example (await db.explain("SELECT id FROM docs ORDER BY id LIMIT 10")).plans[0].fired
   */
  explain(text: string, options: QueryOptions = {}): Promise<Explanation> {
    return this.#compile(text, options, explanationOf);
  }

  /** Lets go of the tables. Later calls fail, but closing again does not. */
  async close(): Promise<void> {
    this.#settings = undefined;
  }

  async #compile<T>(text: string, options: QueryOptions, present: (compilation: Compilation) => T): Promise<T> {
    try {
      if (!this.#settings) throw new RowlessError("usage", "this Rowless is closed");
      if (typeof text !== "string") mistake("the text", "a string", text);
      checkNames(options, QUERY_OPTIONS);
      const settings = { ...this.#settings, ...querySettings(options) };
      stopIfAborted(options);
      const compilation = await compile({ text }, settings);
      stopIfAborted(options);
      return present(compilation);
    } catch (error) {
      throw asRowlessError(error);
    }
  }
}

/**
 * Text in, optimized text out. It takes the options of the constructor and those of a call.
 * @example await optimize("CREATE TABLE t (a INT); SELECT a FROM t ORDER BY a LIMIT 3")
 */
export async function optimize(text: string, options: RowlessOptions & QueryOptions = {}): Promise<string> {
  checkNames(options, [...INSTANCE_OPTIONS, ...QUERY_OPTIONS]);
  const { tables, functions, rules, onWarning, ...rest } = options;
  return new Rowless({ tables, functions, rules, onWarning }).optimize(text, rest);
}
