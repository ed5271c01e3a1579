// biome-ignore-all lint/complexity/noArguments: a rest parameter would make the types accept what is refused

import type { Engine } from "../backends/backend.ts";
import { engineAt } from "../backends/index.ts";
import { isObject, refuseSurplus, surplusIn } from "../common/arguments.ts";
import { asRowlessError, RowlessError, stopIfAborted } from "../common/errors.ts";
import { Catalog, type Compilation, compile, PreparedText, type Settings } from "../compiler/index.ts";
import type { RowMask } from "../mask/row-mask.ts";
import { deepFreeze } from "../plan/freeze.ts";
import type { Plan } from "../plan/operators.ts";
import { printName } from "../plan/print/names.ts";
import { type Explanation, explanationOf } from "../report/json.ts";
import type * as Runtime from "../session/index.ts";
import type { ResultBatch, ResultTable } from "../storage/arrow/results.ts";
import { AttachedTables, storedForm } from "./attached.ts";
import { type Call, joined } from "./call.ts";
import type { TableSource } from "./options.ts";
import {
  checkedCall,
  checkedEngine,
  checkedTable,
  checkNames,
  INSTANCE_OPTIONS,
  instanceSettings,
  type OptimizeOptions,
  optionError,
  QUERY_OPTIONS,
  type QueryOptions,
  type RowlessOptions,
  tablesOf,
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
  readonly tables: AttachedTables;
  readonly engine: string | undefined;
  /** By connection string. */
  readonly engines: Map<string, Engine>;
  session?: Runtime.Session;
  columnCache?: Runtime.ColumnCache;
}

/** A script that `prepare` has checked, with the options that hold for each of its runs. */
class PreparedScript {
  constructor(
    readonly text: PreparedText,
    readonly call: Call,
  ) {}
}

