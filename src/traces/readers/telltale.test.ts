import { describe, expect, it } from "vitest";
import { jsonLines, readTrace } from "../../../test/read-trace.js";
import { telltale } from "./telltale.js";

describe("Telltale events", () => {
  it("reads snake_case fields, and keeps unknown fields and types", async () => {
    const { events, format, problems } = await readTrace(
      jsonLines([
        { type: "deploy", target: "eu" },
        { type: "tool_result", exit_code: "2", time: "2026-03-02 09:00:00", host: "a" },
      ]),
    );
    expect(format).toBe("telltale");
    expect(problems).toEqual([]);
    expect(events).toEqual([
      { type: "deploy", target: "eu" },
      { type: "tool_result", exitCode: 2, time: Date.UTC(2026, 2, 2, 9), host: "a" },
    ]);
  });

  it("reports an invalid event and a misspelt type at their lines", async () => {
    const { events, problems, warnings } = await readTrace(jsonLines([{ type: "tool_call" }, { type: "tool_cal" }]));
    expect(problems).toMatchObject([{ line: 1, message: 'tool_call: "tool" is missing' }]);
    expect(warnings).toMatchObject([{ line: 2, message: expect.stringContaining('did you mean "tool_call"') }]);
    expect(events).toHaveLength(1);
  });

  it.each([
    [{ type: "run_start", team: "x" }, true],
    [{ type: "heartbeat" }, true],
    [{ type: "error", message: "boom", agent: "a" }, true],
    [{ type: "deploy", agent: "a", run: "r" }, true],
    [{ type: "module", name: "pkg" }, false],
    [{ type: "error", message: "boom" }, false],
    [{ type: "prompt", text: "Name?", choices: [] }, false],
    [{ type: "tool_result", tool_use_id: "t", content: "x" }, false],
    [{ type: "compaction", encrypted_content: "x" }, false],
    [["run_start"], false],
  ])("recognises %j: %s", (value, expected) => {
    expect(telltale.recognises(value)).toBe(expected);
  });
});
