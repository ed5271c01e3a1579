import type { ArrowTable } from "../columnar/arrow/types.ts";
import type { Dialect } from "../dialects/index.ts";
import type { TargetName } from "../dialects/spark/prediction/names.ts";
import type { StoredSchema, TableDefinition } from "../plan/tables.ts";
import type { Snapshot } from "../storage/table.ts";
import type { Catalog } from "./bind/catalog.ts";
import type { Host, SuppliedMask } from "./host.ts";

export type { SuppliedMask };

/** The bodies of the functions that `CREATE FUNCTION` declares, by name. */
export type FunctionBodies = Readonly<Record<string, (...args: never[]) => unknown>>;

/** All that a compilation takes apart from its text. Paths here are relative to the working folder. */
export interface Settings {
  /** Reads files and stores. Without it, a text that names one is refused. */
  readonly host?: Host;
  /** What paths in the text are relative to. By default the folder of the source's file, or else the working folder. */
  readonly folder?: string;
  /** The dialect of the text. By default it is detected from the first lines. */
  readonly dialect?: Dialect;
  /** Pairs of a name and a path or an Arrow table. A `Map` will do. */
  readonly tables?: Iterable<readonly [string, string | ArrowTable]>;
  /** What earlier scripts declared. Compiling leaves it as it was. */
  readonly catalog?: Catalog;
  /** The rows that a table in memory has now, if an earlier script made it. */
  readonly snapshotOf?: ((table: TableDefinition) => Promise<Snapshot> | undefined) | undefined;
  /** Estimate the rows of every plan, and not only of those that estimates could change. */
  readonly estimates?: boolean;
  /** The bodies of users' functions. Compiling never calls them. */
  readonly functions?: FunctionBodies;
  /** The supplied masks. Several for one table are ANDed. */
  readonly masks?: readonly SuppliedMask[];
  /** Pairs of a table's name and a predicate that each of its rows must pass to be read. Several for one table are ANDed. */
  readonly restrictions?: readonly (readonly [table: string, predicate: string])[];
  /** The only tables that the text may read. It must then be one query. */
  readonly sandbox?: readonly string[] | undefined;
  /** Whether the text comes through the library, where a call with restrictions cannot attach a path. */
  readonly isLibrary?: boolean;
  /** The caller's own object for each table that was made from one, by `nameKey`. */
  readonly origins?: ReadonlyMap<string, object>;
  /** Pairs of a name, without its colon, and a value. */
  readonly params?: Iterable<readonly [string, unknown]>;
  /** The user's own rules, not yet validated. */
  readonly rules?: readonly unknown[];
  readonly disable?: readonly string[];
  readonly only?: readonly string[];
  /** The row operators of a Spark plan to assume a columnar twin for, or `all`. */
  readonly offload?: readonly string[];
  /** The engine for which to predict plain Spark plans, in place of optimizing them. */
  readonly target?: TargetName | undefined;
  /** Accept a driver's log that has an engine's reasons and no plan. */
  readonly reasonsAlone?: boolean;
  /** Ignore vector indexes. */
  readonly exact?: boolean;
  /** How many lists an index search probes. */
  readonly probes?: number;
  /** The share of the true nearest rows that an index search aims for. */
  readonly recall?: number;
  /** What compiling needs of the engine on which the plans will run, if they will not run here. */
  readonly engine?:
    | {
        readonly backend: { readonly unsuitedRules: readonly string[] };
        readonly connection: { schemaAt?(location: string): Promise<StoredSchema> };
      }
    | undefined;
  /** Validate the plan after every firing. It is always done when there are `rules`. */
  readonly validate?: boolean;
  readonly onWarning?: (message: string) => void;
}
