import { counted, cut, withCommas } from "../events/excerpt.js";
import { formatTime } from "../events/time.js";
import { slide } from "../facts/bounded.js";
import { promptFacts, replyFacts } from "../facts/text/text-facts.js";
import {
  addSample,
  type Baseline,
  baselineOf,
  MAX_SAMPLES,
  newSetup,
  type Setup,
  type Shift,
  shiftIn,
} from "./behaviour/baseline.js";
import { emptyTotals, MEASURES, type RunTotals } from "./behaviour/measures.js";
import { type Candidate, createSampling, type Sampling, takesSample } from "./behaviour/sampling.js";
import { defineDetector } from "./detector.js";
import { isCounted, isFailed } from "./signal.js";

interface Options {
  minRuns: number;
  threshold: number;
}

type RunState = RunTotals &
  Omit<Candidate, "time"> &
  Pick<Setup, "prompt"> & {
    /** The latest tool that was unavailable, unless it has answered since. */
    downTool?: string;
  };

interface AgentState {
  /** The run whose `runEnded` signal comes next. */
  ending?: RunState;
  sampling: Sampling;
  baseline: Baseline;
  /** When the latest shifts came that no new version, model or prompt explains. */
  unexplainedAt: number[];
}

/** Above this many sampled runs a day the threshold rises, so that more runs do not bring more false alarms. */
const USUAL_LOAD = 200;
const MAX_UNEXPLAINED = 2;
const WEEK_MS = 7 * 86_400_000;
const MAX_NAME_CHARS = 80;

export const behaviourChanged = defineDetector<Options, RunState, AgentState>({
  id: "behaviour_changed",
  severity: "medium",
  summary: "The agent's runs have shifted from its own normal",
  rule: "Each successful run's calls (all, different, repeated and failed ones), share of failed calls, output tokens, and lengths of arguments, results and reply are ranked among the agent's last 200 runs, once there are `minRuns`. It fires when the ranks of one measure have leaned one way until their sum (a CUSUM) passes `threshold`, which takes at least 7 runs. The runs since then become the new normal. A run in which a tool was unavailable and did not come back is left out. Turns of one session count only every ninth run. Sessions are left out altogether while over a tenth of their runs use a shell or edit code, since a person's coding has no normal. Above 200 runs a day the threshold rises, and above 1,000 only one run in 30 seconds counts. Without a new version, model or prompt, a third shift within a week is low.",
  advice:
    "If the change was meant, resolve the incident. Otherwise look at what was released then, and at the tools and the requests. `telltale compare` says whether it is for the worse.",
  wrongWhen:
    "The work changed, and not the agent. Give each kind of work an agent's name of its own, or raise `threshold`.",
  options: {
    minRuns: { default: 40, min: 20, max: MAX_SAMPLES, description: "How many runs it learns from before it judges." },
    threshold: {
      default: 8,
      min: 1,
      description:
        "How much evidence raises a finding. Each step up cuts false alarms to about a third, and takes a run or two longer.",
    },
  },
  state: () => ({ ...emptyTotals(), isCoding: false }),
  on: {
    callStarted({ facts, occurrence }, { state }) {
      state.calls++;
      if (occurrence > 1) state.repeatedCalls++;
      if (facts.isShell || facts.editsCode) state.isCoding = true;
      if (facts.argsLength === undefined) return;
      state.args++;
      state.argsChars += facts.argsLength;
    },
    callFinished({ call, result, blocked }, { state }) {
      if (blocked) return;
      state.results++;
      if (result.failed) state.failedCalls++;
      if (result.failed && result.transient) state.downTool = call.tool;
      else if (call.tool === state.downTool) state.downTool = undefined;
      if (result.length === undefined) return;
      state.outputs++;
      state.outputChars += result.length;
    },
    modelResponded({ outputTokens }, { state }) {
      if (outputTokens !== undefined) state.outputTokens = (state.outputTokens ?? 0) + outputTokens;
    },
    prompt(event, { state }) {
      state.prompt ??= promptFacts(event).key;
    },
    run_end(event, { state, settings, run: { session, parent }, emit }) {
      emit({ ...state, replyChars: replyFacts(event, settings.health).length, session, parent });
    },
  },
  acrossRuns: {
    state: () => ({ sampling: createSampling(), baseline: baselineOf([]), unexplainedAt: [] }),
    on: {
      own({ data }, { state }) {
        state.ending = data as RunState;
      },
      runEnded(end, { state, options, run, report }) {
        const { ending, sampling, baseline } = state;
        const { time } = end;
        state.ending = undefined;
        // Failed runs and tools have detectors of their own, and an outage must not page twice or become the new normal.
        if (!ending || ending.downTool !== undefined || !isCounted(end) || isFailed(end) || end.isIncomplete) return;
        if (!takesSample(sampling, { ...ending, time })) return;
        const [version, model] = [end.version, end.model].map((name) => name && cut(name, MAX_NAME_CHARS));
        const values = MEASURES.map((measure) => measure.of(ending) ?? null);
        addSample(baseline, { run, time, version, model, prompt: ending.prompt, values }, options.minRuns);
        const shift = shiftIn(baseline, options.threshold + 1.5 * Math.log(Math.max(1, sampling.load / USUAL_LOAD)));
        if (shift === undefined) return;
        state.baseline = baselineOf(shift.since);
        const setup = newSetup(shift);
        const { moved, since, before } = shift;
        const [first] = since;
        report({
          description: describeShift(shift, setup),
          evidence: {
            moved,
            since: formatTime(first?.time),
            firstRun: first?.run,
            runs: since.length,
            runsBefore: before.length,
            ...setup,
          },
          minor: Object.keys(setup).length === 0 && shiftsOften(state.unexplainedAt, time),
        });
      },
    },
  },
});

/** Notes an unexplained shift. An agent that has many alternates between kinds of work, which is no news. */
function shiftsOften(earlier: number[], time: number | undefined): boolean {
  if (time === undefined) return false;
  const recent = earlier.filter((each) => time - each < WEEK_MS).length;
  slide(earlier, time, MAX_UNEXPLAINED);
  return recent >= MAX_UNEXPLAINED;
}

function describeShift({ since, moved }: Shift, { version, model, prompt }: Setup): string {
  const time = formatTime(since[0]?.time);
  const when = time
    ? `since ${time.slice(0, 16).replace("T", " ")} UTC`
    : `over its last ${counted(since.length, "run")}`;
  const figure = (mean: number): string => (mean < 1000 ? String(mean) : withCommas(mean));
  const figures = moved
    .slice(0, 3)
    .map(({ measure, before, now }) => `${measure}: ${figure(before)}, now ${figure(now)}`);
  const news = [version && `version ${version}`, model && `the model ${model}`, prompt && "a new prompt"].filter(
    Boolean,
  );
  return `The agent has changed ${when}${news.length > 0 ? `, with ${news.join(" and ")}` : ""} (${figures.join("; ")}).`;
}
