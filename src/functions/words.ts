/** Splits text into lower-case words, at Unicode's word boundaries. */

/** No word spans white space, so each run of other characters is split on its own. */
const RUN = /[^ \t\n\r]+/g;

/** A run that is plainly one word, which spares most English text the much slower segmenter. */
const PLAIN_WORD = /^[("]*([A-Za-z0-9]+)[.,;:!?)"]*$/;

/** Node 20's segmenter takes time quadratic in its input, so it is given this many characters at once. */
const WINDOW = 1024;

/** A boundary this near the end of a window may depend on what follows, and is left to the next window. */
const LOOKAHEAD = 64;

let segmenter: Intl.Segmenter | undefined;

function segmentRun(run: string, visit: (word: string) => void): void {
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  for (let start = 0; start < run.length; ) {
    const settled = start + WINDOW < run.length ? WINDOW - LOOKAHEAD : WINDOW;
    let taken = 0;
    for (const { segment, isWordLike } of segmenter.segment(run.slice(start, start + WINDOW))) {
      if (taken > 0 && taken + segment.length > settled) break;
      if (isWordLike) visit(segment.toLowerCase());
      taken += segment.length;
    }
    start += taken;
  }
}

export function forEachWord(text: string, visit: (word: string) => void): void {
  for (const [run] of text.matchAll(RUN)) {
    const plain = run.length <= WINDOW ? PLAIN_WORD.exec(run) : null;
    if (plain) visit(plain[1].toLowerCase());
    else segmentRun(run, visit);
  }
}
