export { htmlOf } from "./html.ts";
export { mermaidOf } from "./mermaid.ts";
