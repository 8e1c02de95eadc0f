/** One program and its arguments, out of a command line. */
export interface SimpleCommand {
  words: string[];
  /** Files that its output is redirected to. */
  targets: string[];
  /** What joins it to the next command: `&&`, `||`, `|`, `&`, or `;`, which a line break stands for too. */
  operator?: string;
}

const MAX_COMMANDS = 200;
const MAX_WORDS = 10_000;
/** A word takes no further parts beyond this. A string of millions of parts keeps the garbage collector busy. */
const MAX_WORD_CHARS = 200_000;
const MAX_PADDING = 8;
/** Characters that mean nothing to the shell. A `#` starts a comment only at the start of a word. */
/** Bounded, since a word of megabytes overflows the stack of a pattern that V8 has not optimised. The rest follows. */
const PLAIN_RUN = /[^\s'"\\;&|<>()`]{1,20000}/y;
const HEREDOC = /<<-?[ \t]{0,8}(?:'([^'\n]{1,80})'|"([^"\n]{1,80})"|\\?([\w.-]{1,80}))/y;
/** A substitution such as `$(pwd)` that only gives part of a word, so the command around it goes on. */
const INLINE_VALUE = /\(\w{1,20}\)|\([^()\n]{1,200}\)(?=[/.])/y;
const REDIRECT = /&?>[>|]?(&[\d-]+)?/y;

/**
 * Splits a command line into its simple commands, passing over quoted text and here-documents.
 * It is no full shell grammar: it only has to tell which programs run and what they write to.
 */
export function splitCommands(line: string): SimpleCommand[] {
  return new Splitter(line).split();
}

class Splitter {
  private readonly commands: SimpleCommand[] = [];
  private current: SimpleCommand | undefined;
  private word: string | undefined;
  private nextWordIs: "argument" | "target" | "source" = "argument";
  private heredocs: string[] = [];
  private index = 0;

  constructor(private readonly line: string) {}

  split(): SimpleCommand[] {
    while (this.index < this.line.length && this.commands.length < MAX_COMMANDS) this.advance();
    this.endCommand();
    return this.commands;
  }

  private advance(): void {
    const { line, index } = this;
    const char = line.charAt(index);
    PLAIN_RUN.lastIndex = index;
    if (char === " " || char === "\t" || char === "\r") {
      this.endWord();
      this.index++;
    } else if ((char !== "#" || this.word !== undefined) && PLAIN_RUN.test(line)) {
      this.index = PLAIN_RUN.lastIndex;
      this.extendWord(line.slice(index, this.index));
    } else {
      this.readMark(char, line.charAt(index + 1));
    }
  }

  private readMark(char: string, next: string): void {
    if (char === "'" || char === '"') {
      this.readQuoted(char);
    } else if (char === "\\") {
      if (next !== "\n") this.extendWord(next);
      this.index += 2;
    } else if (char === "#") {
      this.index = this.endOfLine(this.index);
    } else if (char === ">" || (char === "&" && next === ">")) {
      this.readRedirect();
    } else if (char === "<") {
      this.readInput();
    } else if (char === "(" && this.word?.endsWith("$") && this.match(INLINE_VALUE)) {
      this.extendWord("()");
    } else if ("\n;&|()`".includes(char)) {
      this.readOperator(char, next);
    } else {
      this.index++;
    }
  }

  private readOperator(char: string, next: string): void {
    this.endCommand();
    const isDouble = (char === "|" || char === "&") && (next === char || next === "&");
    this.index += isDouble ? 2 : 1;
    const last = this.commands.at(-1);
    if (last && !"()`".includes(char))
      last.operator ??= char === "\n" ? ";" : isDouble && next === char ? char + next : char;
    if (char === "\n") this.skipHeredocs();
  }

  private extendWord(part: string): void {
    if (this.word === undefined) this.word = part;
    else if (this.word.length < MAX_WORD_CHARS) this.word += part;
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.index;
    const match = pattern.exec(this.line);
    if (match) this.index = pattern.lastIndex;
    return match;
  }

  private readQuoted(quote: string): void {
    const { line } = this;
    let end = line.indexOf(quote, this.index + 1);
    while (quote === '"' && end !== -1 && line[end - 1] === "\\" && line[end - 2] !== "\\") {
      end = line.indexOf(quote, end + 1);
    }
    if (end === -1) end = line.length;
    this.extendWord(line.slice(this.index + 1, end));
    this.index = end + 1;
  }

  private readRedirect(): void {
    if (this.word === "1" || this.word === "2") this.word = undefined;
    this.endWord();
    const joinsStreams = this.match(REDIRECT)?.[1] !== undefined;
    if (!joinsStreams) this.nextWordIs = "target";
  }

  private readInput(): void {
    this.endWord();
    const heredoc = this.match(HEREDOC);
    if (heredoc) {
      this.heredocs.push(heredoc[1] ?? heredoc[2] ?? heredoc[3] ?? "");
    } else {
      this.nextWordIs = "source";
      this.index += this.line.startsWith("<<<", this.index) ? 3 : 1;
    }
  }

  private skipHeredocs(): void {
    const { line } = this;
    for (const delimiter of this.heredocs) {
      let found = false;
      while (!found && this.index < line.length) {
        const at = line.indexOf(delimiter, this.index);
        const end = at === -1 ? line.length : this.endOfLine(at);
        // The delimiter may be indented a little. A line that starts further back is too long.
        const from = Math.max(this.index, end - delimiter.length - MAX_PADDING - 1);
        const last = line.slice(from + line.slice(from, end).lastIndexOf("\n") + 1, end);
        found = last.length <= delimiter.length + MAX_PADDING && last.trim() === delimiter;
        this.index = end + 1;
      }
    }
    this.heredocs = [];
  }

  private endOfLine(from: number): number {
    const end = this.line.indexOf("\n", from);
    return end === -1 ? this.line.length : end;
  }

  private endWord(): void {
    if (this.word === undefined) return;
    if (this.nextWordIs !== "source") {
      this.current ??= { words: [], targets: [] };
      const { words, targets } = this.current;
      if (this.nextWordIs === "argument" && words.length < MAX_WORDS) words.push(this.word);
      else if (this.nextWordIs === "target" && targets.length < MAX_WORDS) targets.push(this.word);
    }
    this.word = undefined;
    this.nextWordIs = "argument";
  }

  private endCommand(): void {
    this.endWord();
    this.nextWordIs = "argument";
    if (this.current) this.commands.push(this.current);
    this.current = undefined;
  }
}
