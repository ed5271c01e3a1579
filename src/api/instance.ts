/** The state behind a `Rowless`, and the steps that each of its calls takes. */

import { setImmediate } from "node:timers/promises";
import type { Engine } from "../backends/backend.ts";
import { engineAt } from "../backends/index.ts";
import { asRowlessError, RowlessError, stopIfAborted } from "../common/errors.ts";
import { Catalog, type Compilation, compile, NODE_HOST, RecentQueries, type Settings } from "../compiler/index.ts";
import { printName } from "../expr/print-names.ts";
import type * as Runtime from "../session/index.ts";
import { type Attachment, overlayAttachments } from "./attachment.ts";
import type { Call } from "./call.ts";
import { CallScope, forgetTables, type InstanceTables } from "./call-scope.ts";
import { optionError } from "./checks.ts";
import {
  checkedCall,
  checkedEngine,
  checkedTables,
  instanceSettings,
  type QueryOptions,
  type RowlessOptions,
} from "./options.ts";
import { PreparedScript } from "./prepared-script.ts";

let runtime: typeof Runtime | undefined;

/** The executor loads at the first call that runs a plan. `import` takes its time even on a loaded module. */
async function loadRuntime(): Promise<typeof Runtime> {
  runtime = await import("../session/index.ts");
  return runtime;
}

type Use<T> = (compilation: Compilation, run: Runtime.RunOptions) => T | Promise<T>;

/** What the calls on one `Rowless` share. */
interface Shared extends InstanceTables {
  readonly settings: Pick<Settings, "functions" | "rules" | "onWarning" | "snapshotOf">;
  readonly engine: string | undefined;
  /** By connection string. */
  readonly engines: Map<string, Engine>;
  session?: Runtime.Session;
}

/** A call's inputs, as they were when it was made. */
export interface Request {
  readonly text: string | PreparedScript;
  readonly call: Call;
  readonly scope: CallScope;
}

export class Instance {
  /** Undefined once closed. */
  #shared: Shared | undefined;
  /** Settles once the last `attach` has taken effect or failed. */
  #lastAttach: Promise<unknown> = Promise.resolve();

