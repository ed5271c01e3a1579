import { test } from "uvu";
import * as assert from "uvu/assert";
import { regexOf } from "../../src/functions/regex/regex.ts";

const spans = (pattern, text) => Array.from(regexOf(pattern).matches(text), ({ start, end }) => `${start}-${end}`);

test("$ and \\Z match around a final CRLF and not inside it, as in Java", () => {
  for (const anchor of ["$", "\\Z"]) {
    assert.equal(spans(anchor, "ab\r\n"), ["2-2", "4-4"]);
    assert.equal(spans(anchor, "ab\n"), ["2-2", "3-3"]);
    assert.equal(spans(anchor, "ab\r"), ["2-2", "3-3"]);
    assert.equal(spans(`a[^\\n]*${anchor}`, "ab\r\n"), ["0-2"]);
    assert.is(regexOf(`\\r${anchor}`).test("ab\r\n"), false);
  }
});

test("under (?m), $ matches before each CRLF and not inside one", () => {
  // JavaScript's lookaround spells out Java's rule.
  const javaEnd = String.raw`(?:(?=\r)|(?<!\r)(?=\n)|(?![^]))`;
  for (const text of ["ab\r\ncd\r\n", "ab\r\n\r\ncd", "a\rb\nc\r", "\r\n"])
    for (const start of ["", "[a-z]+", "[^\\n]*", "\\s*"]) {
      const expected = Array.from(
        text.matchAll(new RegExp(start + javaEnd, "g")),
        (m) => `${m.index}-${m.index + m[0].length}`,
      );
      assert.equal(spans(`(?m)${start}$`, text), expected, JSON.stringify([start, text]));
    }
});

test("under (?d), a carriage return is an ordinary character", () => {
  assert.equal(spans("(?d)$", "ab\r\n"), ["3-3", "4-4"]);
});

test.run();
