import { expect, test } from "vitest";
import { describeWithPostgres, describeWithPrograms } from "../../programs.js";
import { serve } from "../../serve.js";
import { NOT_RUN } from "../example-lists.js";
import { BACKUP_TRIALS } from "./backup-trials.js";
import { FLEET_TRIALS } from "./fleet-trials.js";
import { GUARD_TRIALS } from "./guard-trials.js";
import { SERVER_TRIALS } from "./server-trials.js";
import { SHOWN_LINES } from "./shown-lines.js";
import { openTerminal } from "./terminal.js";
import { TRACE_TRIALS } from "./trace-trials.js";
import type { TrialContext, Trials } from "./trial.js";

/** More would starve the test files that run beside this one. */
const AT_ONCE = 3;

/** Tries the lines against one server, and names each that fails. */
async function tryAll(
  trials: Trials,
  { atOnce = AT_ONCE, newPostgresUrl = undefined as TrialContext["newPostgresUrl"] } = {},
) {
  const server = await serve();
  const terminal: TrialContext["terminal"] = (setting) => openTerminal({ url: server.url, ...setting });
  const waiting = Object.entries(trials).values();
  const failures: Error[] = [];
  const work = async () => {
    for (const [line, trial] of waiting) {
      await trial({ line, terminal, server, newPostgresUrl }).catch((error) => {
        failures.push(Object.assign(error, { message: `${line}\n${error.message}` }));
      });
    }
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  if (failures.length > 0) throw new AggregateError(failures);
}

test("every line that a help or a page shows has a trial or a reason, and every trial is of such a line", () => {
  const tried = [TRACE_TRIALS, GUARD_TRIALS, SERVER_TRIALS, BACKUP_TRIALS, FLEET_TRIALS].flatMap(Object.keys);
  const excused = Object.values(NOT_RUN).flat();
  expect(SHOWN_LINES.filter((line) => !excused.includes(line)).sort()).toEqual(tried.sort());
});

test("the examples that look at past runs find, report, convert and compare", () => tryAll(TRACE_TRIALS));

test("the examples that run a server, or test its destinations, are answered", () => tryAll(SERVER_TRIALS));

describeWithPrograms(["python3"], "the examples that guard an agent", () => {
  test("set its hooks, and nudge it", () => tryAll(GUARD_TRIALS));
});

describeWithPrograms(["curl"], "the examples that ask a server", () => {
  test("show, pause, resume and import its agents", () => tryAll(FLEET_TRIALS, { atOnce: 1 }));
});

describeWithPostgres("the examples of backup and restore", (postgres) => {
  test("carry a finding from store to store", () => tryAll(BACKUP_TRIALS, { newPostgresUrl: postgres.newStoreUrl }));
});
