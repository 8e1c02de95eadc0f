import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { stripTerminalCodes } from "../../core/events/excerpt.js";
import { maskSecrets } from "../../core/events/secrets/secrets.js";
import { toJson } from "../../core/events/to-json.js";
import { causeOf } from "../../traces/readers/input/system-error.js";
import { decodeText } from "../../traces/readers/input/text.js";
import type { Program } from "./program.js";

const MAX_STDOUT_BYTES = 2 ** 20;
const KEPT_STDERR_BYTES = 16_384;
const SHOWN_STDERR_CHARS = 1000;
/** The wait between SIGTERM and SIGKILL. */
const GRACE_MS = 2000;

/** The running programs. Each leads its own process group, which would outlive Telltale unless killed at exit. */
const running = new Set<ChildProcess>();

/**
 * Runs a program with `input` as JSON on its standard input, and returns what it printed. Its whole process group is
 * gone by the time the promise settles.
 */
export async function runProgram(program: Program, input: unknown, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const { name, file, args, cwd, env } = program;
  const line = `${JSON.stringify(toJson(input ?? null))}\n`;
  const child = spawn(file, args, { cwd, env, detached: process.platform !== "win32", windowsHide: true });
  const dismissReaper = reapIfOrphaned(child);
  const closed = new Promise((resolve) => child.once("close", resolve));
  const stdout: Buffer[] = [];
  let stdoutBytes = 0;
  let stderr = Buffer.alloc(0);
  let failure: { reason: unknown } | undefined;
  let abort = (): void => {};
  if (running.size === 0) process.on("exit", killAll);
  running.add(child);

  await new Promise<unknown>((resolve) => {
    const fail = (reason: unknown): void => {
      failure ??= { reason };
      resolve(undefined);
    };
    abort = () => fail(signal.reason);
    signal.addEventListener("abort", abort);
    child.once("exit", resolve);
    child.on("error", (error) => fail(new Error(`"${name}" could not be started: ${causeOf(error)}`)));
    child.stdout?.on("data", (chunk: Buffer) => {
      stdoutBytes += chunk.length;
      if (stdoutBytes <= MAX_STDOUT_BYTES) stdout.push(chunk);
      else {
        fail(new Error(`"${name}" printed more than 1 MiB, and was ended. Send logs to standard error.`));
        child.stdout.destroy();
      }
    });
    child.stderr?.on("data", (chunk: Buffer) => {
      stderr = Buffer.concat([stderr, chunk]).subarray(-KEPT_STDERR_BYTES);
    });
    // A program need not read its input.
    child.stdin?.on("error", () => {}).end(line);
  });
  signal.removeEventListener("abort", abort);
  await endGroup(child, closed);
  dismissReaper();

  if (failure) throw failure.reason;
  if (child.exitCode !== 0) throw exitError(name, child, stderr);
  return decodeText(Buffer.concat(stdout)).replace(/\r?\n$/, "");
}

/**
 * Starts a shell that kills the program's group when our end of a pipe closes. That works even after Telltale gets
 * SIGKILL, when no exit handler runs. Returns a function that dismisses the shell.
 */
function reapIfOrphaned({ pid }: ChildProcess): () => void {
  if (pid === undefined || process.platform === "win32") return () => {};
  const args = ["-c", `read -r line || kill -s KILL -- -${pid}`];
  const reaper = spawn("/bin/sh", args, { env: {}, detached: true, stdio: ["pipe", "ignore", "ignore"] });
  // Without a shell, the program runs all the same.
  reaper.on("error", () => {}).stdin?.on("error", () => {});
  return () => void reaper.stdin?.end("\n");
}

/** The pipes close when the last process that shares them is gone. */
async function endGroup(child: ChildProcess, closed: Promise<unknown>): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    signalGroup(child, signal);
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, GRACE_MS);
      void closed.then(() => resolve(clearTimeout(timer)));
    });
  }
  // A process that has left the group may still hold the pipes open.
  for (const pipe of child.stdio ?? []) pipe?.destroy();
  running.delete(child);
  if (running.size === 0) process.off("exit", killAll);
}

function signalGroup({ pid, exitCode }: ChildProcess, signal: NodeJS.Signals): void {
  if (pid === undefined) return;
  try {
    if (process.platform !== "win32") process.kill(-pid, signal);
    else if (exitCode === null) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
  } catch {
    // None of the group is left.
  }
}

function killAll(): void {
  for (const child of running) signalGroup(child, "SIGKILL");
}

function exitError(name: string, { exitCode, signalCode }: ChildProcess, stderr: Buffer): Error {
  const how = signalCode ? `was ended by ${signalCode}` : `exited with code ${exitCode}`;
  // Mask before cutting, so that a secret that spans the cut is still recognised.
  const message = maskSecrets(stripTerminalCodes(stderr.toString())).trim();
  const end = message.length > SHOWN_STDERR_CHARS ? `…${message.slice(-SHOWN_STDERR_CHARS)}` : message;
  return new Error(`"${name}" ${how}${end && `: ${end}`}`);
}
