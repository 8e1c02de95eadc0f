import { expect, it } from "vitest";
import { jsonLines, readTrace } from "../../../../test/read-trace.js";
import { clientRecords, VALID_TRACES } from "../../../../test/valid-traces.js";

const turn = [
  { role: "user", content: "Test it." },
  { role: "assistant", content: "All tests pass." },
].map((message) => JSON.stringify(message));
const gapsIn = async (lines) =>
  (await readTrace(lines.join("\n"))).events.filter(({ type }) => type === "gap").map(({ run }) => run);

it("leaves a gap only in the run that a broken line stands in", async () => {
  expect(await gapsIn([...turn, turn[0], '{"role": "assistant", oops}', turn[1], ...turn])).toEqual(["turn-2"]);
});

it("leaves no gap for a program's own message between the records", async () => {
  expect(await gapsIn([turn[0], "Loaded cached credentials.", turn[1]])).toEqual([]);
});

it.each(["telltale", "claude-code", "pi"])("leaves a gap in %s", async (id) => {
  const lines = jsonLines(id === "pi" ? clientRecords(id) : VALID_TRACES[id]).split("\n");
  const result = lines.findIndex((line) => /"tool_result"|"toolResult"/.test(line));
  expect(await gapsIn(lines.with(result, '{"type": oops}'))).toHaveLength(1);
});
