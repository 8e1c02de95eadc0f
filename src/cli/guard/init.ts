import { chmodSync, lstatSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { createTwoFilesPatch } from "diff";
import { printable } from "../../core/events/printable.js";
import { maskSecrets } from "../../core/events/secrets/secrets.js";
import type { Dialect } from "../../guard/hooks/dialect.js";
import { dialectOf } from "../../guard/hooks/dialects.js";
import { CLIENT_RULES } from "../../guard/hooks/doctor/clients.js";
import { hookCommand } from "../../guard/hooks/install/hook-command.js";
import { handWrittenHooks, withHooks, withoutHooks } from "../../guard/hooks/install/install.js";
import { OWN_FILES, type Programs } from "../../guard/hooks/install/own-files.js";
import { replaceFile } from "../../guard/hooks/replace-file.js";
import { unlessCode } from "../../guard/hooks/state-files.js";
import { causeOf } from "../../traces/readers/input/system-error.js";
import { decodeDocument, getBOMEncoding } from "../../traces/readers/input/text.js";
import { deliver, terminalOf } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";

interface InitFlags {
  dryRun?: boolean;
  undo?: boolean;
  local?: boolean;
  user?: boolean;
}

const BOM = "\ufeff";
const EMPTY = "{\n}\n";

export async function init(client: string, flags: InitFlags): Promise<number> {
  const dialect = await dialectOf(client);
  const userFile = CLIENT_RULES[client]?.userFiles({ env: process.env, userHome: homedir() }).at(-1);
  const file = flags.user ? userFile : dialect?.settings[flags.local ? "localFile" : "file"];
  if (!dialect || !file) throw new UsageError(`${client} has no local settings file: leave out --local`);
  const script = realpathSync(process.argv[1] ?? "");
  const programs = { node: process.execPath, script, platform: process.platform };
  const { before, after, handWritten } = plan(file, dialect, flags.undo ? undefined : programs);

  const lines = after === before ? [] : diffLines(file, before, after);
  if (after === before) {
    lines.push(flags.undo ? `${file} has no hooks from telltale init.` : `${file} has the hooks already.`);
  } else if (flags.dryRun) {
    lines.push(`Nothing was written. Without --dry-run, this is the change to ${file}.`);
  } else {
    save(file, after);
    lines.push(flags.undo ? `Removed the hooks from ${file}.` : `Added the hooks to ${file}.`);
  }
  if (handWritten.length > 0)
    lines.push(`Left as they are, since they were written by hand: ${handWritten.join(", ")}.`);
  if (!flags.undo && !flags.dryRun) lines.push(...advice(dialect, script, flags));
  deliver(`${lines.join("\n")}\n`);
  return EXIT.clean;
}

/** The file's text now and afterwards, where undefined is no file. Without programs, the hooks are taken out. */
function plan(
  file: string,
  dialect: Dialect,
  programs: Programs | undefined,
): { before?: string; after?: string; handWritten: string[] } {
  try {
    const bytes = unlessCode("ENOENT", () => readFileSync(file));
    const bom = bytes && getBOMEncoding(bytes) ? BOM : "";
    const before = bytes && bom + decodeDocument(bytes);
    // The file is written back as UTF-8, which must change nothing but the hooks.
    if (bytes && !bytes.equals(Buffer.from(before ?? ""))) throw new SyntaxError("it is not saved as UTF-8");
    const ownFile = OWN_FILES[dialect.client];
    if (ownFile) {
      if (before?.trim() && !ownFile.read(before.slice(bom.length), dialect).isFromInit)
        throw new UsageError(
          `${file} was left as it is, because it holds what init did not write. Move that to another file.`,
        );
      return { before, after: programs && ownFile.write(dialect, programs), handWritten: [] };
    }
    const text = before?.trim() ? before.slice(bom.length) : EMPTY;
    const changed = programs
      ? withHooks(text, dialect, (event) =>
          hookCommand(dialect.client, programs.node, programs.script, programs.platform, event),
        )
      : withoutHooks(text, dialect);
    const handWritten = handWrittenHooks(text, dialect);
    if (changed === text) return { before, after: before, handWritten };
    const isSpent = changed === EMPTY && !lstatSync(file).isSymbolicLink();
    return { before, after: isSpent ? undefined : bom + changed, handWritten };
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(`${file} was left as it is, because it cannot be read: ${maskSecrets(causeOf(error))}`);
  }
}

function save(file: string, text: string | undefined): void {
  try {
    if (text === undefined) {
      rmSync(file);
      return;
    }
    mkdirSync(dirname(file), { recursive: true });
    // A link into someone's dotfiles stays a link.
    const target = unlessCode("ENOENT", () => realpathSync(file)) ?? file;
    const mode = statSync(target, { throwIfNoEntry: false })?.mode;
    replaceFile(target, text, { mode });
    if (mode !== undefined) chmodSync(target, mode);
  } catch (error) {
    throw new UsageError(`${file} cannot be written: ${causeOf(error)}`);
  }
}

function diffLines(file: string, before = "", after = ""): string[] {
  const { colors } = terminalOf(process.stdout);
  const patch = createTwoFilesPatch(file, file, before, after, undefined, undefined, { context: 2 });
  return patch
    .slice(patch.indexOf("--- "))
    .split(/\r?\n/)
    .map((line) => {
      // Settings often hold keys, and this may end up in a log.
      const shown = maskSecrets(line).split("\t").map(printable).join("\t");
      if (line.startsWith("+")) return colors.green(shown);
      return line.startsWith("-") ? colors.red(shown) : shown;
    });
}

function advice({ client, settings }: Dialect, script: string, { local, user }: InitFlags): string[] {
  const instead = settings.localFile ? ", or use --local" : ", or use --user";
  return [
    !local && !user && `The command holds paths of this machine: keep the change out of commits${instead}.`,
    /[\\/]_npx[\\/]/.test(script) &&
      "This Telltale is in npx's cache, which may be emptied. Install it, and run init again.",
    "To check that they work: telltale doctor",
    `To undo: telltale init ${client}${local ? " --local" : ""}${user ? " --user" : ""} --undo`,
    `Next: ${settings.nextStep}`,
  ].filter((line) => line !== false);
}
