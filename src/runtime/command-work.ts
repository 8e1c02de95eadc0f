import { settingsFor } from "../config/parse-config.js";
import { GuardError } from "../monitor/guard-error.js";
import type { CheckedProcess, Handler } from "./definition.js";
import { listenForEvents } from "./event-listener.js";
import { findProgram } from "./program.js";
import { RunFeed } from "./run-feed.js";
import { runProgram } from "./run-program.js";

/** How long a program that was told to stop has to do so by itself. */
const STOP_GRACE_MS = 5000;

export function commandWork(process: CheckedProcess, command: string[]): Handler {
  const program = findProgram(process, command, ["command"]);
  const { limits } = settingsFor(process.config);
  const direct = pastProxy(program.env);
  return async (trigger, run, signal) => {
    signal.throwIfAborted();
    const ending = new AbortController();
    const abort = (): void => ending.abort(signal.reason);
    let stopTimer: ReturnType<typeof setTimeout> | undefined;
    const feed = new RunFeed(process.name, run, limits, (verdict) => {
      stopTimer ??= setTimeout(() => ending.abort(new GuardError(verdict)), STOP_GRACE_MS);
    });
    const listener = await listenForEvents((inputs) => feed.take(inputs), limits);
    const told = {
      ...direct,
      TELLTALE_URL: listener.url,
      TELLTALE_TOKEN: listener.token,
      TELLTALE_AGENT: process.name,
      TELLTALE_RUN: run.id,
    };
    try {
      signal.throwIfAborted();
      signal.addEventListener("abort", abort);
      return await runProgram({ ...program, env: { ...program.env, ...told } }, trigger, ending.signal);
    } finally {
      signal.removeEventListener("abort", abort);
      clearTimeout(stopTimer);
      listener.close();
      feed.close();
    }
  };
}

/** Many HTTP clients send even loopback requests to a proxy, where the events would be lost. */
function pastProxy(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const exempt = env.no_proxy || env.NO_PROXY;
  if (exempt === "*" || !Object.keys(env).some((name) => /^(?:http|all)_proxy$/i.test(name))) return {};
  const hosts = exempt ? `${exempt},127.0.0.1` : "127.0.0.1";
  return { no_proxy: hosts, NO_PROXY: hosts };
}
