import { Catalog, type Compilation, compile, PreparedText, type Settings } from "../compile/index.ts";
import { asRowlessError, RowlessError, stopIfAborted } from "../errors.ts";
import { type Explanation, explanationOf } from "../explain/json.ts";
import type { RowMask } from "../mask/row-mask.ts";
import type * as Runtime from "../session/index.ts";
import type { SparkEngine } from "../spark/engine.ts";
import type { ResultBatch, ResultTable } from "../storage/arrow/results.ts";
import {
  checkedEngine,
  checkNames,
  INSTANCE_OPTIONS,
  instanceSettings,
  mistake,
  QUERY_OPTIONS,
  type QueryOptions,
  querySettings,
  type RowlessOptions,
} from "./options.ts";

let runtime: Promise<typeof Runtime> | undefined;

/** The executor and Arrow load at the first call that runs a plan. `import` takes its time even on a loaded module. */
function loadRuntime(): Promise<typeof Runtime> {
  runtime ??= import("../session/index.ts");
  return runtime;
}

/** What the calls on one `Rowless` share. */
interface Shared {
  readonly settings: Settings;
  readonly engine: string | undefined;
  /** By connection string. */
  readonly engines: Map<string, SparkEngine>;
  session?: Runtime.Session;
  kept?: Runtime.KeptColumns;
}

type Text = string | PreparedText;

/** What `prepare` gives: `query` and `stream`, with their text fixed. */
export interface Prepared {
  query(options?: QueryOptions): Promise<ResultTable>;
  stream(options?: QueryOptions): AsyncGenerator<ResultBatch, void, undefined>;
}

/**
 * A compiler and an executor, with the tables and rules that their calls share.
 * @example const db = new Rowless({ tables: { docs: "docs/" } });
 */
export class Rowless {
  /** Undefined once closed. */
  #shared: Shared | undefined;

