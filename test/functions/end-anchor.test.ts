import { test } from "uvu";
import * as assert from "uvu/assert";
import { regexOf } from "../../src/plan/functions/regex/regex.ts";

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

test("under (?d), a carriage return is an ordinary character", () => {
  assert.equal(spans("(?d)$", "ab\r\n"), ["3-3", "4-4"]);
});

test.run();
