import { excerpt } from "../events/excerpt.js";
import { remember } from "../facts/bounded.js";
import { describeCall } from "../facts/call.js";
import { isWork } from "../facts/finished-call.js";
import { agentKey } from "../facts/handoff.js";
import { replyFacts, WRITTEN_WORK_CHARS } from "../facts/text/text-facts.js";
import { defineDetector, type RunContext } from "./detector.js";

interface State {
  /** The key of the agent that has the conversation. */
  holder?: string;
  /** The handoffs since the last work: how many in all, and how many from each agent to each other one. */
  idle?: { handoffs: number; byRoute: Map<string, number> };
  episodes: number;
}

const MAX_ROUTES = 100;

export const handoffLoop = defineDetector({
  id: "handoff_loop",
  severity: "medium",
  summary: "Agents hand the request back and forth, and none works on it",
  rule: "One agent hands over to the same other one `minRounds` times, in a run or its child runs, with no work and no message from a person between. Work is a call with a new result, or a long text. A call such as `transfer_to_billing` counts as a handoff.",
  advice: "Each agent takes the request for the other's. Say in their instructions who handles it.",
  wrongWhen: "The agents talk in short turns on purpose, as in a game. Raise `minRounds`.",
  options: { minRounds: { default: 3, min: 2, description: "How many rounds without work raise a finding." } },
  stateScope: "family",
  state: (): State => ({ episodes: 0 }),
  on: {
    handoff: ({ to }, context) => handOver(agentKey(to), `to ${excerpt(to, 80)}`, context),
    callStarted(call, context) {
      if (call.facts.handsTo !== undefined) handOver(call.facts.handsTo, describeCall(call), context);
    },
    callFinished(finished, { state }) {
      if (state.idle && isWork(finished)) state.idle = undefined;
    },
    modelResponded({ isLong }, { state }) {
      if (isLong) state.idle = undefined;
    },
    user_message(_event, { state }) {
      state.idle = undefined;
    },
    run_end(event, { state, settings }) {
      if (state.idle && (replyFacts(event, settings.health).length ?? 0) >= WRITTEN_WORK_CHARS) state.idle = undefined;
    },
  },
});

function handOver(
  to: string,
  last: string,
  { state, options, report }: RunContext<{ minRounds: number }, State>,
): void {
  // Some traces record one handoff both as a call and as an event.
  if (to === state.holder) return;
  const route = `${state.holder} ${to}`;
  state.holder = to;
  if (state.idle === undefined) state.episodes++;
  state.idle ??= { handoffs: 0, byRoute: new Map() };
  const handoffs = ++state.idle.handoffs;
  const rounds = remember(state.idle.byRoute, route, (state.idle.byRoute.get(route) ?? 0) + 1, MAX_ROUTES);
  if (rounds < options.minRounds) return;
  const what = `The request was handed over ${handoffs} times with no work in between`;
  report({
    episode: state.episodes,
    count: rounds,
    description: `${what}; the last handoff was ${last}.`,
    evidence: { handoffs, rounds },
    nudge: `${what}. Do not hand it over again. Do what you can of it yourself, or tell the user what is in the way.`,
  });
}
