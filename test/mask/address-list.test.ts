import { test } from "uvu";
import * as assert from "uvu/assert";
import { parseAddressList } from "../../src/mask/files/address-list.ts";
import { checkMaskFile } from "../../src/storage/formats/mask.ts";
import { failure } from "../support/failure.ts";
import { fileWith } from "../support/temporary-folder.ts";

const read = (text: string): bigint[] => [...parseAddressList({ text, file: "list.txt" })];

test("reads a list however it is laid out", () => {
  const texts = [
    "1\n20\n4294967296",
    "\r\n_rowaddr\r\n1\r\n\r\n20\r\n4294967296\r\n",
    "1\r20\r4294967296\r",
    '"Row address"\n"1"\n" 20 "\n"4294967296"\n""\n',
    "1,20,4294967296",
    "id\n1; 20; 4294967296;",
    "  1\t20 4294967296  ",
    "1, 20,\n4294967296\n",
    "1, 20\n4294967296\n",
    "adresse;;\n1;;\n20;;\n;;\n4294967296;;\n",
    "# exported 2024, 3 rows\n'1'\n020\n4294967296",
  ];
  for (const text of texts) assert.equal(read(text), [1n, 20n, 4294967296n], JSON.stringify(text));
  assert.equal(read("9007199254740993, 18446744073709551615"), [2n ** 53n + 1n, 2n ** 64n - 1n]);
  assert.equal(read("100, 200,\n300, 400,\n"), [100n, 200n, 300n, 400n]);
  assert.equal(read("1,2,300"), [1n, 2n, 300n]);
  for (const text of ["", "\n", "_rowaddr\n"]) assert.equal(read(text), []);
});

test("skips the unnamed index column of a saved data frame", () => {
  const texts = [
    ",_rowaddr\n0,170\n1,4294967296\n",
    ",0\r\n7,170\r\n3,4294967296\r\n",
    ";id\n0;170\n1;\n2;4294967296\n",
    "\t_rowaddr\n0\t170\n1\t4294967296\n",
    '"","x"\n"1",170\n"2",4294967296\n',
    ',Unnamed: 0,_rowaddr\n0,"a, b",170\n1,c,4294967296\n',
    ",,_rowaddr\n0,5,170\n0,6,4294967296\n",
    ",row\u00a0address\n0,\u00a0170\n1,4294967296\u00a0\n",
  ];
  for (const text of texts) assert.equal(read(text), [170n, 4294967296n], JSON.stringify(text));
  for (const text of [",_rowaddr\n", ",0\n"]) assert.equal(read(text), []);
  for (const text of [",0\n,5\n", "\t0\n\t5\n", "\tid\n0\n5\n"]) assert.equal(read(text), [0n, 5n]);
});

test("a no-break space is a space", () => {
  for (const space of ["\u00a0", "\u202f"])
    assert.equal(read("# two rows\nrow address\n 1 \n \n20 ".replaceAll(" ", space)), [1n, 20n]);
  assert.equal(read("1,\u00a0200,\u00a03"), [1n, 200n, 3n]);
});

test("names the cause and the place of what it refuses", async () => {
  const cases: [string, RegExp, number, number][] = [
    ["1\n4.29497E+09", /scientific notation.*\n.*spreadsheet/, 2, 1],
    ["4,29497E+09", /scientific notation/, 1, 3],
    ['7\n"4,294,967,296"', /thousands/, 2, 2],
    ["1,234\n5,678", /thousands/, 1, 1],
    ["4\u202f294\u202f967", /thousands/, 1, 1],
    ["4.294.967.296", /thousands/, 1, 1],
    ["fragment,offset\n0,1", /several columns/, 1, 1],
    [",fragment,offset\n0,0,17", /several columns/, 1, 1],
    [",_rowaddr\n0,17\n18", /lacks the index/, 3, 1],
    [",_rowaddr\n0,17,18", /more columns/, 2, 1],
    [",_rowaddr\n0,17.0", /whole number/, 2, 3],
    ["0,17\n1,18\n", /2 columns/, 1, 1],
    ["0,\n1,18\n", /2 columns/, 2, 1],
    ["fragment offset\n0 17", /2 columns/, 2, 1],
    ["1, -2", /negative/, 1, 4],
    ["2.0", /whole number/, 1, 1],
    ["18446744073709551616", /too large/, 1, 1],
    ["9".repeat(20_000_000), /too large/, 1, 1],
    ["1\n2x", /found 2x/, 2, 1],
    ["0x10", /found 0x10/, 1, 1],
    ["rows: 1 2 3", /found rows:/, 1, 1],
    ["not a mask", /found not a mask/, 1, 1],
  ];
  for (const [text, cause, line, column] of cases) {
    const { location } = await failure(() => read(text), "bad-mask", cause);
    assert.equal(location, { file: "list.txt", line, column });
  }
});

test("a file's extension tells its form", async () => {
  await checkMaskFile(fileWith("a.CSV", "\ufeff1\r\n2\r\n"));
  await checkMaskFile(fileWith("a.mask", new Uint8Array(4)));
  await failure(() => checkMaskFile(fileWith("a.mask", "\ufeff1\n2\n")), "bad-mask", /a\.mask is text.*\n.*\*\.txt/);
  await failure(() => checkMaskFile(fileWith("a.txt", Buffer.from("\ufeff1", "utf16le"))), "encoding", /UTF-16/);
  await failure(() => checkMaskFile(fileWith("a.arrow", "")), "bad-mask");
  await failure(() => checkMaskFile("absent.mask"), "io", /absent\.mask: no such file/);
});

test.run();
