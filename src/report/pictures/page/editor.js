// The text area, and a copy of its text behind it that marks the place of an error.
import { byId, element, fill } from "./dom.js";

export const textArea = byId("text");

function alignMarks() {
  byId("marks").scrollTo(textArea.scrollLeft, textArea.scrollTop);
}

/** Lines and columns count from 1. */
const offsetOf = ({ line, column }) =>
  textArea.value.split("\n", line - 1).reduce((sum, { length }) => sum + length + 1, column - 1);

export const clearMark = () => fill(byId("marks"), []);

/** Marks the word or the character at a location. */
export function markAt(location) {
  const [text, at] = [textArea.value, offsetOf(location)];
  const [word] = /^(?:[\p{L}\p{N}_]+|.?)/u.exec(text.slice(at, at + 200));
  // The spare lines let the copy scroll as far as the text area, whose scroll bars take up room.
  const spare = `    \n\n\n`;
  const rest = text.slice(at + word.length).replaceAll("\n", "    \n");
  fill(byId("marks"), [text.slice(0, at).replaceAll("\n", "    \n"), element("mark", "", word || " "), rest + spare]);
  alignMarks();
}

export function moveCaretTo(location) {
  const { offsetLeft, offsetTop } = byId("marks").querySelector("mark");
  textArea.focus();
  textArea.setSelectionRange(offsetOf(location), offsetOf(location));
  textArea.scrollTo(offsetLeft - textArea.clientWidth / 2, offsetTop - textArea.clientHeight / 2);
}

textArea.addEventListener("scroll", alignMarks);
