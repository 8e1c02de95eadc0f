import { replyFacts } from "../facts/text/text-facts.js";
import { lacksReply } from "./coverage.js";
import { defineDetector } from "./detector.js";

export const noReply = defineDetector({
  id: "no_reply",
  severity: "medium",
  summary: "A person asked, and got nothing back",
  rule: "A person asked (`input` or a `user_message`), the run ended ok, and its reply is blank. A reply that was not recorded is not blank. A subagent's run, and an attempt that will be retried, answer no person.",
  advice: "Answer the person. Have the agent retry when its last response is empty.",
  wrongWhen: 'The agent answers through a tool. Leave `reply` out of `run_end`, or add "" to `health.silentReplies`.',
  reads: ["health.silentReplies"],
  lacks: lacksReply,
  on: {
    run_end(event, { settings, run, report }) {
      // A subagent's input comes from its parent, not from a person.
      const personWaits = run.coverage.hasInput && run.parent === undefined && !event.willRetry;
      if ((event.status ?? "ok") !== "ok" || !personWaits) return;
      const { length, silent } = replyFacts(event, settings.health);
      if (length !== 0 || silent) return;
      report({ description: "A person asked, and the run ended ok with a blank reply.", evidence: { replyLength: 0 } });
    },
  },
});
