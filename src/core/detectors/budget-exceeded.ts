import type { BudgetSettings } from "../config/settings.js";
import { roundDollars } from "../events/cost.js";
import { counted } from "../events/excerpt.js";
import { remember } from "../facts/bounded.js";
import { type AgentContext, type DetectorContext, defineDetector } from "./detector.js";

type Measure = "ToolCalls" | "Tokens" | "Cost";
export type Spend = Record<Measure, number> & { isEstimate?: boolean };
type Period = "Run" | "Day";

const MEASURES: Measure[] = ["ToolCalls", "Tokens", "Cost"];
const DAY_MS = 86_400_000;
/** Several days are kept, so that a late event or a sender with a wrong clock does not reset today's count. */
const KEPT_DAYS = 8;

const nothing = (): Spend => ({ ToolCalls: 0, Tokens: 0, Cost: 0 });

export const budgetExceeded = defineDetector({
  id: "budget_exceeded",
  severity: "high",
  summary: "A run, or a day, used more calls, tokens or money than allowed",
  rule: "A limit under `budget` is exceeded. Children count toward their root run, and a day is a UTC day. The guard stops the run; once a day's budget is spent it stops every further run of that day.",
  advice: "See what the run spent it on. If the work was sound, raise the budget.",
  wrongWhen: "The budget is too tight for honest work. `telltale backtest --suggest` works one out from good runs.",
  reads: MEASURES.flatMap((measure) => [`budget.max${measure}PerRun`, `budget.max${measure}PerDay`]),
  lacks({ hasTokens, hasCost, lacksPrice, hasTimes }, { budget }) {
    const isSet = (measure: Measure, period: Period): boolean => limitOf(budget, measure, period) !== undefined;
    if (!hasTokens && (isSet("Tokens", "Run") || isSet("Tokens", "Day"))) return "no token counts were recorded";
    if ((lacksPrice || !hasCost) && (isSet("Cost", "Run") || isSet("Cost", "Day")))
      return lacksPrice ? "a model has no price; add it under prices" : "no tokens or costs were recorded";
    return !hasTimes && hasDayBudget(budget) ? "events have no times" : undefined;
  },
  stateScope: "family",
  // Lost events can only have added to what was spent.
  stateSurvivesGap: true,
  state: (): { spend: Spend; reportedIn?: string } => ({ spend: nothing() }),
  on: {
    callStarted(_call, context) {
      context.state.spend.ToolCalls++;
      judgeRun(context, context.run.id);
    },
    modelResponded({ inputTokens = 0, outputTokens = 0, costUsd = 0, costIsEstimate }, context) {
      if (costIsEstimate) context.state.spend.isEstimate = true;
      context.state.spend.Tokens += inputTokens + outputTokens;
      context.state.spend.Cost += costUsd;
      judgeRun(context, context.run.id);
    },
  },
  acrossRuns: {
    state: () => new Map<number, Spend>(),
    on: {
      runStarted: ({ time }, context) => spendToday(time, {}, context),
      callStarted: ({ time }, context) => spendToday(time, { ToolCalls: 1 }, context),
      usage: ({ time, tokens, costUsd, costIsEstimate }, context) =>
        spendToday(time, { Tokens: tokens, Cost: costUsd, isEstimate: costIsEstimate }, context),
    },
  },
});

export function hasDayBudget(budget: BudgetSettings): boolean {
  return MEASURES.some((measure) => limitOf(budget, measure, "Day") !== undefined);
}

/** Raises a day's spend in the detector's memory across runs, for an agent whose runs are split among engines. */
export function raiseSpend(agentStates: Map<string, unknown>, time: number, total: Spend): void {
  const days = (agentStates.get(budgetExceeded.id) ?? new Map()) as Map<number, Spend>;
  agentStates.set(budgetExceeded.id, days);
  const spend = spendOn(days, time);
  for (const measure of MEASURES) spend[measure] = Math.max(spend[measure], total[measure]);
}

export function dayOf(time: number): number {
  return Math.floor(time / DAY_MS);
}

function spendOn(days: Map<number, Spend>, time: number): Spend {
  return days.get(dayOf(time)) ?? remember(days, dayOf(time), nothing(), KEPT_DAYS);
}

function limitOf(budget: BudgetSettings, measure: Measure, period: Period): number | undefined {
  if (measure === "ToolCalls") return period === "Run" ? budget.maxToolCallsPerRun : budget.maxToolCallsPerDay;
  if (measure === "Tokens") return period === "Run" ? budget.maxTokensPerRun : budget.maxTokensPerDay;
  return period === "Run" ? budget.maxCostPerRun : budget.maxCostPerDay;
}

/** A run and its children get one finding between them, on the run that went over the budget. */
function judgeRun(context: DetectorContext<unknown, { spend: Spend; reportedIn?: string }>, run: string): void {
  const { state } = context;
  if ((state.reportedIn ?? run) === run && judge(state.spend, "Run", context)) state.reportedIn = run;
}

function spendToday(
  time: number | undefined,
  added: Partial<Spend>,
  context: AgentContext<unknown, Map<number, Spend>>,
): void {
  if (time === undefined) return;
  const spend = spendOn(context.state, time);
  spend.ToolCalls += added.ToolCalls ?? 0;
  spend.Tokens += added.Tokens ?? 0;
  spend.Cost += added.Cost ?? 0;
  if (added.isEstimate) spend.isEstimate = true;
  judge(spend, "Day", context);
}

function judge(spend: Spend, period: Period, { settings, report }: DetectorContext<unknown, unknown>): boolean {
  let exceeded = false;
  for (const measure of MEASURES) {
    const limit = limitOf(settings.budget, measure, period);
    if (limit === undefined) continue;
    const used = roundDollars(spend[measure]);
    if (used <= limit) continue;
    exceeded = true;
    const budget = `max${measure}Per${period}`;
    const about = measure === "Cost" && spend.isEstimate ? "an estimated " : "";
    report({
      subject: budget,
      cause: { error: budget },
      count: 1,
      stop: true,
      description: `${period === "Run" ? "The run" : "This day's runs"} used ${about}${amount(used, measure)}, over the budget of ${amount(limit, measure)}.`,
      evidence: { budget, limit, used },
    });
  }
  return exceeded;
}

function amount(value: number, measure: Measure): string {
  if (measure === "Cost") return `$${value.toFixed(value < 1 ? 4 : 2).replace(/(?<=\.\d\d+)0+$/, "")}`;
  return counted(value, measure === "Tokens" ? "token" : "tool call");
}
