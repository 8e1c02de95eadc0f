import { formatDuration } from "../events/duration.js";
import { formatTime } from "../events/time.js";
import { describeCall } from "../facts/call.js";
import { defineDetector } from "./detector.js";

export const stalled = defineDetector({
  id: "stalled",
  severity: "high",
  summary: "An open run has gone silent",
  rule: "At a clock tick, an open run and its children have been silent for `after`, and no person is being waited for. `scan` judges it only at `--now`.",
  advice: "The run hangs or its process died. End it, and give the open call a timeout.",
  wrongWhen:
    "A call really takes that long, or the sender forgot `run_end`. Send heartbeats during long calls, or raise `after`.",
  options: {
    after: { default: 900, min: 1, unit: "duration", description: "How long a run must be silent to raise a finding." },
  },
  lacks({ isOpen, hasTimes, wasTicked }) {
    if (!isOpen || wasTicked) return undefined;
    return hasTimes ? "open runs are judged only with --now" : "events have no times";
  },
  on: {
    tick({ now, lastSeenAt, parentLastSeenAt, waitingForPerson, openCalls }, { options, report }) {
      const isSilent = (since: number): boolean => now - since >= options.after * 1000;
      // If the parent is silent too, the parent's finding covers both.
      if (waitingForPerson || !isSilent(lastSeenAt) || isSilent(parentLastSeenAt ?? now)) return;
      const seconds = Math.round((now - lastSeenAt) / 1000);
      const call = openCalls.at(-1);
      report({
        // The step cannot identify the episode, because a child's event ends a silence without adding a step here.
        episode: lastSeenAt,
        count: 1,
        description: `The run has been silent for ${formatDuration(seconds)}${call ? `, waiting for ${describeCall(call)}` : ""}.`,
        evidence: { silentSeconds: seconds, lastEventAt: formatTime(lastSeenAt), openCall: call?.tool },
      });
    },
  },
});
