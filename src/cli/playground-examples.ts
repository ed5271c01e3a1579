/** The playground's examples. The first, on which it opens, shows all three rewrites. */

import type { Example } from "../report/pictures/index.ts";

const DOCS = "CREATE TABLE docs (id BIGINT, title STRING, lang STRING);";
const PICKS = "CREATE TABLE picks (id BIGINT NOT NULL, title STRING NOT NULL);";

export const EXAMPLES: readonly Example[] = [
  {
    title: "All three rewrites",
    text: `-- The IN list becomes a mask, NOT NULL is checked on columns, and the transitions go.
${DOCS}
${PICKS}

INSERT INTO picks
SELECT id, title FROM docs
WHERE _rowaddr IN (2, 5, 9) AND lang = 'en';
`,
  },
  {
    title: "Mask as a prefilter",
    text: `-- The mask moves into the scan, so the search ranks only eligible rows.
CREATE TABLE docs (id BIGINT, title STRING, embedding VECTOR(3));

SELECT id, title FROM docs
WHERE _rowaddr IN (2, 5, 9, 14)
ORDER BY l2_distance(embedding, [1, 0, 0]) LIMIT 2;
`,
  },
  {
    title: "Columnar checks",
    text: `-- Validity bitmaps answer NOT NULL, so no row is built.
${DOCS}
${PICKS}
PLAN
Write picks
  RowToColumnar
    RowInvariantCheck id NOT NULL, title NOT NULL
      ColumnarToRow
        Scan docs [id, title];
`,
  },
  {
    title: "Needless transitions",
    text: `== Physical Plan ==
VeloxColumnarToRow
+- ^(2) SortExecTransformer [id#0L ASC NULLS FIRST], true, 0
   +- ^(2) InputIteratorTransformer[id#0L, title#1]
      +- RowToVeloxColumnar
         +- VeloxColumnarToRow
            +- ^(1) FileScanTransformer parquet docs[id#0L,title#1] Batched: true, Format: Parquet
`,
  },
];
