import { encodePiece, LONG_TEXT_CHARS, utf8View } from "./utf8.js";

/** A rule for text, with literals of which any text that it applies to holds at least one. */
export interface Cued {
  /**
   * Two characters or more each. Case does not count, `0` stands for any digit, and a text starts with `\n`.
   * The rarer its last three, the faster: `durat` is a better cue than `duration`.
   */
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

  /** A character beyond ASCII counts as its bytes in UTF-8 would. */
  private siftCharacters(text: string): number {
    let ruleBits = 0;
    let window = 0;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f) window <<= code < 0x800 || (code & 0xf800) === 0xd800 ? BITS : 2 * BITS;
      window = (window << BITS) | (code > 0x7f ? 0 : (SYMBOLS[code] as number));
      ruleBits |= this.ruleBitsAt(window);
    }
    return ruleBits;
  }

  /** Four bytes at a time, with one branch for all four. */
  private siftBytes(text: string): number {
    const { gate } = this;
    const view = utf8View;
    const symbols = SYMBOLS;
    let ruleBits = 0;
    let window = 0;
    for (let start = 0; start < text.length; ) {
      const { read, written } = encodePiece(text, start);
      start += read;
      let index = 0;
      for (const end = (written | 0) - 3; index < end; index += 4) {
        const word = view.getInt32(index, true);
        const first = (window << BITS) | (symbols[word & 255] as number);
        const second = (first << BITS) | (symbols[(word >> 8) & 255] as number);
        const third = (second << BITS) | (symbols[(word >> 16) & 255] as number);
        window = (third << BITS) | (symbols[word >>> 24] as number);
        // A shift looks only at the last five bits of its count.
        const passed =
          ((gate[(first >> BITS) & LAST_TWO] as number) >> first) |
          ((gate[first & LAST_TWO] as number) >> second) |
          ((gate[second & LAST_TWO] as number) >> third) |
          ((gate[third & LAST_TWO] as number) >> window);
        if ((passed & 1) === 0) continue;
        ruleBits |= this.ruleBitsAt(first) | this.ruleBitsAt(second) | this.ruleBitsAt(third) | this.ruleBitsAt(window);
      }
      for (; index < written; index++) {
        window = (window << BITS) | (symbols[view.getUint8(index)] as number);
        ruleBits |= this.ruleBitsAt(window);
      }
    }
    return ruleBits;
  }

  private ruleBitsAt(window: number): number {
    if ((((this.gate[(window >> BITS) & LAST_TWO] as number) >> window) & 1) === 0) return 0;
    let ruleBits = 0;
    for (const { symbols, mask, ruleBit } of this.endings.get(window & LAST_THREE) ?? NONE) {
      if ((window & mask) === symbols) ruleBits |= ruleBit;
    }
    return ruleBits;
  }

  private add(cue: string, ruleBit: number): void {
    const { written } = encodePiece(cue, 0);
    const length = Math.min(written, WINDOW_BYTES);
    let symbols = 0;
    for (let index = written - length; index < written; index++) {
      symbols = (symbols << BITS) | (SYMBOLS[utf8View.getUint8(index)] ?? 0);
    }
    const mask = (1 << (length * BITS)) - 1;
    // A cue of two bytes may follow any symbol.
    for (let last = symbols & LAST_THREE; last <= LAST_THREE; last += mask + 1) {
      this.gate[last >> BITS] = (this.gate[last >> BITS] as number) | (1 << last);
      this.endings.set(last, [...(this.endings.get(last) ?? []), { symbols, mask, ruleBit }]);
    }
  }
}
