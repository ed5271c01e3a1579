/** Looks up the names of one script, and declares in it whatever it uses from elsewhere. */

import type { Name } from "../../../grammar/syntax.ts";
import { didYouMean, RowlessError } from "../../common/errors.ts";
import { optionOrFlag } from "../../common/option-names.ts";
import { clip } from "../../common/source.ts";
import type { Expr } from "../../expr/expr.ts";
import { operandsOf } from "../../expr/tree.ts";
import { nameKey } from "../../expr/types.ts";
import { formatOf, REMOTE_FORMAT } from "../../plan/formats.ts";
import type { IndexDefinition } from "../../plan/indexes.ts";
import type { FunctionDefinition, NamedMask, Statement } from "../../plan/statements.ts";
import type { StoredSchema, TableDefinition } from "../../plan/tables.ts";
import type { TextOptions } from "../../plan/text-options.ts";
import { Catalog, type RestrictionUses, type SuppliedTable, type Surroundings } from "./catalog.ts";
import type { ExprContext } from "./expr/context.ts";
import type { Scope } from "./scope.ts";
import { ExpressionCounter } from "./size.ts";

/**
 * Thrown at the first use of an outside table. `bindScript` reads its schema and binds the statement again, so that
 * binding itself never waits and an unused table is never opened. It is thrown too for a Delta table from an earlier
 * script, to which another writer may since have added a constraint.
 */
export class SchemaNeeded {
  readonly table: SuppliedTable;
  readonly at: number | undefined;

  constructor(table: SuppliedTable, at: number | undefined) {
    this.table = table;
    this.at = at;
  }
}

export interface MaskFile {
  readonly path: string;
  readonly table: TableDefinition;
  readonly at: number | undefined;
}

/** The checks on a call that hides rows which need more than the binder knows: files, and the caller's rules. */
export interface Boundary {
  isUnderPolicy(table: TableDefinition): boolean;
  /** Called before a path of the text is opened, since even an error in reading it could show its contents. */
  checkPath(name: string, location: string, at: number, binder: Binder, options?: TextOptions): Promise<void>;
  /** Called once the whole script is bound, since a hidden table may be declared after its second name. */
  checkScript(binder: Binder): Promise<void>;
}

export interface BindEnvironment extends Surroundings {
  readonly boundary?: Boundary | undefined;
}

export class Binder {
  /** What earlier scripts declared. */
  readonly lasting: Catalog;
  readonly catalog: Catalog;
  readonly environment: BindEnvironment;
  readonly statements: Statement[] = [];
  /** Mask files that are yet to be checked. */
  readonly maskFiles: MaskFile[] = [];
  readonly externalMasks = new Map<NamedMask, string>();
  /** The outside masks of each table that has been read. */
  readonly restrictions = new Map<TableDefinition, readonly NamedMask[]>();
  /** The tables whose restrictions are being bound, each with the tables that those have read so far. */
  readonly restricting = new Map<TableDefinition, Set<TableDefinition>>();
  readonly restricted = new Map<TableDefinition, RestrictionUses>();
  /** The tables that the text itself names, each with the place of its first use. */
  readonly named = new Map<TableDefinition, number | undefined>();
  /** The tables, masks and functions that the text itself declares. */
  readonly declared = new Set<object>();
  /** Each table's indexes, once they have been asked for. */
  readonly indexes = new Map<TableDefinition, readonly IndexDefinition[]>();
  /** The earlier versions of tables that the script reads. */
  readonly versions = new Map<string, TableDefinition>();
  /** By `nameKey`. */
  readonly functions = new Map<string, FunctionDefinition>();
  /** The names of the masks that the script declares, further down too. */
  readonly maskNames = new Set<string>();
  readonly expressions = new ExpressionCounter();
  /** The offset of the statement being bound. */
  at = 0;
  readonly #inStatements = new Set<object>();
  readonly #reread = new Set<object>();

  constructor(lasting: Catalog, environment: BindEnvironment) {
    this.catalog = new Catalog(lasting);
    this.environment = environment;
    this.lasting = lasting;
    for (const definition of lasting.functions.all()) this.functions.set(nameKey(definition.name), definition);
  }

  /** A context with parameters, functions and masks. Spread it to add aggregates or subqueries. */
  context(scope: Scope, clause: string): ExprContext {
    const { environment, functions } = this;
    return {
      scope,
      clause,
      parameters: environment.parameters,
      functions,
      mask: (text, _, at) => this.mask({ text, at }),
    };
  }

