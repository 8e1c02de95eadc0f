// A shell in a temporary folder, in which an example runs as it is typed but reaches only the test's own servers.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { BIN, folderWith, ROOT } from "../../e2e/telltale.js";

const DEFAULT_URL = "http://127.0.0.1:4318";

const PROGRAMS = {
  // A later --port outranks this one, which keeps a server off the default port.
  "node_modules/.bin/telltale": `#!/bin/sh
case "$1" in serve | demo) command=$1; shift; set -- "$command" --port 0 "$@" ;; esac
exec "${process.execPath}" "${BIN}" "$@"`,
  "node_modules/.bin/python": '#!/bin/sh\nexec python3 "$@"',
};

export interface Setting {
  /** The test's own server, which stands in for the default one. Without it, a command that asks a server is refused. */
  url?: string;
  /** The test's own store, which stands in for any PostgreSQL URL. */
  postgresUrl?: string;
  files?: Parameters<typeof folderWith>[0];
  env?: object;
}

/** Call it inside a test. The folder is the home too, and of this machine's environment only the PATH gets in. */
export function openTerminal(setting: Setting) {
  const cwd = folderWith({ ...setting.files, ...PROGRAMS });
  for (const program of Object.keys(PROGRAMS)) chmodSync(join(cwd, program), 0o755);
  const programs = [cwd, ROOT].map((folder) => join(folder, "node_modules", ".bin"));
  const env = {
    PATH: [...programs, dirname(process.execPath), process.env.PATH].join(delimiter),
    HOME: cwd,
    // No URL at all, since an unset variable would mean the default address.
    TELLTALE_URL: setting.url ?? "none",
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
    ...setting.env,
  };

  function launch(script: string) {
    // In a group of its own, so that a signal reaches the shell's children too.
    const child = spawn("sh", ["-ec", pointed(script, setting)], { cwd, env, detached: true });
    const printed = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (printed[name] += text));
    let isOver = false;
    const over = once(child, "close").then(() => (isOver = true));
    async function end(signal: NodeJS.Signals) {
      try {
        if (!isOver) process.kill(-child.pid, signal);
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
      await over;
    }
    onTestFinished(() => end("SIGKILL"));
    return { child, printed, over, end, isOver: () => isOver };
  }

  return {
    cwd,
    env,
    read: (file: string) => readFileSync(join(cwd, file), "utf8"),

    /** Runs a script to its end, holds it to the exit code, and gives what it printed. */
    async run(script: string, { status = 0 } = {}) {
      const { child, printed, over } = launch(script);
      child.stdin.end();
      await over;
      expect(child.exitCode, printed.stdout + printed.stderr).toBe(status);
      return printed;
    },

    /** Runs a script that ends in a server, until that says where it listens. */
    async start(script: string) {
      const { printed, end, isOver } = launch(script);
      const address = () => /(?:"url":"|demo is at )(http:\/\/127\.0\.0\.1:\d+)/.exec(printed.stdout)?.[1];
      await vi.waitUntil(() => address() ?? isOver(), { timeout: 50_000, interval: 20 });
      expect(address(), printed.stderr).toBeDefined();
      return { url: address(), stop: () => end("SIGTERM") };
    },
  };
}

/** The script with the test's addresses in place of the example's. It refuses one that has no stand-in. */
function pointed(script: string, { url, postgresUrl }: Setting): string {
  return script
    .replace(/\w+:\/\/[^\s"']+|[\w.]+:4318\b/g, (address) => {
      if (postgresUrl && address.startsWith("postgres://")) return `'${postgresUrl}'`;
      if (url && `${address}/`.startsWith(`${DEFAULT_URL}/`)) return address.replace(DEFAULT_URL, url);
      throw new Error(`The test has no server to stand in for ${address}.`);
    })
    .replace(/--host \S+/g, "--host 127.0.0.1")
    .replace(/--port \d+/g, "--port 0");
}
