/** The note fits within the limit, so that cutting a text again changes nothing. */
const NOTE_CHARS = 32;
const NOTE = /\n\[\d+ characters cut\]\n/;

/** Shortens a text that is too long. Both ends are kept, since summaries and errors stand last. */
export function cutMiddle(text: string, maxChars: number): string {
  const half = Math.floor((maxChars - NOTE_CHARS) / 2);
  return `${text.slice(0, half)}\n[${text.length - 2 * half} characters cut]\n${text.slice(-half)}`;
}

/** The part of a text before `cutMiddle`'s note, or all of it. */
export function beforeCut(text: string): string {
  return text.split(NOTE, 1)[0] ?? text;
}
