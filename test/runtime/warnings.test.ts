import { test } from "uvu";
import * as assert from "uvu/assert";
import { topicOf, warningSink } from "../../src/common/warnings.ts";

test("without onWarning, the process is warned once for each kind and table", () => {
  const { emitWarning } = process;
  const seen = [];
  process.emitWarning = (message) => seen.push(message);
  try {
    const warn = (message, kind, location) => warningSink(undefined)(message, topicOf(kind, { name: "t", location }));
    warn("3 of\x1b t", "one", "/a");
    warn("4 of t", "one", "/a");
    warn("another kind", "two", "/a");
    warn("another table", "one", "/b");
  } finally {
    process.emitWarning = emitWarning;
  }
  assert.equal(seen, ["3 of\\u001b t", "another kind", "another table"]);
});

test("onWarning gets every message, and nothing else", () => {
  const seen = [];
  const warn = warningSink((...given) => seen.push(given));
  warn("a", "topic");
  warn("a", "topic");
  assert.equal(seen, [["a"], ["a"]]);
});

test.run();
