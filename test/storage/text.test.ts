import { truncateSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readText } from "../../src/common/files.ts";
import { failure } from "../support/failure.ts";
import { fileWith, folderWith } from "../support/temporary-folder.ts";

test("reads UTF-8, without its byte order mark", async () => {
  assert.is(await readText(fileWith("a.sql", "\ufeffcafé\r\n")), "café\r\n");
});

test("says why a file cannot be read", async () => {
  await failure(() => readText(fileWith("a.sql", Buffer.from("café", "latin1"))), "encoding", /a\.sql is not UTF-8/);
  await failure(() => readText(folderWith({})), "io", /it is a folder/);
  const huge = fileWith("a.sql", "");
  truncateSync(huge, 64 * 1024 * 1024 + 1);
  await failure(() => readText(huge), "limit", /64 MB/);
});

test.run();
