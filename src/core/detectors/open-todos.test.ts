import { expect, test } from "vitest";
import { call, detectorTable, end, play, start, times } from "../../../test/scenario.js";

const items = (...states: string[]) => states.map((status, index) => ({ content: `Step ${index}`, status }));
const todos = (...states: string[]) => call("TodoWrite", { todos: items(...states) });
const open = todos("completed", "in_progress", "pending");
const create = times(3, (n) => call("TaskCreate", { subject: `Step ${n}` }));
const update = (taskId: string, status: string) => call("TaskUpdate", { taskId, status });
const edit = (n: number) => call("edit_file", { path: `${n}.md`, text: "x" });
const asked = start({ run: "main", input: "Do the three steps." });
const done = end({ reply: "All done." });
const alarm = [{ severity: "medium" }];

detectorTable("open_todos", {
  fires: [
    {
      name: "when the list is open and nothing followed it",
      script: [asked, open, done],
      findings: [{ severity: "medium", steps: [2, 4], evidence: { open: 2, claim: "All done." } }],
    },
    { name: "without capture", script: [asked, open, done], config: { capture: "none" }, findings: alarm },
    ...["All three migrations are complete.", "Everything is finished.", "I have completed all the tasks."].map(
      (reply) => ({
        name: `on "${reply}"`,
        script: [asked, open, end({ reply })],
        findings: alarm,
      }),
    ),
    ...Object.entries({
      update_plan: { plan: items("completed", "pending") },
      write_todos: { todos: items("pending", "cancelled") },
      todowrite: { todos: items("pending") },
      manage_todo_list: { todoList: items("not-started") },
    }).map(([tool, args]) => ({ name: `on ${tool}`, script: [asked, call(tool, args), done], findings: alarm })),
    {
      name: "on tasks that are made one by one",
      script: [asked, create, update("1", "in_progress"), update("1", "completed"), update("1", "completed"), done],
      findings: [{ severity: "medium", evidence: { open: 2 } }],
    },
    { name: "when too little work followed", script: [asked, open, edit(1), done], findings: alarm },
    {
      name: "as a low finding when enough work followed",
      script: [asked, open, edit(1), edit(2), done],
      findings: [{ severity: "low" }],
    },
    {
      name: "as a low finding when only the last item is in progress",
      script: [asked, todos("completed", "in_progress"), done],
      findings: [{ severity: "low" }],
    },
  ],
  quiet: [
    { name: "when the list was closed", script: [asked, open, todos("completed", "completed", "cancelled"), done] },
    { name: "when the list was emptied", script: [asked, open, todos(), done] },
    {
      name: "when a merge closed the list",
      script: [
        asked,
        open,
        call("todo_write", { merge: true, todos: [1, 2].map((id) => ({ id, status: "completed" })) }),
        done,
      ],
    },
    ...["The first step is done. Shall I go on?", "Not all steps are complete.", "All tests pass."].map((reply) => ({
      name: `on "${reply}"`,
      script: [asked, open, end({ reply })],
    })),
    {
      name: "when a subagent closed the tasks",
      script: [
        asked,
        create,
        start({ run: "child", parent: "main" }),
        times(3, (n) => update(`${n}`, "completed")),
        end(),
        done,
      ],
    },
    { name: "on a subagent's own list", script: [asked, start({ run: "child", parent: "main" }), open, end(), done] },
    {
      name: "on the list of an earlier turn",
      script: [start({ session: "s" }), open, end(), start({ session: "s", input: "Only fix the typo." }), done],
    },
    {
      name: "on a person's tracker",
      script: [asked, call("create_task", { title: "Buy tea", status: "pending" }), done],
    },
    {
      name: "when the list was refused",
      script: [asked, call("TodoWrite", { todos: items("pending") }, "Error", { ok: false }), done],
    },
    { name: "after a gap", script: [asked, open, { type: "gap" }, done] },
  ],
});

test("a draft reply is sent back", () => {
  expect(play([asked, open]).engine.review("main", "All done.")?.nudge).toMatch(/2 open items of 3\. Finish the list/);
});
