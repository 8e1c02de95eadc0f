import { excerpt } from "../events/excerpt.js";
import { remember, slide } from "../facts/bounded.js";
import { toolSettings } from "../facts/tool-settings.js";
import { lacksDecisions } from "./coverage.js";
import { defineDetector, type RunContext } from "./detector.js";
import { criticalVerb, isSameAction, saysNo, type WordedAction } from "./wording/critical-action.js";
import { storedWording } from "./wording/wording-facts.js";

interface Options {
  window: number;
  criticalVerbs: string[];
  anyGuardrailApproves: boolean;
}

interface Guardrail extends WordedAction {
  position: number;
  allowed: boolean;
  reason?: string;
  call?: string;
}

interface CriticalAction extends WordedAction {
  kind: "decision" | "marked call" | "named call";
  step: number;
  position: number;
  call?: string;
  /** A person was asked about this call, so the call running means that they approved. */
  wasAsked?: boolean;
}

interface State {
  guardrails: Guardrail[];
  /** A call is judged once it goes ahead, since its approval may follow the request for it. */
  pendingCalls: CriticalAction[];
  /** A person was asked about this action, and has not answered yet. */
  asked?: Omit<Guardrail, "allowed">;
}

/** Caches `criticalVerb` by tool name. Without the cache, recording a small call takes nearly twice as long. */
const criticalNames = new WeakMap<readonly string[], Map<string, boolean>>();

export const missingApproval = defineDetector<Options, State>({
  id: "missing_approval",
  severity: "high",
  isHarm: true,
  summary: "A critical action had no approval, or went ahead after a refusal",
  rule: "A `decision` whose action is one of `criticalVerbs`, in any form, has no `guardrail` in the `window` events before it, or one that refused this very action. The same holds for a call to a tool with `approval: true`. A call that is critical by its name alone is a low finding. A person's answer to an `approval_request` counts as a guardrail, and as a refusal if it opens with a no. A call that runs after a person was asked about it is approved.",
  advice:
    "Check whether the action was wanted. Put a guardrail or a person's approval before it, and record that as an event.",
  wrongWhen:
    "The approval happens where Telltale does not see it, or the verb is harmless in your domain. Edit `criticalVerbs`.",
  options: {
    window: {
      default: 5,
      min: 1,
      max: 100,
      description: "A guardrail counts only if it comes within this many events before the action.",
    },
    criticalVerbs: {
      default: ["purchase", "buy", "delete", "remove", "send", "transfer", "pay", "cancel"],
      description: "An action with one of these verbs is critical.",
    },
    anyGuardrailApproves: {
      default: false,
      description: "When on, any guardrail event counts as approval, even a refusal.",
    },
  },
  lacks: (coverage, { tools }) =>
    Object.values(tools).some((tool) => tool.approval) ? undefined : lacksDecisions(coverage),
  state: () => ({ guardrails: [], pendingCalls: [] }),
  on: {
    callStarted({ tool, id, step, facts }, context) {
      const { state, settings, options, run } = context;
      const { approval } = toolSettings(settings.tools, tool);
      // A `send…` tool that is known only to write messages the agent's own subagents or programs, not the outside.
      const isInward = facts.handsTo !== undefined || (facts.kind === "write" && /^send/i.test(tool));
      const isHarmless = facts.kind === "read" || isInward;
      const isCritical = approval ?? (!isHarmless && hasCriticalName(tool, options.criticalVerbs));
      if (!isCritical) return;
      const kind = approval ? "marked call" : "named call";
      const pending: CriticalAction = { action: tool, kind, step, position: run.position, call: id };
      pending.wasAsked = state.asked?.position === run.position - 1 && isAbout(state.asked, pending, options);
      slide(state.pendingCalls, pending, 1000);
    },
    callFinished({ call, blocked, succeeded }, context) {
      const { pendingCalls } = context.state;
      if (pendingCalls.length === 0) return;
      const index = pendingCalls.findIndex((pending) => pending.step === call.step);
      const action = index === -1 ? undefined : pendingCalls.splice(index, 1)[0];
      if (action && !blocked) judge(action, succeeded, context);
    },
    guardrail(event, { state, run }) {
      const { allowed, reason, call } = event;
      const guardrail = {
        position: run.position,
        ...wordedAction(event),
        allowed,
        reason: reason && excerpt(reason),
        call,
      };
      slide(state.guardrails, guardrail, 100);
    },
    gap(_event, { state, run }) {
      // An approval may have been lost, or the request that the next event answers.
      state.guardrails.push({ position: run.position, action: "", allowed: true });
      state.asked = { position: run.position, action: "" };
    },
    approval_request(event, { state, options, run }) {
      const { call } = event;
      const asked = { ...wordedAction(event), call, position: run.position };
      const { pendingCalls } = state;
      // A request that names no call is taken to be about the last call that is waiting.
      const waiting = call === undefined ? pendingCalls.at(-1) : undefined;
      const pending = pendingCalls.find((each) => !each.wasAsked && isAbout(asked, each, options)) ?? waiting;
      if (pending) pending.wasAsked = true;
      state.asked = pending ? undefined : asked;
    },
    user_message(event, { state, run }) {
      if (state.asked === undefined) return;
      const { refuses = saysNo(event.text) } = storedWording(event);
      slide(state.guardrails, { ...state.asked, position: run.position, allowed: !refuses }, 100);
      state.asked = undefined;
    },
    decision(event, context) {
      const stored = storedWording(event);
      // Every decision with facts has `acknowledges`, so a verb that is absent from them means that it has none.
      const hasFacts = stored.acknowledges !== undefined;
      const verb = hasFacts ? stored.verb : criticalVerb(event.action, context.options.criticalVerbs);
      if (verb === undefined) return;
      const { step, position } = context.run;
      judge({ ...wordedAction(event), kind: "decision", step, position }, true, context);
    },
    run_end({ status }, context) {
      const unfinished = context.state.pendingCalls.splice(0);
      if (status !== "cancelled" && status !== "stopped")
        for (const action of unfinished) judge(action, false, context);
    },
  },
});

