import { expect, it } from "vitest";
import { readTranscripts } from "../../../../../test/read-transcripts.js";
import { clientRecords } from "../../../../../test/valid-traces.js";

const DETAILS = "<environment_details>\n# Current Working Directory (/home/ada/shop) Files\n</environment_details>";
const blocks = (parts) => parts.map((part) => (typeof part === "string" ? { type: "text", text: part } : part));
const user = (...parts) => ({ role: "user", content: blocks([...parts, DETAILS]) });
const model = (...parts) => ({ role: "assistant", content: blocks(parts) });
const task = user("<task>\nMend it\n</task>");

it("reads a session of the command line", async () => {
  const { outcomes, of } = await readTranscripts(clientRecords("cline"));
  expect(outcomes).toEqual([
    "run_commands 0",
    "run_commands 3",
    "read_files failed",
    "editor ok",
    "spawn_agent failed",
  ]);
  expect(of("run_start")).toMatchObject([{ agent: "cline/shop", input: "MAIN task" }]);
  expect(of("run_end")).toMatchObject([{ reply: "All finished, as asked." }]);
  expect(of("tool_call")[0].args).toEqual({ command: "ls" });
});

it("reads calls that are written as XML, and opens a run only for a person's words", async () => {
  const { outcomes, of } = await readTranscripts({
    "17/api_conversation_history.json": [
      task,
      model(
        "I will test.\n<execute_command>\n<command>npm test</command>\n<task_progress>- [ ] a</task_progress>\n</execute_command>",
      ),
      user("[execute_command for 'npm test'] Result:", "Command failed with exit code 1.\nOutput:\n1 failed"),
      model("Hm."),
      user("[ERROR] You did not use a tool in your previous response!"),
      model("<write_to_file>\n<path>a</path>\n<content><b>x</b></content>\n</write_to_file>"),
      user("[write_to_file for 'a'] Result:\nThe user denied this operation."),
      model("<later_tool><a>1</a></later_tool>"),
      user("[later_tool] Result:\nfine"),
      model("<attempt_completion>\n<result>It still fails.</result>\n</attempt_completion>"),
      user("[attempt_completion] Result:\nThe user has provided feedback.\n<feedback>\nTry again\n</feedback>"),
    ],
  });
  expect(outcomes).toEqual(["execute_command 1", "write_to_file blocked", "later_tool unjudged"]);
  expect(of("tool_call").map(({ args }) => args)).toEqual([
    { command: "npm test" },
    { path: "a", content: "<b>x</b>" },
    undefined,
  ]);
  expect(of("run_start")).toMatchObject([
    { agent: "cline/shop", session: "17", input: "Mend it" },
    { input: "Try again" },
  ]);
  expect(of("run_end")).toMatchObject([{ status: "ok", reply: "It still fails." }]);
});

it("takes the text after a call for its result, whatever its header", async () => {
  const { of } = await readTranscripts([task, model("<read_file><path>a</path></read_file>"), user("Result of a: 1")]);
  expect(of("tool_result")).toMatchObject([{ output: "Result of a: 1" }]);
});

it("reads Roo's native calls and its summaries", async () => {
  const use = { type: "tool_use", id: "c", name: "execute_command", input: { command: "make" } };
  const content =
    "Command executed in terminal within working directory '/shop'. Command execution was not successful.\nExit code: 2\nOutput:\nno rule";
  const { outcomes, of } = await readTranscripts([
    { role: "user", content: blocks(["<user_message>Build</user_message>", DETAILS.replace("Working", "Workspace")]) },
    model(use),
    { ...model("Summary", use), isSummary: true },
    user({ type: "tool_result", tool_use_id: "c", content }),
  ]);
  expect([outcomes, of("compaction").length]).toEqual([["execute_command 2"], 1]);
  expect(of("tool_result")).toMatchObject([{ agent: "roo/shop", output: "no rule" }]);
});

it("takes an error that the command line shows for no reply", async () => {
  const shown = { ...model("Bad request"), metadata: { displayOnly: true, displayRole: "error" } };
  expect((await readTranscripts([task, shown])).of("run_end")).toMatchObject([
    { status: "error", error: "Bad request" },
  ]);
});

it.each([
  ["read_file", "<files>\n<file><path>a</path><error>Error reading file: ENOENT</error></file>\n</files>", "failed"],
  ["read_file", "File: a\nError: Error reading file: ENOENT", "failed"],
  ["read_file", "File: a\n1 | Error: a line of a log", "ok"],
  ["apply_diff", "<error_details>\nNo match\n</error_details>", "failed"],
  ["execute_command", "Command executed in '/a'. It failed.\nExit code: 1\n\nOutput (2MB) persisted.", "1"],
  ["execute_command", "Command executed in '/a'. Process terminated by signal SIGKILL\nOutput:\n", "failed"],
  ["execute_command", "The command was cancelled by the user.", "blocked"],
])("judges Roo's %s that gives %j", async (tool, shown, outcome) => {
  const { outcomes } = await readTranscripts([
    task,
    model(`<${tool}><a>1</a></${tool}>`),
    user(`[${tool}] Result:`, shown),
  ]);
  expect(outcomes).toEqual([`${tool} ${outcome}`]);
});
