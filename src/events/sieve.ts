import { encodePiece, LONG_TEXT_CHARS, utf8Bytes } from "./utf8.js";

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
  /** By three symbols: the place in `endings` of the cues that end so. Place 0 is for none. */
  private readonly places = new Uint16Array(LAST_THREE + 1);
  private readonly endings: Ending[][] = [[]];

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
    const { places } = this;
    let ruleBits = 0;
    let window = 0;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 127) return this.siftBytes(text);
      window = (window << BITS) | (SYMBOLS[code] as number);
      const place = places[window & LAST_THREE] as number;
      if (place !== 0) ruleBits |= this.ruleBitsAt(place, window);
    }
    return ruleBits;
  }

  private siftBytes(text: string): number {
    const { places } = this;
    const bytes = utf8Bytes;
    const symbols = SYMBOLS;
    let ruleBits = 0;
    let window = 0;
    for (let start = 0; start < text.length; ) {
      const { read, written } = encodePiece(text, start);
      start += read;
      for (let index = 0; index < written; index++) {
        window = (window << BITS) | (symbols[bytes[index] as number] as number);
        const place = places[window & LAST_THREE] as number;
        if (place !== 0) ruleBits |= this.ruleBitsAt(place, window);
      }
    }
    return ruleBits;
  }

  private ruleBitsAt(place: number, window: number): number {
    let ruleBits = 0;
    for (const { symbols, mask, ruleBit } of this.endings[place] ?? NONE) {
      if ((window & mask) === symbols) ruleBits |= ruleBit;
    }
    return ruleBits;
  }

  private add(cue: string, ruleBit: number): void {
    const { written } = encodePiece(cue, 0);
    const length = Math.min(written, WINDOW_BYTES);
    let symbols = 0;
    for (let index = written - length; index < written; index++) {
      symbols = (symbols << BITS) | (SYMBOLS[utf8Bytes[index] ?? 0] ?? 0);
    }
    const mask = (1 << (length * BITS)) - 1;
    // A cue of two bytes may follow any symbol.
    for (let last = symbols & LAST_THREE; last <= LAST_THREE; last += mask + 1) {
      this.places[last] ||= this.endings.push([]) - 1;
      this.endings[this.places[last] ?? 0]?.push({ symbols, mask, ruleBit });
    }
  }
}