  table(name: Pick<Name, "text"> & { readonly at?: number }): TableDefinition {
    const table = this.findTable(name.text, name.at);
    if (!table)
      throw this.environment.hasEngine
        ? new SchemaNeeded(this.#inCatalog(name.text), name.at)
        : this.unknownTable(name.text, name.at);
    this.declareTable(table, true);
    for (const reads of this.restricting.values()) reads.add(table);
    if (this.restricting.size === 0 && !this.named.has(table)) this.named.set(table, name.at);
    return table;
  }

  findTable(name: string, at?: number): TableDefinition | undefined {
    const table = this.catalog.tables.get(name);
    const unread = table ? this.#mayHaveChanged(table) : this.outsideTable(name);
    if (unread) throw new SchemaNeeded(unread, at);
    return table;
  }

  #inCatalog(name: string): SuppliedTable {
    const schema = (): Promise<StoredSchema> =>
      this.environment.schemaAt(name, REMOTE_FORMAT).catch((error) => {
        throw error instanceof RowlessError && error.code === "unknown-table"
          ? this.unknownTable(name, undefined)
          : error;
      });
    return { name, location: name, schema };
  }

  #mayHaveChanged(table: TableDefinition): SuppliedTable | undefined {
    const { name, format, location } = table;
    if (!formatOf(table).hasRevisions || location === null || this.#reread.has(table)) return undefined;
    this.#reread.add(table);
    const schema = (): Promise<StoredSchema> => this.environment.schemaAt(location, format);
    return this.lasting.tables.get(name) === table ? { name, location, schema } : undefined;
  }

  outsideTable(name: string): SuppliedTable | undefined {
    const key = nameKey(name);
    if (this.catalog.detached.get(name)) return undefined;
    return this.environment.tables.find((table) => nameKey(table.name) === key);
  }

  tableNames(): string[] {
    const attached = this.environment.tables.filter(({ name }) => !this.catalog.detached.get(name));
    return this.catalog.tables.names().concat(attached.map(({ name }) => name));
  }

  /** `others` are further names that may have been meant. */
  unknownTable(name: string, at: number | undefined, others: readonly string[] = []): RowlessError {
    const hint =
      didYouMean(name, this.tableNames().concat(others)) ??
      `declare it with CREATE TABLE, or give it ${optionOrFlag("in the option tables", "with --table NAME=PATH")}`;
    return new RowlessError("unknown-table", `unknown table ${clip(name)}`, { at, hint });
  }

  mask({ text, at }: Pick<Name, "text" | "at">): NamedMask {
    const mask = this.catalog.masks.get(text);
    if (!mask) {
      const hint = didYouMean(text, this.catalog.masks.names()) ?? "declare it with CREATE MASK";
      throw new RowlessError("unknown-mask", `unknown mask ${clip(text)}`, { at, hint });
    }
    this.declareMask(mask, at);
    return mask;
  }

  /** Whether the script's statements hold this table, mask or function yet. */
  isDeclared(item: object): boolean {
    return this.#inStatements.has(item);
  }

  declareTable(table: TableDefinition, ifNotExists: boolean): void {
    if (!this.#isNew(table)) return;
    if (this.functions.size > 0) this.declareFunctionsIn(table.constraints.map(({ expr }) => expr));
    this.statements.push({ kind: "CreateTable", at: this.at, table, ifNotExists });
  }

  /** `at` is where a fault in its file is reported. */
  declareMask(mask: NamedMask, at: number | undefined): void {
    if (this.isDeclared(mask)) return;
    const table = this.table({ text: mask.table, at });
    this.#inStatements.add(mask);
    this.statements.push({ kind: "CreateMask", at: this.at, mask });
    if (mask.source.kind === "file") this.maskFiles.push({ path: mask.source.path, table, at });
  }

  declareFunction(definition: FunctionDefinition): void {
    if (this.#isNew(definition)) this.statements.push({ kind: "CreateFunction", at: this.at, function: definition });
  }

  declareFunctionsIn(exprs: readonly Expr[]): void {
    for (const expr of exprs) {
      const definition = expr.kind === "UserCall" && this.functions.get(nameKey(expr.name));
      if (definition) this.declareFunction(definition);
      this.declareFunctionsIn(operandsOf(expr));
    }
  }

  #isNew(item: object): boolean {
    const isNew = !this.#inStatements.has(item);
    this.#inStatements.add(item);
    return isNew;
  }
}
