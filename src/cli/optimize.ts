import { compileInput, type InputFlags } from "./input.ts";
import { writeVerbatim } from "./terminal.ts";

export async function optimize(file: string | undefined, flags: InputFlags): Promise<void> {
  writeVerbatim((await compileInput(file, flags)).print());
}
