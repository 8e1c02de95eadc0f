// What the scenarios need to know of a coding agent.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../e2e/telltale.js";
import { describeUnlessMissing } from "../programs.js";
import type { Call, ModelApi, Move } from "./scripted-model.js";

const PACKAGE = "test/clients/programs";
export const PROGRAMS = join(ROOT, PACKAGE, "node_modules");
export const PLATFORM = `${process.platform}-${process.arch}`;
const MAX_MOVES = 100;

/** A part of a script. */
export type Steps<Result = void> = Generator<Move, Result, string>;

/** Work that cannot end before `release` is called, which is due after this many looks at it. */
export interface Gate {
  looks: number;
  release(): void;
}

export interface Program {
  title: string;
  /** As `telltale init` takes it. */
  name: string;
  /** What its agents are named after. Default: `name`. */
  agentPrefix?: string;
  /** The client prints a hook's messages among its output, and not on standard error. */
  warnsOnStdout?: boolean;
  api: ModelApi;
  /** The file that must be installed. */
  program: string;
  /** How it is run headless. `settings` are files in its home. */
  launch(setting: { prompt: string; modelUrl: string; project: string }): {
    command: string[];
    env: Record<string, string>;
    settings?: Record<string, string>;
  };
  shell(command: string): Move;
}

export interface Client extends Program {
  edit(path: string, from: string, to: string): Move;
  /** Starts a command, looks at it while it runs, and gives all that the model is told up to its end. */
  inBackground(command: string, gate: Gate): Steps<string>;
  /** Starts a subagent, waits for it, and gives all that the model is told up to its end. */
  delegate(prompt: string, gate: Gate): Steps<string>;
  /** A subagent's last response. */
  handBack(report: string): Move;
}

export function calling(name: string, input: Call["input"], namespace?: string): Move {
  return { calls: [{ name, input, namespace }] };
}

/** Makes the move as often as the gate asks, opens the gate, and gives what the model was told. */
export function* looking(move: Move, { looks, release }: Gate): Steps<string> {
  let told = "";
  for (let look = 0; look < looks; look++) told += yield move;
  release();
  return told;
}

/** Makes the move until what the model is told matches. */
export function* until(ending: RegExp, move: Move, told = ""): Steps<string> {
  for (let moves = 0; !ending.test(told); moves++) {
    if (moves === MAX_MOVES) throw new Error(`The model was never told ${ending}, but: ${told.slice(-2000)}`);
    told += yield move;
  }
  return told;
}

export function describeClient({ title, name, program }: Program, body: () => void): void {
  const missing = existsSync(program) ? [] : [name];
  describeUnlessMissing(missing, `npm ci --prefix ${PACKAGE} --ignore-scripts`, title, body);
}
