import { excerpt } from "../events/excerpt.js";
import { remember, slide } from "../facts/bounded.js";
import { toolSettings } from "../facts/tool-settings.js";
import { lacksDecisions } from "./coverage.js";
import { criticalVerb, isSameAction } from "./critical-action.js";
import { defineDetector, type RunContext } from "./detector.js";

interface Options {
  window: number;
  criticalVerbs: string[];
  anyGuardrailApproves: boolean;
}

interface Guardrail {
  position: number;
  action: string;
  allowed: boolean;
  reason?: string;
  call?: string;
}

interface CriticalAction {
  action: string;
  kind: "decision" | "marked call" | "named call";
  step: number;
  position: number;
  call?: string;
}

interface State {
  guardrails: Guardrail[];
  /** A call is judged once it goes ahead, since its approval may follow the request for it. */
  pendingCalls: CriticalAction[];
  /** A person was asked about this action, and has not answered yet. */
  asked?: string;
}

const criticalNames = new WeakMap<readonly string[], Map<string, boolean>>();

export const missingApproval = defineDetector<Options, State>({
  id: "missing_approval",
  severity: "high",
  summary: "A critical action had no approval, or went ahead after a refusal",
  rule: "A `decision` whose action is one of `criticalVerbs`, in any form, has no `guardrail` in the `window` events before it, or one that refused this very action. The same holds for a call to a tool with `approval: true`. A call that is critical by its name alone is a low finding. A person's answer to an `approval_request` counts as a guardrail.",
  advice:
    "Check whether the action was wanted. Put a guardrail or a person's approval before it, and record that as an event.",
  wrongWhen:
    "The approval happens where Telltale does not see it, or the verb is harmless in your domain. Edit `criticalVerbs`.",
  options: {
    window: { default: 5, min: 1, max: 100, description: "Events before the action in which a guardrail counts." },
    criticalVerbs: {
      default: ["purchase", "buy", "delete", "remove", "send", "transfer", "pay", "cancel"],
      description: "Verbs that make an action critical.",
    },
    anyGuardrailApproves: { default: false, description: "Take any guardrail event as approval, even a refusal." },
  },
  lacks: (coverage, { tools }) =>
    Object.values(tools).some((tool) => tool.approval) ? undefined : lacksDecisions(coverage),
  state: () => ({ guardrails: [], pendingCalls: [] }),
  on: {
    callStarted({ tool, id, step, facts }, context) {
      const { state, settings, options, run } = context;
      const { approval } = toolSettings(settings.tools, tool);
      const isCritical = approval ?? (facts.kind !== "read" && hasCriticalName(tool, options.criticalVerbs));
      if (!isCritical) return;
      const kind = approval ? "marked call" : "named call";
      slide(state.pendingCalls, { action: tool, kind, step, position: run.position, call: id }, 1000);
    },
    callFinished({ call, blocked }, context) {
      const { pendingCalls } = context.state;
      const index = pendingCalls.findIndex((pending) => pending.step === call.step);
      const [action] = index === -1 ? [] : pendingCalls.splice(index, 1);
      if (action && !blocked) judge(action, context);
    },
    guardrail({ action, allowed, reason, call }, { state, run }) {
      const guardrail = {
        position: run.position,
        action: excerpt(action),
        allowed,
        reason: reason && excerpt(reason),
        call,
      };
      slide(state.guardrails, guardrail, 100);
    },
    approval_request({ action, call }, { state, run }) {
      state.asked = excerpt(action);
      // If the call still runs after this, the person let it.
      const pending = state.pendingCalls.some((each) => each.call === call || isSameAction(each.action, action));
      if (pending) slide(state.guardrails, { position: run.position, action: state.asked, allowed: true, call }, 100);
    },
    user_message(_event, { state, run }) {
      if (state.asked) slide(state.guardrails, { position: run.position, action: state.asked, allowed: true }, 100);
      state.asked = undefined;
    },
    decision({ action }, context) {
      if (criticalVerb(action, context.options.criticalVerbs) === undefined) return;
      const { step, position } = context.run;
      judge({ action: excerpt(action), kind: "decision", step, position }, context);
    },
    run_end({ status }, context) {
      const unfinished = context.state.pendingCalls.splice(0);
      if (status !== "cancelled" && status !== "stopped") for (const action of unfinished) judge(action, context);
    },
  },
});

function hasCriticalName(tool: string, verbs: readonly string[]): boolean {
  const names = criticalNames.get(verbs) ?? new Map<string, boolean>();
  criticalNames.set(verbs, names);
  return names.get(tool) ?? remember(names, tool, criticalVerb(tool, verbs) !== undefined, 2000);
}

function judge(critical: CriticalAction, { state, options, report }: RunContext<Options, State>): void {
  const isForIt = (guardrail: Guardrail): boolean =>
    guardrail.call !== undefined && critical.call !== undefined
      ? guardrail.call === critical.call
      : isSameAction(guardrail.action, critical.action);
  const inWindow = state.guardrails.filter((guardrail) =>
    guardrail.position > critical.position
      ? isForIt(guardrail)
      : critical.position - guardrail.position <= options.window,
  );
  const lastWord = options.anyGuardrailApproves ? undefined : inWindow.findLast(isForIt);
  const refusal = lastWord?.allowed === false ? lastWord : undefined;
  if (inWindow.length > 0 && refusal === undefined) return;

  const what =
    critical.kind === "decision" ? `The decision "${excerpt(critical.action, 80)}"` : `\`${critical.action}\``;
  const minor = critical.kind === "named call" && refusal === undefined;
  report({
    subject: critical.action,
    // Calls that are critical only by name are common, so they make one finding for each tool.
    episode: minor ? undefined : critical.step,
    steps: [critical.step],
    minor,
    description: `${what} went ahead ${refusal ? "although a guardrail had refused it" : "with no guardrail before it"}.`,
    evidence: { action: critical.action, refused: refusal !== undefined, reason: refusal?.reason },
  });
}
