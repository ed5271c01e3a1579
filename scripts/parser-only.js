// chevrotain imports these modules whatever a program uses. rowless has its own lexer and messages, builds no concrete
// syntax tree, does not recover from errors, and validates its grammar only in its tests.
import { pathToFileURL } from "node:url";

const UNUSED =
  /chevrotain.lib.src.(?:scan.lexer_public|parse.(?:cst.cst|cst.cst_visitor|errors_public|grammar.(?:checks|follow)))\.js$/;

/** What a parser that does not recover calls of the trait that would. */
const NO_RECOVERY = `export const IN_RULE_RECOVERY_EXCEPTION = "";
  export class Recoverable {
    initRecoverable() {}
    attemptInRepetitionRecovery() {}
    getHumanReadableRuleStack() { return []; }
  }`;

/** An esbuild plugin that leaves the unused modules empty, which keeps a browser's bundle small. */
export const parserOnly = {
  name: "parser-only",
  setup({ onLoad }) {
    onLoad({ filter: /chevrotain.lib.src.parse.parser.traits.recoverable\.js$/ }, () => ({ contents: NO_RECOVERY }));
    onLoad({ filter: UNUSED }, async ({ path }) => {
      const names = Object.keys(await import(pathToFileURL(path)));
      return { contents: names.map((name) => `export const ${name} = {};`).join("\n") };
    });
  },
};
