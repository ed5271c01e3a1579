import { writeFile } from "node:fs/promises";
import { ioError } from "../common/files.ts";
import { allRules } from "../compiler/index.ts";
import { playgroundHtml } from "../report/pictures/index.ts";
import { EXAMPLES } from "./playground-examples.ts";

export async function playground({ output }: { readonly output: string }): Promise<void> {
  await writeFile(output, playgroundHtml(allRules(), EXAMPLES)).catch((error: unknown) => {
    throw ioError(output, error, "write");
  });
}
