import { type Activity, type Exchange, hasKind, resultFields, type ToolMeaning } from "./activity.js";
import { defined } from "./defined.js";
import { callFingerprint, findRequest } from "./requested-calls.js";
import { cancelRun, endRun, runId } from "./runs.js";
import { CLOCK_SLACK_MS } from "./span.js";
import { emit, type Fold, type Run } from "./trace-state.js";
import { emitWork } from "./work-events.js";

// A coding agent's records have no useful parents, so they are put into runs by their times. A run is one turn: from a
// prompt to the final response, to a record of the turn's end, or else to the next prompt.

/** Folds one record of a session. */
export function foldStep(fold: Fold, step: Activity): void {
  const { state } = fold;
  const { opens, ends, isAside, hasTwin, subagent } = step.turn ?? {};
  state.signal ??= [...fold.pending.values()].some(({ isLog }) => isLog) ? "logs" : "traces";
  if (hasTwin && state.signal !== (step.isLog ? "logs" : "traces")) return;
  const current = turnAt(fold, subagent, step.end);
  if (isAside) {
    if (current && !current.ended) emitWork(fold, current, step);
    return;
  }
  if (step.meaning.kind === "agent" && !opens) {
    if (current && step.outcome) endRun(fold, current, step);
    else if (current) endTurn(fold, current, step.end);
    return;
  }
  const run = opens ? promptedTurn(fold, current, step) : continuedTurn(fold, current, step);
  if (step.meaning.kind === "agent") return;
  const isLatest = step.end >= (run.time ?? 0) - CLOCK_SLACK_MS;
  emitWork(fold, run, hasKind(step, "tool") ? withReturnedOutput(fold, run, step) : step);
  if (isLatest) noteLastStep(run, step);
  if (ends) endRun(fold, run, step);
}

/** Ends a turn as its last step says: with the model's answer or failure, or else as cancelled. */
export function endTurn(fold: Fold, run: Run, time = run.time ?? 0): void {
  const ending = { id: run.owner, start: time, end: time, meaning: { kind: "other" as const } };
  if (run.turn?.last) endRun(fold, run, { ...ending, ...run.turn.last });
  else cancelRun(fold, run, time);
}

function noteLastStep(run: Run, step: Activity): void {
  if (run.turn === undefined) return;
  const isAnswer = hasKind(step, "model") && !step.meaning.isRequest && !run.unfinished;
  if (isAnswer || (hasKind(step, "model") && step.outcome === "error")) {
    run.turn.last = defined({ outcome: step.outcome, error: step.error });
  } else {
    delete run.turn.last;
    delete run.reply;
  }
}

/** The latest turn of the main agent or of a subagent that had begun by that time. */
function turnAt({ state }: Fold, subagent: string | undefined, time: number): Run | undefined {
  let latest: Run | undefined;
  for (const run of state.runs) {
    const { turn } = run;
    if (turn && turn.subagent === subagent && turn.since <= time && turn.since >= (latest?.turn?.since ?? 0))
      latest = run;
  }
  return latest;
}

function promptedTurn(fold: Fold, current: Run | undefined, prompt: Activity): Run {
  const opened = joinLaterTurn(fold, prompt);
  if (opened) return opened;
  if (current) endTurn(fold, current);
  return openTurn(fold, prompt);
}

function continuedTurn(fold: Fold, current: Run | undefined, step: Activity): Run {
  const isOver = current?.ended && step.start > (current.time ?? 0);
  return current && !isOver ? current : (joinLaterTurn(fold, step) ?? openTurn(fold, step));
}

/** A step that comes late belongs to a turn that later work has opened without a prompt. */
function joinLaterTurn({ state }: Fold, step: Activity): Run | undefined {
  const run = state.runs.find(
    ({ turn, time = 0 }) => turn && !turn.hasPrompt && turn.subagent === step.turn?.subagent && time > step.end,
  );
  if (run?.turn) {
    run.turn.since = Math.min(run.turn.since, step.start);
    if (step.turn?.opens) run.turn.hasPrompt = true;
  }
  return run;
}

function openTurn(fold: Fold, first: Activity): Run {
  const { id, start, agent, session, meaning, supervisedRun } = first;
  const { subagent, opens: hasPrompt } = first.turn ?? {};
  const parent = subagent === undefined ? undefined : turnAt(fold, undefined, start)?.id;
  const turn = defined({ subagent, since: start, hasPrompt });
  const run: Run = defined({ id: runId(fold, first, 0), owner: id, agent, session, turn, asks: [], recent: [] });
  fold.state.runs.push(run);
  const { input, hasHistory }: Exchange = meaning.kind === "agent" || meaning.kind === "model" ? meaning : {};
  emit(
    fold,
    run,
    { span: id, role: "start", time: start },
    { type: "run_start", ...first.slice, input, hasHistory, parent: parent ?? supervisedRun },
  );
  return run;
}

/** Fills in a call's output from the model's next request, which lists the results in the order of the calls. */
function withReturnedOutput(fold: Fold, run: Run, call: Activity<ToolMeaning>): Activity<ToolMeaning> {
  if (call.meaning.output !== undefined) return call;
  const ask = findRequest(run, call, callFingerprint(call.meaning));
  const next = fold
    .upcoming()
    .filter((step) => hasKind(step, "model"))
    .find(({ turn, isLog }) => isLog === call.isLog && turn?.subagent === call.turn?.subagent && !turn?.isAside);
  const result = ask && next?.meaning.results?.[ask.index];
  return result?.tool === call.meaning.tool
    ? { ...call, meaning: { ...call.meaning, ...defined(resultFields(result)), resultFacts: result.resultFacts } }
    : call;
}
