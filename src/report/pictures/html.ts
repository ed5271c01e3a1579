/** The pages of `--format html` and of the playground. Each is one file that needs no network. */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Rule } from "../../optimizer/rule.ts";
import type { Compiled } from "../compiled.ts";
import type { PageOptions } from "./page-data.ts";
import { pageDataOf } from "./page-data.ts";
import { NO_PLANS } from "./shapes.ts";

/** The build copies these beside the bundle. A browser hashes them after turning CRLF into LF. */
const asset = (name: string): string => readFileSync(new URL(name, import.meta.url), "utf8").replaceAll("\r\n", "\n");

/** The script's modules, each after those that it imports. A page has one script, so they are joined into one scope. */
const MODULES = ["dom", "edits", "tree", "plan-view", "overview", "viewer"];

const joinedScript = (own: readonly string[]): string =>
  [...MODULES, ...own].map((name) => asset(`page/${name}.js`).replace(/^import .*\n|^export /gm, "")).join("\n");

const cspHash = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

interface PageParts {
  readonly markup: string;
  readonly data: object;
  readonly modules: readonly string[];
  readonly styles: readonly string[];
  readonly hasWorker?: boolean;
}

export function htmlOf(compilations: readonly Compiled[], options: PageOptions = {}): string {
  const data = pageDataOf(compilations, options);
  const content =
    data.plans.length > 0
      ? { markup: asset("page/body.html"), modules: ["main"] }
      : { markup: `<p>${NO_PLANS}</p>`, modules: [] };
  return documentOf({ ...content, data, styles: ["style"] });
}

export interface Example {
  readonly title: string;
  readonly text: string;
}

/** The build bundles the compiler into page/compiler.js. */
export const playgroundHtml = (rules: readonly Rule[], examples: readonly Example[]): string =>
  documentOf({
    markup: `${asset("page/playground.html")}<div id="result" hidden>\n${asset("page/body.html")}</div>`,
    data: {
      compiler: asset("page/compiler.js"),
      rules: rules.map(({ name, summary }) => ({ name, summary })),
      examples,
    },
    modules: ["editor", "playground"],
    styles: ["style", "playground"],
    hasWorker: true,
  });

function documentOf({ markup, data, modules, styles, hasWorker }: PageParts): string {
  const style = styles.map((name) => asset(`page/${name}.css`)).join("");
  const script = joinedScript(modules);
  // Users' text is only here. Without a `<`, it can neither end the element nor open a comment.
  const json = JSON.stringify(data).replaceAll("<", "\\u003c");
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${cspHash(style)}; script-src ${cspHash(script)}${hasWorker ? "; worker-src blob:" : ""}`;
  const scripts = `
<script id="data" type="application/json">${json}</script>
<script type="module">${script}</script>`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>rowless</title>
<style>${style}</style>
</head>
<body>
${markup}${modules.length > 0 ? scripts : ""}
</body>
</html>
`;
}
