import { isInteger, parse } from "lossless-json";
import { messageOf, RowlessError } from "../../common/errors.ts";
import { readText } from "../../common/files.ts";
import { clip } from "../../common/source.ts";

/** `JSON.parse` would turn 9007199254740993 into 9007199254740992, which is another row's address. */
function exactNumber(digits: string): number | bigint {
  const number = Number(digits);
  return isInteger(digits) && !Number.isSafeInteger(number) ? BigInt(digits) : number;
}

const parseExactly = (json: string): unknown => parse(json, undefined, exactNumber);

export function parameterFromText(name: string, json: string): unknown {
  try {
    return parseExactly(json);
  } catch (cause) {
    const hint = /^\s*[[{"]/.test(json)
      ? clip(messageOf(cause), 200)
      : `a string needs double quotes that reach rowless: --param '${clip(name)}=${JSON.stringify(clip(json, 40))}'`;
    throw new RowlessError("parameter", `the value of --param ${clip(name)} is not JSON`, { hint, cause });
  }
}

export async function parameterFromFile(path: string): Promise<unknown> {
  const json = await readText(path);
  try {
    return parseExactly(json);
  } catch (cause) {
    throw new RowlessError("parameter", `${path} is not JSON: ${clip(messageOf(cause), 200)}`, { cause });
  }
}
