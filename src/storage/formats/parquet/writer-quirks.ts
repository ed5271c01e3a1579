/** What each writer's statistics can be trusted for. A figure that a writer is known to get wrong is left out. */
import { type ArrowType, ID } from "../../../columnar/arrow/types.ts";
import { type Chunk, type Footer, PHYSICAL, type Statistics, statisticsOf } from "./footer.ts";
import type { SchemaNode } from "./schema.ts";

/** Polars took its writer from Arrow2. */
const POLARS = /^(?:Polars|Arrow2)/;

/** Of a column that they held as a dictionary, these counted no NULL (ARROW-12513), or bounded only the first batch. */
const MISREADS_DICTIONARIES = /^(?:parquet-cpp version|parquet-cpp-arrow version (?:\d|10)\.|Arrow2)/;

/** These compared the bytes of a decimal as unsigned (PARQUET-1655), and so ranked negative values last. */
const MISORDERS_DECIMALS = /^(?:parquet-cpp version|github\.com\/(?:segmentio|parquet-go)\/parquet-go)/;

/** It bounded an ENUM by all the values of the type, and called that exact. The file shows only a string. */
const WIDENS_STRINGS = /^DuckDB version v1\./;

/**
 * parquet-mr has ranked NaN above all other values since 1.10. DuckDB 1.5 gives no bounds to a chunk that has one, and
 * 2.0 counts them. Arrow's writers, among others, pass over NaN in silence.
 */
const SHOWS_NAN = /^(?:parquet-mr version 1\.[1-9]\d\.\d+ \(build |DuckDB version v1\.[5-9]\.)/;

/** parquet-mr's rewriter signs a file as its own, but copies the statistics of the writer that this key names. */
const ORIGINAL_WRITER = "original.created.by";

const NO_STATISTICS: Statistics = { maxIsCut: false };

const withoutRange = ({ nulls, distinct }: Statistics): Statistics => ({ nulls, distinct, maxIsCut: false });

/**
 * Polars merges the bounds of a chunk's pages as signed integers or as unsigned bytes, whatever the type, and passes
 * over a page that has a NaN. It has also read a NULL as FALSE.
 */
function polarsBoundsHold(stored: ArrowType, physical: number): boolean {
  if (stored.typeId === ID.Int && !stored.isSigned) return stored.bitWidth < 32;
  return physical === PHYSICAL.int32 || physical === PHYSICAL.int64 || physical === PHYSICAL.bytes;
}

/** The statistics of a page or of a chunk. Polars gives each dictionary-encoded page the NULLs of the whole chunk. */
export function trustedStatistics({ createdBy }: Footer, { physical }: Chunk, found: Statistics): Statistics {
  if (physical === PHYSICAL.fixed && MISORDERS_DECIMALS.test(createdBy)) return withoutRange(found);
  return found.nulls && POLARS.test(createdBy) ? { ...found, nulls: undefined } : found;
}

/** The statistics of a leaf's chunk. They count no NaN also where the writer would have let one show. */
export function trustedChunkStatistics(footer: Footer, chunk: Chunk, leaf: SchemaNode): Statistics {
  const { createdBy, metadata } = footer;
  const { physical } = chunk;
  if (leaf.field.type.typeId === ID.Dictionary && MISREADS_DICTIONARIES.test(createdBy)) return NO_STATISTICS;
  const found = trustedStatistics(footer, chunk, statisticsOf(chunk));
  if (POLARS.test(createdBy) && !polarsBoundsHold(leaf.type, physical)) return withoutRange(found);
  if (found.isSaidExact && physical === PHYSICAL.bytes && WIDENS_STRINGS.test(createdBy))
    return { ...found, isSaidExact: false };
  const isFloat = physical === PHYSICAL.float || physical === PHYSICAL.double;
  const showsNaN = isFloat && SHOWS_NAN.test(createdBy) && !metadata.has(ORIGINAL_WRITER);
  return showsNaN && found.nans === undefined && found.max ? { ...found, nans: 0n } : found;
}