  constructor(options: RowlessOptions = {}) {
    checkNames(options, INSTANCE_OPTIONS);
    this.#shared = {
      settings: { ...instanceSettings(options), catalog: new Catalog() },
      engine: checkedEngine(options.engine),
      engines: new Map(),
    };
  }

  /**
   * The optimized plan, in the dialect that it came in. SQL comes out as plan text.
   * @example await db.optimize("SELECT id FROM docs LIMIT 10", { masks: { docs: RowMask.allow([0, 2]) } })
   */
  optimize(text: string, options: QueryOptions = {}): Promise<string> {
    return this.#compile(text, options, (compilation) => compilation.print());
  }

  /**
   * Each plan before and after, the rules that fired and declined, and the cause of each transition left. With an `engine`
   * these are the physical plans that Spark makes.
   * @example (await db.explain("SELECT id FROM docs ORDER BY id LIMIT 10")).plans[0].fired
   */
  explain(text: string, options: QueryOptions = {}): Promise<Explanation> {
    return this.#compile(text, options, async (compilation, _, engine) => {
      if (!engine || !compilation.script) return explanationOf(compilation);
      const { sparkPlansOf } = await import("../session/engine.ts");
      return explanationOf(await sparkPlansOf(compilation, engine, { signal: options.signal }));
    });
  }

  /**
   * Runs a script, and gives the result of its last statement as an Arrow `Table`. What it declares stays for later calls.
   * @example (await db.query("SELECT id FROM docs WHERE lang = :lang", { params: { lang: "en" } })).toArray()
   */
  query(text: string, options: QueryOptions = {}): Promise<ResultTable> {
    return this.#query(text, options);
  }

  /**
   * As `query`, but a `RecordBatch` at a time. Nothing runs until the first is asked for, and leaving the loop stops it.
   * @example for await (const batch of db.stream("SELECT * FROM docs")) console.log(batch.numRows);
   */
  stream(text: string, options: QueryOptions = {}): AsyncGenerator<ResultBatch, void, undefined> {
    return this.#stream(text, options);
  }

  /**
   * Compiles a script once, to run it many times with other parameters and masks. Each run sees the tables as they are then.
   * @example await (await db.prepare("SELECT id FROM docs ORDER BY l2_distance(embedding, :q) LIMIT 10")).query({ params: { q } })
   */
  async prepare(text: string): Promise<Prepared> {
    if (typeof text !== "string") mistake("the text", "a string", text);
    const prepared = new PreparedText(text);
    const shared = this.#open();
    await prepared.check({
      ...shared.settings,
      engine: shared.engine === undefined ? undefined : await this.#engineAt(shared.engine),
    });
    return {
      query: (options = {}) => this.#query(prepared, options),
      stream: (options = {}) => this.#stream(prepared, options),
    };
  }

  /**
   * The rows whose addresses a query gives, as a mask that is bound to their table.
   * @example await db.mask("SELECT _rowaddr FROM docs WHERE lang = 'en'")
   */
  mask(text: string, options: QueryOptions = {}): Promise<RowMask> {
    return this.#run(text, options, (compilation, session, run) => session.mask(compilation, run));
  }

  /** Lets go of the tables, the vectors loaded and the session on Spark, where it stops what is running. Later calls fail. */
  async close(): Promise<void> {
    const engines = [...(this.#shared?.engines.values() ?? [])];
    this.#shared = undefined;
    await Promise.all(engines.map((engine) => engine.close()));
  }

  async #engineAt(connection: string): Promise<SparkEngine> {
    const { SparkEngine } = await import("../spark/engine.ts");
    // It may have been closed meanwhile, and then nothing would release the session.
    const { engines } = this.#open();
    const engine = engines.get(connection) ?? new SparkEngine(connection);
    engines.set(connection, engine);
    return engine;
  }

  #open(): Shared {
    if (this.#shared) return this.#shared;
    throw new RowlessError("usage", "this Rowless is closed");
  }

  #query(text: Text, options: QueryOptions): Promise<ResultTable> {
    return this.#run(text, options, async (compilation, session, run, { arrowTableOf }) =>
      arrowTableOf(await session.run(compilation, run)),
    );
  }

  async *#stream(text: Text, options: QueryOptions): AsyncGenerator<ResultBatch, void, undefined> {
    try {
      yield* await this.#run(text, options, async (compilation, session, run, { recordBatchesOf }) =>
        recordBatchesOf(await session.run(compilation, run)),
      );
    } catch (error) {
      throw asRowlessError(error);
    }
  }

  #run<T>(
    text: Text,
    options: QueryOptions,
    use: (
      compilation: Compilation,
      session: Runtime.Session,
      run: Runtime.RunOptions,
      runtime: typeof Runtime,
    ) => Promise<T>,
  ): Promise<T> {
    return this.#compile(text, options, async (compilation, shared, engine) => {
      const loaded = await loadRuntime();
      shared.session ??= new loaded.Session(shared.settings.catalog);
      shared.kept ??= new loaded.KeptColumns();
      return use(compilation, shared.session, { signal: options.signal, kept: shared.kept, engine }, loaded);
    });
  }

  async #compile<T>(
    text: Text,
    options: QueryOptions,
    use: (compilation: Compilation, shared: Shared, engine: SparkEngine | undefined) => T | Promise<T>,
  ): Promise<T> {
    try {
      const shared = this.#open();
      if (typeof text !== "string" && !(text instanceof PreparedText)) mistake("the text", "a string", text);
      checkNames(options, QUERY_OPTIONS);
      const connection = checkedEngine(options.engine) ?? shared.engine;
      const engine = connection === undefined ? undefined : await this.#engineAt(connection);
      const settings = { ...shared.settings, ...querySettings(options), engine };
      stopIfAborted(options.signal);
      const compilation = await (typeof text === "string" ? compile({ text }, settings) : text.compile(settings));
      stopIfAborted(options.signal);
      return await use(compilation, shared, engine);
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
  const db = new Rowless({ tables, functions, rules, onWarning });
  return db.optimize(text, rest).finally(() => db.close());
}