type Text = string | PreparedScript;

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
    refuseSurplus("new Rowless", arguments, 1);
    checkNames(options, INSTANCE_OPTIONS);
    const snapshotOf: Settings["snapshotOf"] = (table) => this.#shared?.session?.snapshotOf(table);
    this.#shared = {
      settings: { ...instanceSettings(options), catalog: new Catalog(), snapshotOf },
      tables: new AttachedTables(tablesOf(options)),
      engine: checkedEngine(options.engine),
      engines: new Map(),
    };
  }

  /**
   * The optimized plan, in the dialect that it came in. SQL comes out as plan text, or with `format` as an engine's SQL.
   * @example await db.optimize("SELECT id FROM docs LIMIT 10", { masks: { docs: RowMask.allow([0, 2]) } })
   */
  async optimize(text: string, options: OptimizeOptions = {}): Promise<string> {
    refuseSurplus("optimize", arguments, 2);
    checkNames(options, [...QUERY_OPTIONS, "format"]);
    const { format, ...call } = options;
    if (format === undefined) return this.#compile(text, call, (compilation) => compilation.print());
    const { SQL_FORMATS } = await import("../backends/index.ts");
    if (!Object.hasOwn(SQL_FORMATS, format)) optionError("format", Object.keys(SQL_FORMATS).join(" or "), format);
    const backend = SQL_FORMATS[format];
    const { sqlTextOf } = await import("../session/sql-text.ts");
    return this.#compile(text, call, (compilation) => sqlTextOf(compilation, backend), {
      engine: { backend, connection: {} },
    });
  }

  /**
   * Each plan before and after, the rules that fired and declined, and the cause of each transition left. With an `engine`
   * these are the physical plans that Spark makes.
   * @example (await db.explain("SELECT id FROM docs ORDER BY id LIMIT 10")).plans[0].fired
   */
  async explain(text: string, options: QueryOptions = {}): Promise<Explanation> {
    refuseSurplus("explain", arguments, 2);
    return this.#compile(
      text,
      options,
      async (compilation, _, { engine, signal }) => {
        if (!engine || !compilation.script) return explanationOf(compilation);
        const { physicalPlansOf } = await import("../session/backend-plans.ts");
        return explanationOf(await physicalPlansOf(compilation, engine, { signal }));
      },
      { estimates: true },
    );
  }

  /**
   * The tree of each query, insert or engine's plan, before and after the rules. The nodes are those of `rowless/rules`.
   * @example (await db.plan("SELECT id FROM docs LIMIT 10"))[0].after.kind
   */
  async plan(text: string, options: QueryOptions = {}): Promise<{ before: Plan; after: Plan }[]> {
    refuseSurplus("plan", arguments, 2);
    return this.#compile(text, options, ({ plans }) =>
      plans.map(({ trace }) => ({ before: deepFreeze(trace.before), after: deepFreeze(trace.after) })),
    );
  }

  /**
   * Runs a script, and gives the result of its last statement as an Arrow `Table`. What it declares stays for later calls.
   * @example (await db.query("SELECT id FROM docs WHERE lang = :lang", { params: { lang: "en" } })).toArray()
   */
  async query(text: string, options: QueryOptions = {}): Promise<ResultTable> {
    refuseSurplus("query", arguments, 2);
    return this.#query(text, options);
  }

  /**
   * As `query`, but the rows are plain objects that `JSON.stringify` accepts. A decimal is a string, and so is an integer
   * that a number cannot hold.
   * @example response.json(await db.rows("SELECT id, title FROM docs LIMIT 10"))
   */
  async rows(text: string, options: QueryOptions = {}): Promise<Record<string, unknown>[]> {
    refuseSurplus("rows", arguments, 2);
    return this.#run(text, options, async (compilation, session, run) =>
      (await import("../session/objects.ts")).objectsOf(await session.run(compilation, run)),
    );
  }

  /**
   * Gives a name to a table, in place of any table that had it.
   * @example await db.attach("grants", [{ user: "ada", doc: 1 }])
   */
  async attach(name: string, source: TableSource): Promise<void> {
    refuseSurplus("attach", arguments, 2);
    if (typeof name !== "string" || name === "") optionError("the name", "a string", name);
    try {
      const { settings, tables, engine } = this.#open();
      const table = await storedForm(name, checkedTable("the source", source));
      // A table that cannot be read is refused here, and leaves the earlier one in place.
      if (engine === undefined) await compile({ text: `DESCRIBE ${printName(name)}` }, { tables: [[name, table]] });
      await tables.replace(name, table);
      settings.catalog?.drop(name);
      settings.catalog?.detached.remove(name);
    } catch (error) {
      throw asRowlessError(error);
    }
  }

  /**
   * As `query`, but a `RecordBatch` at a time. Nothing runs until the first is asked for, and leaving the loop stops it.
   * @example for await (const batch of db.stream("SELECT * FROM docs")) console.log(batch.numRows);
   */
  stream(text: string, options: QueryOptions = {}): AsyncGenerator<ResultBatch, void, undefined> {
    refuseSurplus("stream", arguments, 2);
    return this.#stream(text, options);
  }

  /**
   * Compiles a script once, to run it many times with other parameters and masks. Each run sees the tables as they are then.
   * The options hold for every run, and their masks are ANDed with a run's.
   * @example await (await db.prepare("SELECT id FROM docs ORDER BY l2_distance(embedding, :q) LIMIT 10")).query({ params: { q } })
   */
  prepare(text: string, options?: QueryOptions): Promise<Prepared>;
  /** As a callback: `texts.map(db.prepare, db)`. */
  prepare(text: string): Promise<Prepared>;
  async prepare(text: string, options?: QueryOptions): Promise<Prepared> {
    refuseSurplus("prepare", arguments, 2);
    if (typeof text !== "string") optionError("the text", "a string", text);
    // A callback's second argument is an index or a key.
    const script = new PreparedScript(new PreparedText(text), checkedCall(isObject(options) ? options : {}));
    await script.text.check(await this.#settingsFor(script.call));
    return {
      query: async (...args) => {
        refuseSurplus("a prepared query", args, 1);
        return this.#query(script, args[0]);
      },
      stream: (...args) => {
        refuseSurplus("a prepared stream", args, 1);
        return this.#stream(script, args[0]);
      },
    };
  }

  /**
   * The rows whose addresses a query gives, as a mask that is bound to their table.
   * @example await db.mask("SELECT _rowaddr FROM docs WHERE lang = 'en'")
   */
  async mask(text: string, options: QueryOptions = {}): Promise<RowMask> {
    refuseSurplus("mask", arguments, 2);
    return this.#run(text, options, (compilation, session, run) => session.mask(compilation, run));
  }

  /** Lets go of the tables, the vectors loaded and the session on Spark, where it stops what is running. Later calls fail. */
  async close(): Promise<void> {
    const onWarning = this.#shared?.settings.onWarning;
    const engines = [...(this.#shared?.engines.values() ?? [])];
    this.#shared = undefined;
    await Promise.all(engines.map((engine) => engine.connection.close()));
    // Not an error: as a handler, `close` is passed whatever its event or promise gives.
    if (surplusIn(arguments, 0)) onWarning?.("close takes no options, and ignored those that it was given");
  }

  async #engineAt(address: string): Promise<Engine> {
    const fresh = this.#open().engines.get(address) ?? (await engineAt(address));
    // While the back end loaded, this `Rowless` may have been closed, or another call may have connected.
    const { engines } = this.#open();
    const engine = engines.get(address) ?? fresh;
    engines.set(address, engine);
    return engine;
  }

  async #settingsFor(call: Call): Promise<Settings & { readonly engine: Engine | undefined }> {
    const { signal, txn, engine: named, ...settings } = call;
    const shared = this.#open();
    const connection = named ?? shared.engine;
    const engine = connection === undefined ? undefined : await this.#engineAt(connection);
    stopIfAborted(signal);
    return { ...shared.settings, ...settings, tables: await shared.tables.all(), engine };
  }

  #open(): Shared {
    if (this.#shared) return this.#shared;
    throw new RowlessError("usage", "this Rowless is closed");
  }

  #query(text: Text, options: QueryOptions = {}): Promise<ResultTable> {
    return this.#run(text, options, async (compilation, session, run, { arrowTableOf }) =>
      arrowTableOf(await session.run(compilation, run)),
    );
  }

  async *#stream(text: Text, options: QueryOptions = {}): AsyncGenerator<ResultBatch, void, undefined> {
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
    return this.#compile(text, options, async (compilation, shared, run) => {
      const loaded = await loadRuntime();
      shared.session ??= new loaded.Session(shared.settings.catalog);
      shared.columnCache ??= new loaded.ColumnCache();
      return use(compilation, shared.session, { ...run, columnCache: shared.columnCache }, loaded);
    });
  }

  async #compile<T>(
    text: Text,
    options: QueryOptions,
    use: (compilation: Compilation, shared: Shared, run: Runtime.RunOptions) => T | Promise<T>,
    more?: Settings,
  ): Promise<T> {
    try {
      const shared = this.#open();
      const isPrepared = text instanceof PreparedScript;
      if (!isPrepared && typeof text !== "string") optionError("the text", "a string", text);
      const call = isPrepared ? joined(text.call, checkedCall(options)) : checkedCall(options);
      const settings = await this.#settingsFor(call);
      const compilation = await (isPrepared
        ? text.text.compile(settings)
        : compile({ text }, { ...settings, ...more }));
      stopIfAborted(call.signal);
      return await use(compilation, shared, { engine: settings.engine, signal: call.signal, txn: call.txn });
    } catch (error) {
      throw asRowlessError(error);
    }
  }
}

/**
 * Text in, optimized text out. It takes the options of the constructor and those of a call.
 * @example await optimize("CREATE TABLE t (a INT); SELECT a FROM t ORDER BY a LIMIT 3")
 */
export async function optimize(text: string, options: RowlessOptions & OptimizeOptions = {}): Promise<string> {
  refuseSurplus("optimize", arguments, 2);
  checkNames(options, [...INSTANCE_OPTIONS, ...QUERY_OPTIONS, "format"]);
  const { tables, functions, rules, onWarning, ...rest } = options;
  const db = new Rowless({ tables, functions, rules, onWarning });
  return db.optimize(text, rest).finally(() => db.close());
}
