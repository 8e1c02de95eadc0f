/** A longer text is not kept, so that it can be freed. */
const MAX_CHARS = 20_000;

interface Kept<Answer, Other> {
  text: string;
  other: Other;
  answer: Answer;
}

/**
 * Gives one of the last two answers again for the same arguments, as when an agent meets one error over and over,
 * or goes back and forth. `read` must depend on nothing else.
 */
export function keepLast<Answer, Other = void>(
  read: (text: string, other: Other) => Answer,
): (text: string, other: Other) => Answer {
  let last: Kept<Answer, Other> | undefined;
  let before: Kept<Answer, Other> | undefined;
  return (text, other) => {
    if (last !== undefined && last.text === text && last.other === other) return last.answer;
    const isKept = before !== undefined && before.text === text && before.other === other;
    const kept = isKept && before ? before : { text, other, answer: read(text, other) };
    if (text.length <= MAX_CHARS) {
      before = last;
      last = kept;
    }
    return kept.answer;
  };
}
