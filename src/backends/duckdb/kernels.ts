/**
 * Expressions with no exact DuckDB SQL call rowless's own kernels, through one scalar function for each result type.
 */

import type { DuckDBConnection } from "@duckdb/node-api";
import type { DataChunk, Vector } from "@duckdb/node-bindings";
import { readerOf, rowsOf, vectorOf } from "../../columnar/values.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import { type Column, type Expr, newColumn } from "../../expr/expr.ts";
import { mapOperands, operandsOf } from "../../expr/tree.ts";
import { type DataType, INT } from "../../expr/types.ts";
import { compileExpr, type Evaluator } from "../../functions/evaluate.ts";
import type { DuckDb } from "./package.ts";
import type { Fallback } from "./sql/expr.ts";
import { castTo, typeText } from "./sql/text.ts";
import { Vectors } from "./vectors.ts";

interface Kernel {
  readonly columns: readonly Column[];
  readonly type: DataType;
  readonly evaluate: Evaluator;
  readonly onError: (error: unknown) => void;
}

/** One statement's use of the kernels. */
export interface KernelUse {
  readonly fallback: Fallback;
  /** Must be awaited between writing the SQL and running it. */
  register(connection: DuckDBConnection): Promise<void>;
  release(): void;
}

/** The kernels of one database. DuckDB cannot drop a function, so a call's first argument selects the kernel. */
export class Kernels {
  readonly #duckdb: DuckDb;
  readonly #vectors: Vectors;
  readonly #kernels = new Map<number, Kernel>();
  readonly #functions = new Map<string, { readonly name: string; registered?: Promise<void> }>();
  #lastId = 0;

  constructor(duckdb: DuckDb) {
    this.#duckdb = duckdb;
    this.#vectors = new Vectors(duckdb.bindings);
  }

  /** `onError` is given what a kernel throws, of which DuckDB would keep only the text. */
  use(onError: Kernel["onError"]): KernelUse {
    const ids: number[] = [];
    const types = new Set<string>();
    const fallback: Fallback = (expr, operands) => {
      const [columns, args] = [[] as Column[], [`${++this.#lastId}`]];
      const texts = new Map<Expr, string>(operandsOf(expr).map((operand, i) => [operand, operands[i]]));
      const ofColumns = mapOperands(expr, (operand) => {
        if (operand.kind === "Literal") return operand;
        args.push(castTo(operand.type, texts.get(operand) as string));
        columns.push(newColumn("operand", operand.type));
        return columns[columns.length - 1];
      });
      const evaluate = compileExpr(ofColumns, { position: (column) => columns.indexOf(column) });
      this.#kernels.set(this.#lastId, { columns, type: expr.type, evaluate, onError });
      ids.push(this.#lastId);
      const type = typeText(expr.type);
      types.add(type);
      const entry = this.#functions.get(type) ?? { name: `rowless_${this.#functions.size}` };
      this.#functions.set(type, entry);
      return `${entry.name}(${args.join(", ")})`;
    };
    return {
      fallback,
      register: async (connection) => {
        for (const [type, entry] of [...this.#functions].filter(([type]) => types.has(type))) {
          entry.registered ??= this.#register(entry.name, type, connection);
          await entry.registered;
        }
      },
      release: () => {
        for (const id of ids) this.#kernels.delete(id);
      },
    };
  }

  async #register(name: string, type: string, connection: DuckDBConnection): Promise<void> {
    const { api, bindings } = this.#duckdb;
    const made = new api.DuckDBScalarFunction();
    made.setName(name);
    made.setVarArgs(api.ANY);
    made.setReturnType((await connection.run(`SELECT CAST(NULL AS ${type})`)).columnType(0));
    made.setSpecialHandling();
    made.setVolatile();
    bindings.scalar_function_set_function(made.scalar_function, (_, input, output) => this.#run(input, output));
    connection.registerScalarFunction(made);
  }

  #run(input: DataChunk, output: Vector): void {
    const { bindings } = this.#duckdb;
    const length = bindings.data_chunk_get_size(input);
    if (length === 0) return;
    const argument = (i: number, type: DataType): ColumnVector =>
      this.#vectors.read(bindings.data_chunk_get_vector(input, i), length, type);
    const { columns, type, evaluate, onError } = this.#kernels.get(readerOf(argument(0, INT))(0) as number) as Kernel;
    try {
      const rows = rowsOf({ length, columns: columns.map((column, i) => argument(i + 1, column.type)) });
      this.#vectors.write(
        output,
        vectorOf(
          rows.map((row) => evaluate(row)),
          type,
        ),
      );
    } catch (error) {
      onError(error);
      throw error;
    }
  }
}
