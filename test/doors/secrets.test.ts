import { expect, test, vi } from "vitest";
import { HealthMonitor } from "../../src/index.js";
import { FAKE_PASSWORD, SECRET_SETTINGS } from "../fake-secrets.js";
import { startReceiver } from "../receivers.js";
import { call, end, play, start, times } from "../scenario.js";

const texts = SECRET_SETTINGS.map((setting) => setting.replace("§", FAKE_PASSWORD));

/** A run that quotes the text in every way, and keeps failing on it. */
const troubled = (text: string) => [
  start({ input: text }),
  { type: "model_response", text },
  times(3, () => call("deploy", { text }, `Error: cannot use\n${text}`)),
  // These arguments are cut in the middle of their JSON for a preview.
  times(3, () => call("deploy", { text, rest: "and so on ".repeat(90) }, JSON.stringify({ error: text }))),
  { type: "decision", action: "delete it", reasoning: text },
  end({ status: "error", error: text, reply: text }),
];

test("no secret is in a stored event, a finding or a verdict", () => {
  for (const text of texts) {
    const { sealed, findings, messages } = play(troubled(text));
    expect(findings.length, text).toBeGreaterThan(0);
    expect(JSON.stringify([sealed, findings, messages]), text).not.toContain(FAKE_PASSWORD);
  }
});

test("no secret is in a webhook, a log, a report, an incident or a snapshot", async () => {
  const receiver = await startReceiver();
  const exits: unknown[] = [];
  const note = (line: string) => exits.push(line);
  // All exits share one masking, so some of the texts are enough here.
  const some = texts.filter((_text, index) => index % 5 === 0);
  for (const text of some) {
    const logger = { info: note, warn: note, error: note };
    const monitor = new HealthMonitor({ logger, autoTick: false, notifications: [{ url: receiver.url }] });
    const run = monitor.startRun({ run: "r" });
    for (const event of troubled(text).flat(9).slice(1)) {
      if (event.type === "run_end") exits.push(monitor.snapshot());
      monitor.record({ ...event, run: "r" });
    }
    exits.push(run.report(), monitor.incidents, monitor.snapshot());
    await monitor.close();
  }
  await vi.waitFor(() => expect(receiver.requests.length).toBeGreaterThanOrEqual(some.length), { timeout: 20_000 });
  const shown = JSON.stringify([exits, receiver.requests]);
  expect(shown).toContain("cannot use");
  expect(shown.match(new RegExp(`.{0,80}${FAKE_PASSWORD}`))?.[0]).toBeUndefined();
}, 60_000);
