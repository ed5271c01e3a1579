/** `explain --format html`: one page that needs no network. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Compiled } from "../compiled.ts";
import { pagePlanOf } from "./page-data.ts";
import { NO_PLANS, titledPlans } from "./shapes.ts";

/** The build copies these beside the bundle. A browser hashes them after turning CRLF into LF. */
const asset = (name: string): string => readFileSync(new URL(name, import.meta.url), "utf8").replaceAll("\r\n", "\n");

const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const BODY = `<header>
  <div><p id="engine"></p><h1 id="title"></h1></div>
  <select id="plans" aria-label="Plan"></select>
  <p id="count"></p>
</header>
<nav aria-label="Steps">
  <button id="back" type="button" aria-label="Previous step" title="Left arrow key">←</button>
  <button id="next" type="button" aria-label="Next step" title="Right arrow key">→</button>
  <input id="slider" type="range" min="0" aria-label="Step">
  <output id="step"></output>
  <ul id="legend" aria-label="Legend"></ul>
</nav>
<main>
  <section><h2>Before</h2><div id="before" class="tree"></div></section>
  <section><h2>After</h2><div id="after" class="tree"></div></section>
</main>
<footer id="sections"></footer>
<noscript>This page needs JavaScript to draw its plans.</noscript>`;

export function htmlOf(compilations: readonly Compiled[]): string {
  const plans = titledPlans(compilations).map(pagePlanOf);
  const style = asset("page.css");
  const script = asset("page.js");
  // Users' text is only here. Without a `<`, it can neither end the element nor open a comment.
  const data = JSON.stringify(plans).replaceAll("<", "\\u003c");
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${hashOf(style)}; script-src ${hashOf(script)}`;
  const body = `${BODY}
<script id="data" type="application/json">${data}</script>
<script type="module">${script}</script>`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>rowless explain</title>
<style>${style}</style>
</head>
<body>
${plans.length > 0 ? body : `<p>${NO_PLANS}</p>`}
</body>
</html>
`;
}