  constructor(options: RowlessOptions) {
    const snapshotOf: Settings["snapshotOf"] = (table) => this.#shared?.session?.snapshotOf(table);
    this.#shared = {
      settings: { ...instanceSettings(options), snapshotOf },
      catalog: new Catalog(),
      attachments: checkedTables(options.tables),
      engine: checkedEngine(options.engine),
      engines: new Map(),
      recent: new RecentQueries(),
    };
  }

  /** Fixes a call's inputs. Nothing may be awaited between the user's call and this. */
  request(text: string | PreparedScript, options: QueryOptions<object>): Request {
    try {
      const shared = this.#open();
      const isPrepared = text instanceof PreparedScript;
      if (!isPrepared && typeof text !== "string") optionError("the text", "a string", text);
      const call = isPrepared ? text.callFor(checkedCall(options)) : checkedCall(options);
      return { text, call, scope: new CallScope(shared, call) };
    } catch (error) {
      throw asRowlessError(error);
    }
  }

  /** Compiles a text anew, for a call that does not run it. */
  compile<T>(request: Request, use: Use<T>, more?: Settings): Promise<T> {
    return this.#compiled(request, use, (text, settings) =>
      compile({ text }, more ? { ...settings, ...more } : settings),
    );
  }

  run<T>(
    request: Request,
    use: (
      compilation: Compilation,
      session: Runtime.Session,
      run: Runtime.RunOptions,
      runtime: typeof Runtime,
    ) => Promise<T>,
  ): Promise<T> {
    const shared = this.#open();
    const run: Use<T> = async (compilation, options) => {
      const loaded = runtime ?? (await loadRuntime());
      shared.session ??= new loaded.Session({ keepsColumns: true });
      return await use(compilation, shared.session, options, loaded);
    };
    const isOwn = request.call.tables.length > 0;
    return this.#compiled(request, run, (text, settings) =>
      isOwn ? compile({ text }, settings) : shared.recent.compile(text, settings),
    );
  }

  async #compiled<T>(
    request: Request,
    use: Use<T>,
    compileText: (text: string, settings: Settings) => Promise<Compilation>,
  ): Promise<T> {
    try {
      const { text, call, scope } = request;
      const { signal, txn } = call;
      const calledAt = performance.now();
      const settings = await this.#settingsFor(request);
      const isPrepared = text instanceof PreparedScript;
      const compilation = await (isPrepared ? text.text.compile(settings) : compileText(text, settings));
      if (isPrepared) text.checkPolicies(call, compilation);
      stopIfAborted(signal);
      // A spread that only replaces `isForArrow` or `cache` is several times faster than one that adds it.
      const { engine } = settings;
      return await use(compilation, {
        engine,
        signal,
        txn,
        calledAt,
        declarations: scope,
        isForArrow: false,
        cache: undefined,
      });
    } catch (error) {
      throw asRowlessError(error);
    }
  }

  async prepare(text: string, options: QueryOptions<object>): Promise<PreparedScript> {
    const request = this.request(text, options);
    const script = new PreparedScript(text, request.call);
    await script.text.check(await this.#settingsFor(request));
    return script;
  }

  /**
   * Attaches take effect in the order of their calls, each in a macrotask of its own. The code that awaits one therefore
   * makes its next call before another attach can take the name.
   */
  attach(attachment: Attachment): Promise<void> {
    const shared = this.#open();
    const { name } = attachment;
    const attached = this.#lastAttach.then(async () => {
      const table = await attachment.stored();
      // A table that cannot be read is refused here, and leaves the earlier one in place.
      if (shared.engine === undefined)
        await compile({ text: `DESCRIBE ${printName(name)}` }, { tables: [[name, table]] });
      await setImmediate();
      shared.attachments = overlayAttachments(shared.attachments, [attachment]);
      shared.catalog.dropMasksOn(name);
      forgetTables(shared);
    });
    this.#lastAttach = attached.catch(() => {});
    return attached;
  }

  async close(): Promise<void> {
    const engines = [...(this.#shared?.engines.values() ?? [])];
    this.#shared?.session?.close();
    this.#shared = undefined;
    await Promise.all(engines.map((engine) => engine.connection.close()));
  }

  async #engineAt(address: string): Promise<Engine> {
    const fresh = this.#open().engines.get(address) ?? (await engineAt(address));
    // While the back end loaded, this `Rowless` may have been closed, or another call may have connected.
    const { engines } = this.#open();
    const engine = engines.get(address) ?? fresh;
    engines.set(address, engine);
    return engine;
  }

  async #settingsFor({ call, scope }: Request): Promise<Settings & { readonly engine: Engine | undefined }> {
    const { signal, engine: named } = call;
    const shared = this.#open();
    const connection = named ?? shared.engine;
    const engine = connection === undefined ? undefined : await this.#engineAt(connection);
    stopIfAborted(signal);
    const { tables, origins, catalog } = scope.keptView() ?? (await scope.view());
    const { functions, rules, onWarning, snapshotOf } = shared.settings;
    const { params, masks, restrictions, sandbox, disable, exact, probes, recall } = call;
    // Spreading the three objects would add about a twentieth to the time of a small prepared search.
    return {
      host: NODE_HOST,
      functions,
      rules,
      onWarning,
      snapshotOf,
      isLibrary: true,
      tables,
      origins,
      catalog,
      engine,
      params,
      masks,
      restrictions,
      sandbox,
      disable,
      exact,
      probes,
      recall,
    };
  }

  #open(): Shared {
    if (this.#shared) return this.#shared;
    throw new RowlessError("usage", "this Rowless is closed");
  }
}
