import { settingsFor } from "../../core/config/parse-config.js";
import { GuardError } from "../../guard/monitor/guard-error.js";
import type { CheckedProcess, Handler } from "../definition/definition.js";
import { listenForEvents } from "./event-listener.js";
import { findProgram } from "./program.js";
import { RunFeed } from "./run-feed.js";
import { runProgram } from "./run-program.js";
import { spanMarks } from "./span-marks.js";

/** How long a program has to receive the guard's stop and exit by itself. */
const STOP_GRACE_MS = 1000;

export function commandWork(process: CheckedProcess, command: string[]): Handler {
  const program = findProgram(process, command, ["command"]);
  const { limits } = settingsFor(process.config);
  const direct = bypassProxy(program.env);
  return async (trigger, run, signal) => {
    signal.throwIfAborted();
    const ending = new AbortController();
    let stopTimer: ReturnType<typeof setTimeout> | undefined;
    const abort = (): void => {
      if (signal.reason instanceof GuardError) stopTimer = setTimeout(() => ending.abort(signal.reason), STOP_GRACE_MS);
      else ending.abort(signal.reason);
    };
    const feed = new RunFeed(process.name, run, limits);
    const listener = await listenForEvents((inputs) => feed.take(inputs), limits);
    const variables = {
      ...direct,
      ...spanMarks(program.env, process.name, run.id),
      TELLTALE_URL: listener.url,
      TELLTALE_TOKEN: listener.token,
      TELLTALE_AGENT: process.name,
      TELLTALE_RUN: run.id,
    };
    try {
      signal.throwIfAborted();
      signal.addEventListener("abort", abort);
      return await runProgram({ ...program, env: { ...program.env, ...variables } }, trigger, ending.signal);
    } finally {
      signal.removeEventListener("abort", abort);
      clearTimeout(stopTimer);
      listener.close();
      feed.close();
    }
  };
}

/** Many HTTP clients send even loopback requests to a proxy, where the events would be lost. */
function bypassProxy(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const exempt = env.no_proxy || env.NO_PROXY;
  if (exempt === "*" || !Object.keys(env).some((name) => /^(?:http|all)_proxy$/i.test(name))) return {};
  const hosts = exempt ? `${exempt},127.0.0.1` : "127.0.0.1";
  return { no_proxy: hosts, NO_PROXY: hosts };
}
