import { encodePiece, LONG_TEXT_CHARS, utf8Bytes, utf8View } from "./utf8.js";

/** A rule for text, with literals of which any text that it applies to holds at least one. */
export interface Cued {
  /** Two characters or more each. Case does not count, `0` stands for any digit, and a text starts with `\n`. */
  cues: readonly string[];
}

/** The end of a cue, packed like the window that moves over the text. */
interface Ending {
  symbols: number;
  mask: number;
  ruleBit: number;
}

/** Five bits tell apart the letters, these groups, and all else. So the last six bytes fit in one integer. */
const GROUPS = ["0123456789", " ", "-_", ":=", "./\\"];
const BITS = 5;
const WINDOW_BYTES = 6;
const LAST_TWO = 2 ** (2 * BITS) - 1;
const LAST_THREE = 2 ** (3 * BITS) - 1;
const MAX_RULES = 31;
const NONE: readonly never[] = [];

const SYMBOLS = new Uint8Array(256);
for (let letter = 1; letter <= 26; letter++) SYMBOLS[64 + letter] = SYMBOLS[96 + letter] = letter;
for (const [index, group] of GROUPS.entries()) for (const member of group) SYMBOLS[member.charCodeAt(0)] = 27 + index;

/**
 * Tells in one pass which of some rules are worth trying on a text. A regular expression with many alternatives
 * takes ten times as long to find nothing, and nothing is what most texts hold.
 */
export class Sieve<Rule extends Cued> {
  /** By two symbols, a bit for each third one with which they end a cue. So small a table stays in the processor's cache. */
  private readonly gate = new Int32Array(LAST_TWO + 1);
  /** By their last three symbols. */
  private readonly endings = new Map<number, Ending[]>();

  constructor(private readonly rules: readonly Rule[]) {
    if (rules.length > MAX_RULES) throw new RangeError(`A sieve takes at most ${MAX_RULES} rules.`);
    for (const [index, { cues }] of rules.entries()) for (const cue of cues) this.add(cue, 1 << index);
  }

  /** In their order. It may give a rule too many, but never one too few. */
  rulesFor(text: string): readonly Rule[] {
    const ruleBits = text.length < LONG_TEXT_CHARS ? this.siftCharacters(text) : this.siftBytes(text);
    return ruleBits === 0 ? NONE : this.rules.filter((_rule, index) => ruleBits & (1 << index));
  }

  private siftCharacters(text: string): number {
    let ruleBits = 0;
    let window = 0;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 127) return this.siftBytes(text);
      window = (window << BITS) | (SYMBOLS[code] as number);
      if (passes(this.gate, window) & 1) ruleBits |= this.ruleBitsAt(window);
    }
    return ruleBits;
  }

  private siftBytes(text: string): number {
    let ruleBits = 0;
    let window = 0;
    for (let start = 0; start < text.length; ) {
      const { read, written } = encodePiece(text, start);
      start += read;
      for (let index = 0; index < written; ) {
        // The window that it starts from must lie within this piece.
        if (index >= WINDOW_BYTES) {
          index = skipPlainWords(this.gate, index, written, window);
          window = windowBefore(index);
        }
        for (const end = Math.min(written, Math.max(index + 4, WINDOW_BYTES)); index < end; index++) {
          window = (window << BITS) | (SYMBOLS[utf8Bytes[index] as number] as number);
          if (passes(this.gate, window) & 1) ruleBits |= this.ruleBitsAt(window);
        }
      }
    }
    return ruleBits;
  }

  private ruleBitsAt(window: number): number {
    let ruleBits = 0;
    for (const { symbols, mask, ruleBit } of this.endings.get(window & LAST_THREE) ?? NONE) {
      if ((window & mask) === symbols) ruleBits |= ruleBit;
    }
    return ruleBits;
  }

  private add(cue: string, ruleBit: number): void {
    const { written } = encodePiece(cue, 0);
    const symbols = windowBefore(written);
    const mask = (1 << (Math.min(written, WINDOW_BYTES) * BITS)) - 1;
    // A cue of two bytes may follow any symbol.
    for (let last = symbols & LAST_THREE; last <= LAST_THREE; last += mask + 1) {
      this.gate[last >> BITS] = (this.gate[last >> BITS] as number) | (1 << last);
      this.endings.set(last, [...(this.endings.get(last) ?? []), { symbols, mask, ruleBit }]);
    }
  }
}

/** Its lowest bit is set if a cue ends like the window. A shift looks only at the last five bits of its count. */
function passes(gate: Int32Array, window: number): number {
  return (gate[(window >> BITS) & LAST_TWO] as number) >> window;
}

function windowBefore(end: number): number {
  let window = 0;
  for (let index = Math.max(0, end - WINDOW_BYTES); index < end; index++) {
    window = (window << BITS) | (SYMBOLS[utf8Bytes[index] as number] as number);
  }
  return window;
}

/** Goes on, four bytes at a time, to those in which a cue may end. This is where the time goes, so it calls nothing else. */
function skipPlainWords(gate: Int32Array, start: number, end: number, before: number): number {
  const view = utf8View;
  const symbols = SYMBOLS;
  // `| 0` lets V8 keep them as plain integers.
  let window = before | 0;
  let index = start | 0;
  for (; index + 4 <= end; index += 4) {
    const word = view.getInt32(index, true);
    const first = symbols[word & 255] as number;
    const second = symbols[(word >> 8) & 255] as number;
    const third = symbols[(word >> 16) & 255] as number;
    const fourth = symbols[word >>> 24] as number;
    window = (window << 20) | (first << 15) | (second << 10) | (third << 5) | fourth;
    const passed =
      ((gate[(window >> 20) & 1023] as number) >> first) |
      ((gate[(window >> 15) & 1023] as number) >> second) |
      ((gate[(window >> 10) & 1023] as number) >> third) |
      ((gate[(window >> 5) & 1023] as number) >> fourth);
    if (passed & 1) break;
  }
  return index;
}
