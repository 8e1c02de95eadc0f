/** A longer text is not kept, so that it can be freed. */
const MAX_CHARS = 20_000;

/**
 * Gives the last answer again while the arguments stay the same, as they do when an agent meets one error
 * over and over. `read` must depend on nothing else.
 */
export function keepLast<Answer, Other = void>(
  read: (text: string, other: Other) => Answer,
): (text: string, other: Other) => Answer {
  let last: { text: string; other: Other; answer: Answer } | undefined;
  return (text, other) => {
    if (last?.text === text && last.other === other) return last.answer;
    const answer = read(text, other);
    if (text.length <= MAX_CHARS) last = { text, other, answer };
    return answer;
  };
}
