import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { RowlessError } from "./errors.ts";

/** The main file of a package from beside rowless, or from the working folder, which is where a global command's user has it. */
export function optionalPackage(name: string, neededBy: string): string {
  try {
    const paths = [fileURLToPath(new URL(".", import.meta.url)), process.cwd()];
    return createRequire(import.meta.url).resolve(name, { paths });
  } catch (cause) {
    const hint = `install it: npm install ${name}`;
    throw new RowlessError("unsupported", `${neededBy} needs the package ${name}`, { hint, cause });
  }
}
