import { writeFile } from "node:fs/promises";
import { ioError } from "../common/files.ts";
import { allRules } from "../compiler/index.ts";
import { playgroundHtml } from "../report/pictures/index.ts";

export async function playground({ output }: { readonly output: string }): Promise<void> {
  await writeFile(output, playgroundHtml(allRules())).catch((error: unknown) => {
    throw ioError(output, error, "write");
  });
}
