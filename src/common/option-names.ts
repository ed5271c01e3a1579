/** A message names an option as its reader would write it: as an option of the library, or as a flag of the command. */

let runningCommands = 0;

/** Messages that are made during `run` name flags. At any other time they name the library's options. */
export async function withFlagNames<T>(run: () => Promise<T>): Promise<T> {
  runningCommands++;
  try {
    return await run();
  } finally {
    runningCommands--;
  }
}

export const namesFlags = (): boolean => runningCommands > 0;

/** Call it as the message is made, and not as a module loads. */
export const optionOrFlag = (option: string, flag: string): string => (namesFlags() ? flag : option);

export const engineOption = (value?: string): string =>
  value === undefined
    ? optionOrFlag("the option engine", "--engine")
    : optionOrFlag(`engine: "${value}"`, `--engine ${value}`);
