/** Matches `*` and `?` without a regular expression, which a name from outside could make backtrack. */
export function fitsPattern(pattern: string, text: string): boolean {
  let at = 0;
  let star: { at: number; index: number } | undefined;
  for (let index = 0; index < text.length; ) {
    if (pattern[at] === "*") {
      star = { at: ++at, index };
    } else if (pattern[at] === "?" || pattern[at] === text[index]) {
      at++;
      index++;
    } else if (star === undefined) {
      return false;
    } else {
      at = star.at;
      index = ++star.index;
    }
  }
  return /^\**$/.test(pattern.slice(at));
}
