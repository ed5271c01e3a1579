/** Loads the optional DuckDB package, and its low-level bindings, through which whole buffers are read. */

import { createRequire } from "node:module";
import type * as api from "@duckdb/node-api";
import type * as bindings from "@duckdb/node-bindings";
import { engineOption } from "../../common/option-names.ts";
import { optionalPackage } from "../../common/optional-package.ts";

export type Bindings = typeof bindings;

export interface DuckDb {
  readonly api: typeof api;
  readonly bindings: Bindings;
}

export function loadDuckDb(): DuckDb {
  const require = createRequire(optionalPackage("@duckdb/node-api", engineOption("duckdb")));
  return { api: require("@duckdb/node-api"), bindings: require("@duckdb/node-bindings") };
}
