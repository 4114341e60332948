// Finds the words of a query in text, and marks them.

import { h } from "../dom.js";

const LONGEST_LINE = 400;

export const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

export function wordsPattern(query, shortest = 3) {
  const words = query.match(/[\p{L}\p{N}]+/gu)?.filter((word) => word.length >= shortest) ?? [];
  return new RegExp(`(${words.join("|") || "(?!)"})`, "giu");
}

export const highlighted = (text, pattern) =>
  text
    .slice(0, LONGEST_LINE)
    .split(pattern)
    .map((part, at) => (at % 2 ? h("mark", part) : part));
