export { type Example, htmlOf, playgroundHtml } from "./html.ts";
export { mermaidOf } from "./mermaid.ts";
