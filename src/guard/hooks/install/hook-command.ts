/** Where a command that `init` wrote looks for its programs. */
export interface HookPaths {
  node: string;
  script: string;
  /** An earlier version wrote it, and it ends with an error when a program has moved. */
  isOutdated: boolean;
}

/** This text goes into a shell command, so it must hold nothing that any shell would expand. */
export const WARNING = "Telltale is not watching: its hook cannot start. Run telltale doctor.";
/** Windows' shells share no way to say "or else", so there Node itself catches a script that is gone. */
const LOADER = `try{require(process.argv[1])}catch{process.stdin.resume();console.log(JSON.stringify({systemMessage:'${WARNING}'}))}`;
const WORD = String.raw`(?:(?:'[^']*'|\\')+|"[^"]*"|[^\s'"=]+)`;
const ENDING = String.raw` \|\| exit 1|; exit 0| \|\| node \2 hook \3 \|\| sed d \| echo '[^']*'`;
const AS_WRITTEN_BY_INIT = new RegExp(`^(${WORD})(?: -e "try[^"]*")? (${WORD}) hook ([a-z-]+)(?:${ENDING})?$`);

/**
 * A shell command that finds this very Telltale, whatever the client's `PATH`. If it cannot, it warns the person and
 * still exits with 0: Copilot CLI runs Claude Code's hooks too, and takes any other code for a denial.
 */
export function hookCommand(client: string, node: string, script: string, platform: string, event?: string): string {
  // At a session's end an exit code denies nothing, and it is the only way to make a headless Claude Code report a stop.
  const keepsExitCode = client === "claude-code" && event === "SessionEnd";
  if (platform === "win32") {
    // PowerShell takes a quoted path for a string, not for a program.
    const command = `node -e "${LOADER}" "${script.replaceAll("\\", "/")}" hook ${client}`;
    // Git Bash and PowerShell both read this ending. Codex may use cmd.exe, which does not, and needs none.
    return client === "codex" || keepsExitCode ? command : `${command}; exit 0`;
  }
  const call = `${quoted(script)} hook ${client}`;
  if (keepsExitCode) return `${quoted(node)} ${call}`;
  const warning = client === "copilot" ? { type: "progress", message: WARNING } : { systemMessage: WARNING };
  // sed takes the payload, so that the client does not write into a closed pipe. Braces would not parse in fish.
  return `${quoted(node)} ${call} || node ${call} || sed d | echo '${JSON.stringify(warning)}'`;
}

/** Whether the command calls Telltale's hook for this client, whoever wrote it. */
export function callsHook(command: string, client: string): boolean {
  return new RegExp(String.raw`telltale(?:\.cjs)?["']? hook ${client}\b`).test(command);
}

/** Undefined for a command that a person wrote or changed. */
export function readHookCommand(command: string, event?: string): HookPaths | undefined {
  const [, nodeWord, scriptWord, client] = AS_WRITTEN_BY_INIT.exec(command) ?? [];
  if (!nodeWord || !client || !scriptWord?.includes("telltale.cjs")) return undefined;
  const [node, script] = [unquoted(nodeWord), unquoted(scriptWord)];
  const isOutdated = ["linux", "win32"].every(
    (platform) => hookCommand(client, node, script, platform, event) !== command,
  );
  return { node, script, isOutdated };
}

function quoted(word: string): string {
  return /^[\w./@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function unquoted(word: string): string {
  return word.replace(/'([^']*)'|"([^"]*)"|\\(')/g, "$1$2$3");
}
