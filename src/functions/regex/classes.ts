/** Java's named classes of characters, as they are written between the brackets of a class of RE2. */

const { raw } = String;

export const CLASS_ESCAPES: Readonly<Record<string, string>> = {
  d: raw`\d`,
  D: raw`\D`,
  w: raw`\w`,
  W: raw`\W`,
  // RE2's own \s lacks the vertical tab.
  s: "[:space:]",
  S: "[:^space:]",
  h: raw`\t\p{Zs}\x{180e}`,
  H: raw`\x00-\x08\n-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{180d}\x{180f}-\x{1fff}\x{200b}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}`,
  v: raw`\n-\r\x85\x{2028}\x{2029}`,
  V: raw`\x00-\t\x0e-\x84\x86-\x{2027}\x{202a}-\x{10ffff}`,
};

const POSIX: ReadonlySet<string> = new Set(
  "Lower Upper ASCII Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space".split(" "),
);

const CATEGORIES: ReadonlyMap<string, string> = new Map([
  ["Letter", "L"],
  ["Digit", "Nd"],
  ["Punctuation", "P"],
  ["Control", "Cc"],
]);

/** The members of `\p{name}`: a POSIX class, a category or a script. Undefined for any other property. */
export function propertyClass(name: string, isNegated: boolean, ignoresCase: boolean): string | undefined {
  if (POSIX.has(name)) {
    const posix = ignoresCase && (name === "Lower" || name === "Upper") ? "alpha" : name.toLowerCase();
    return `[:${isNegated ? "^" : ""}${posix}:]`;
  }
  const [, prefix, bare] = /^(Is|(?:script|sc|general_category|gc)=|)(.*)$/.exec(name) as RegExpExecArray;
  if (prefix === "" && bare.length > 2) return undefined;
  if (ignoresCase && /^L[ult]$/.test(bare)) return isNegated ? undefined : raw`\p{Lu}\p{Ll}\p{Lt}`;
  return `\\${isNegated ? "P" : "p"}{${CATEGORIES.get(bare) ?? bare}}`;
}
