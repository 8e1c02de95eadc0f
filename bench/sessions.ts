import type { AnyEvent } from "../src/core/events/event.js";
import { DEFAULT_LIMITS } from "../src/core/events/limits.js";
import type { Diagnostic } from "../src/traces/readers/consumer.js";
import { readTraces } from "../src/traces/readers/read-traces.js";
import { FAKE_KEY } from "../test/fake-secrets.js";

/** The events of one recorded session, in order. They name no agent. */
export type Session = AnyEvent[];

/**
 * Reads each transcript in a folder as one session. The events come straight from the readers, with their secrets:
 * `telltale convert` would mask those and attach facts, which leaves the measured build less to do.
 */
export async function readSessions(folder: string): Promise<Session[]> {
  const sessions: Session[] = [];
  const problems: Diagnostic[] = [];
  await readTraces(
    [folder],
    { limits: DEFAULT_LIMITS },
    {
      open() {
        const session: Session = [];
        sessions.push(session);
        return { event: ({ agent, ...event }) => session.push(withFakeKeys(event)), close() {} };
      },
      problem: (problem) => problems.push(problem),
      warning() {},
    },
  );
  const [problem] = problems;
  if (problem) throw new Error(`${problem.source}: ${problem.message}`);
  if (sessions.length === 0) throw new Error(`${folder} holds no transcripts`);
  return sessions;
}

/** Published transcripts are scrubbed of keys, so a fake one goes back in wherever the scrubber left its mark. */
function withFakeKeys(event: AnyEvent): AnyEvent {
  return JSON.parse(JSON.stringify(event).replaceAll("REDACTED", FAKE_KEY));
}
