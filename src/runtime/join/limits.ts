/** Tests lower these, to take the paths of large inputs with small ones. */
export const JOIN_LIMITS = {
  /** This many rows are held whatever the other side is, and rows that are streamed after all go this many at a time. */
  rows: 2 ** 19,
  /** Where no key has more rows than this for each branch of the condition, testing each pair costs less than indexes. */
  rowsPerBranch: 8,
  /** A semi join on `<>` tends to end at a row's first candidates, so two sorts pay only where a key has more rows. */
  rowsForUnequal: 256,
  /** Searching a text for all rows' texts at once pays where a key has more rows than this. */
  rowsForInfixes: 32,
  /** Aggregating more pairs than this for each row costs more than holding and sorting the rows. */
  pairsPerRow: 128,
  /** Trying a box by interval arithmetic takes about as long as testing this many pairs. */
  pairsPerBox: 8,
};
