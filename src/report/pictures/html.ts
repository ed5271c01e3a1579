/** `--format html`: one page that needs no network. */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Compiled } from "../compiled.ts";
import type { PageOptions } from "./page-data.ts";
import { pageDataOf } from "./page-data.ts";
import { NO_PLANS } from "./shapes.ts";

/** The build copies these beside the bundle. A browser hashes them after turning CRLF into LF. */
const asset = (name: string): string => readFileSync(new URL(name, import.meta.url), "utf8").replaceAll("\r\n", "\n");

/** The script's modules, each after those that it imports. A page has one script, so they are joined into one scope. */
const MODULES = ["dom", "edits", "tree", "plan-view", "overview", "main"];

const joinedScript = (): string =>
  MODULES.map((name) => asset(`page/${name}.js`).replace(/^import .*\n|^export /gm, "")).join("\n");

const cspHash = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

export function htmlOf(compilations: readonly Compiled[], options: PageOptions = {}): string {
  const page = pageDataOf(compilations, options);
  const style = asset("page/style.css");
  const script = joinedScript();
  // Users' text is only here. Without a `<`, it can neither end the element nor open a comment.
  const data = JSON.stringify(page).replaceAll("<", "\\u003c");
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${cspHash(style)}; script-src ${cspHash(script)}`;
  const body = `${asset("page/body.html")}
<script id="data" type="application/json">${data}</script>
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
${page.plans.length > 0 ? body : `<p>${NO_PLANS}</p>`}
</body>
</html>
`;
}