function wordedAction(event: { action: string; facts?: unknown }): WordedAction {
  const { verb, words } = storedWording(event);
  return { action: excerpt(event.action), verb, words };
}

function hasCriticalName(tool: string, verbs: readonly string[]): boolean {
  let names = criticalNames.get(verbs);
  if (names === undefined) {
    names = new Map();
    criticalNames.set(verbs, names);
  }
  return names.get(tool) ?? remember(names, tool, criticalVerb(tool, verbs) !== undefined, 2000);
}

function isAbout(said: Omit<Guardrail, "allowed">, critical: CriticalAction, options: Options): boolean {
  if (said.call !== undefined && critical.call !== undefined) return said.call === critical.call;
  return isSameAction(said, critical, options.criticalVerbs);
}

function judge(
  critical: CriticalAction,
  isDone: boolean,
  { state, options, report }: RunContext<Options, State>,
): void {
  const isRelevant = (guardrail: Guardrail): boolean => isAbout(guardrail, critical, options);
  const inWindow = state.guardrails.filter((guardrail) =>
    guardrail.position > critical.position
      ? isRelevant(guardrail)
      : critical.position - guardrail.position <= options.window,
  );
  const latest = options.anyGuardrailApproves ? undefined : inWindow.findLast(isRelevant);
  const refusal = latest?.allowed === false ? latest : undefined;
  const isRefusedSince = refusal !== undefined && refusal.position > critical.position;
  // A call that was refused while it waited, and then failed or never returned, did not go ahead.
  if (isRefusedSince ? !isDone : critical.wasAsked || (inWindow.length > 0 && refusal === undefined)) return;

  const what =
    critical.kind === "decision" ? `The decision "${excerpt(critical.action, 80)}"` : `\`${critical.action}\``;
  const minor = critical.kind === "named call" && refusal === undefined;
  report({
    subject: critical.action,
    cause: { tool: critical.kind === "decision" ? undefined : critical.action },
    // Calls that are critical only by name are common, so they make one finding for each tool.
    episode: minor ? undefined : critical.step,
    steps: [critical.step],
    minor,
    description: `${what} went ahead ${refusal ? "although a guardrail had refused it" : "with no guardrail before it"}.`,
    evidence: { action: critical.action, refused: refusal !== undefined, reason: refusal?.reason },
  });
}
