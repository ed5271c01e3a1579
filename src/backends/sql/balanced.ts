const MAX_FLAT_TERMS = 16;

/** Terms joined by one operator. A long chain is nested as a balanced tree, since parsers recurse on each operator. */
export function balanced(terms: readonly string[], operator: string): string {
  if (terms.length === 1) return terms[0];
  if (terms.length <= MAX_FLAT_TERMS) return `(${terms.join(` ${operator} `)})`;
  const half = terms.length >> 1;
  return `(${balanced(terms.slice(0, half), operator)} ${operator} ${balanced(terms.slice(half), operator)})`;
}
