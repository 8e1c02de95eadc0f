import { describe, expect, it } from "vitest";
import { readTranscripts as read } from "../../../../test/read-transcripts.js";

let count = 0;
const record = (type, fields = {}) => ({
  type,
  uuid: `00000000-0000-4000-8000-${String(++count).padStart(12, "0")}`,
  sessionId: "s1",
  cwd: "/home/ann/shop",
  timestamp: new Date(1.8e12 + count * 1000).toISOString(),
  ...fields,
});
const user = (content, fields = {}) => record("user", { message: { role: "user", content }, ...fields });
const model = (block, message = {}, fields = {}) =>
  record("assistant", { message: { id: `m${count}`, role: "assistant", content: [block], ...message }, ...fields });
const text = (text) => ({ type: "text", text });
const reply = (words) => model(text(words), { stop_reason: "end_turn" });
const use = (id, name = "Bash", message = {}) =>
  model({ type: "tool_use", id, name, input: { command: "ls" } }, message);
const result = (id, content = "ok", is_error = false, fields = {}) =>
  user([{ type: "tool_result", tool_use_id: id, content, is_error }], fields);
const system = (subtype, fields = {}) => record("system", { subtype, ...fields });
const attachment = (attachment) => record("attachment", { attachment });
const asSubagent = (agentId, records) => records.map((each) => ({ ...each, isSidechain: true, agentId }));

describe("runs", () => {
  it("opens one for each prompt, under the project in which the session began", async () => {
    const prompts = [
      user("Add a cart"),
      user([text("<ide_opened_file>a</ide_opened_file>"), text("Test it")], { cwd: "/tmp" }),
    ];
    const { of } = await read([prompts[0], reply("Added."), prompts[1], reply("Tested.")]);
    expect(of("run_start")).toMatchObject([
      { agent: "claude-code/shop", session: "s1", input: "Add a cart", run: prompts[0].uuid.slice(-12) },
      { agent: "claude-code/shop", session: "s1", input: "Test it", run: prompts[1].uuid.slice(-12) },
    ]);
    expect(of("run_end").map(({ reply }) => reply)).toEqual(["Added.", "Tested."]);
  });

  it("gives each the version of the client that it began under", async () => {
    const { of } = await read(["2.1.1", "2.1.2"].flatMap((version) => [user("Go", { version }), reply("Done.")]));
    expect(of("run_start")).toMatchObject([{ version: "2.1.1" }, { version: "2.1.2" }]);
  });

  it.each([
    ["Caveat", { isMeta: true }],
    ["Summary so far", { isCompactSummary: true }],
    ["<local-command-stdout>Bye</local-command-stdout>", {}],
    ["<bash-input>ls</bash-input>", {}],
    ["<task-notification>done</task-notification>", {}],
    ["<system-reminder>Be brief</system-reminder>", {}],
    ["<command-message>loading</command-message><command-name>pdf</command-name>", {}],
  ])("carries on through %s", async (content, fields) => {
    const { of } = await read([user("Go"), use("a"), result("a"), user(content, fields), reply("Done.")]);
    expect(of("run_end")).toMatchObject([{ status: "ok", reply: "Done." }]);
  });

  it("opens one for a slash command only if the model answers it", async () => {
    const command = (name) => user(`<command-name>${name}</command-name>\n<command-args>now</command-args>`);
    const local = [command("/cost"), user("<local-command-stdout>$1</local-command-stdout>")];
    const { of } = await read([
      ...local,
      command("/ship"),
      user("Ship it", { isMeta: true }),
      reply("Shipped."),
      command("/exit"),
    ]);
    expect(of("run_start")).toMatchObject([{ input: "/ship now" }]);
  });

  it("opens one without input when a background task wakes the model", async () => {
    const { of } = await read([
      user("Go"),
      reply("Started."),
      user("<task-notification>x</task-notification>"),
      reply("Built."),
    ]);
    expect(of("run_start").map(({ input, trigger }) => [input, trigger])).toEqual([
      ["Go", undefined],
      [undefined, "task-notification"],
    ]);
  });

  it("reads what a person types in mid-run, and no other queued text", async () => {
    const queued = (prompt, commandMode) => attachment({ type: "queued_command", prompt, commandMode });
    const { of } = await read([
      user("Go"),
      use("a"),
      queued("Use pnpm", "prompt"),
      queued("Built", "task-notification"),
    ]);
    expect(of("user_message")).toMatchObject([{ text: "Use pnpm" }]);
  });

  it("gives a compaction to the run that works from the summary", async () => {
    const boundary = () => system("compact_boundary");
    const { of } = await read([user("One"), boundary(), reply("Done."), boundary(), user("Two")]);
    expect(of("compaction").map(({ run }) => run)).toEqual(of("run_start").map(({ run }) => run));
  });
});

describe("endings", () => {
  const nudge = () => user("[Your previous response had no visible output. Continue.]", { isMeta: true });
  const synthetic = (words, isApiErrorMessage) => model(text(words), { model: "<synthetic>" }, { isApiErrorMessage });

  it.each([
    ["a result that awaits the model", [], []],
    ["a text that announces calls", [model(text("Next"), { stop_reason: "tool_use" })], []],
    ["thinking alone", [model({ type: "thinking", thinking: "Hmm" })], []],
    ["a text without a stop reason", [model(text("Done."), { stop_reason: null })], [["ok", "Done."]]],
    [
      "an interrupt",
      [user("[Request interrupted by user]"), synthetic("No response requested.", false)],
      [["cancelled"]],
    ],
    ["a new prompt", [user("Never mind")], [["cancelled"]]],
    ["an API failure", [synthetic("API Error: 529", true), system("turn_duration")], [["error", "API Error: 529"]]],
    [
      "a hook's stop",
      [attachment({ type: "hook_stopped_continuation", message: "Looping" })],
      [["stopped", "Looping"]],
    ],
    ["a retried empty reply, still running", [nudge()], []],
    ["a retried empty reply, then the turn's end", [nudge(), system("stop_hook_summary")], [["ok", ""]]],
    ["a retried empty reply, then a prompt", [nudge(), user("Hello?")], [["ok", ""]]],
    ["a retried empty reply, then an answer", [nudge(), reply("Done."), system("turn_duration")], [["ok", "Done."]]],
    ["the turn's end with no sign of a reply", [system("turn_duration")], [["ok"]]],
    [
      "a Stop hook that asks for more",
      [reply("Done."), system("stop_hook_summary"), reply("More.")],
      [["ok", "More."]],
    ],
  ])("after %s", async (_name, rest, endings) => {
    const { of } = await read([user("Go"), use("a"), result("a"), ...rest]);
    const found = of("run_end").map(({ status, reply, error }) =>
      [status, reply ?? error].filter((x) => x !== undefined),
    );
    expect(found).toEqual(endings);
  });

  it("dates an abandoned run by its last activity", async () => {
    const records = [user("Go"), use("a"), result("a"), user("Next day", { timestamp: "2030-01-01T00:00:00Z" })];
    expect((await read(records)).of("run_end")[0].time).toBe(Date.parse(records[2].timestamp));
  });

  it("reports a retried API error without ending the run", async () => {
    const { of } = await read([user("Go"), system("api_error", { error: { status: 529 } }), reply("Done.")]);
    expect([of("error")[0].message, of("run_end")[0].status]).toEqual(["API error 529", "ok"]);
  });
});

describe("responses and calls", () => {
  it("joins the records of one response, also around a result, and counts its tokens once", async () => {
    const part = (output_tokens) => ({
      id: "m",
      usage: { input_tokens: 3, cache_read_input_tokens: 90, output_tokens },
    });
    const { types, of } = await read([
      user("Go"),
      model(text("Looking."), part(1)),
      use("a", "Bash", part(40)),
      result("a"),
      use("b", "Bash", part(7)),
      result("b"),
      use("c"),
    ]);
    expect(types.slice(0, 6)).toEqual([
      "run_start",
      "model_response",
      "tool_call",
      "tool_result",
      "tool_call",
      "tool_result",
    ]);
    expect(of("model_response")[0]).toMatchObject({
      text: "Looking.",
      inputTokens: 93,
      cacheReadTokens: 90,
      outputTokens: 40,
    });
    expect(of("tool_call").map(({ batch }) => batch)).toEqual(["1", "1", "2"]);
  });

  it("passes over bookkeeping, the results that it repeats, and a time that is none", async () => {
    const blob = { type: "api-request-blob", sessionId: "s1", message: result("a", "copy").message };
    const { format, of } = await read([
      { type: "unheard-of" },
      user("Go", { timestamp: "soon" }),
      use("a"),
      blob,
      result("a"),
    ]);
    expect(format).toBe("claude-code");
    expect(of("tool_result")).toMatchObject([{ output: "ok" }]);
  });

  it("takes a marked denial for blocked, whatever its words", async () => {
    const { of } = await read([
      user("Go"),
      use("a"),
      result("a", "Not today", true, { toolDenialKind: "permission-rule" }),
    ]);
    expect(of("tool_result").map(({ blocked, ok }) => [blocked, ok])).toEqual([[true, undefined]]);
  });

  it("waits for a person at a question", async () => {
    const { events } = await read([user("Go"), use("a", "AskUserQuestion")]);
    expect(events.at(-1)).toMatchObject({ type: "approval_request", action: "AskUserQuestion", call: "a" });
  });
});

describe("forks and subagents", () => {
  const parent = [user("Go"), use("a", "Agent")];
  const child = asSubagent("kid", [user("Search", { cwd: "/tmp/tree" }), use("b", "Agent")]);
  const grandchild = asSubagent("baby", [user("Look"), reply("Seen.")]);
  child.push(...asSubagent("kid", [result("b", "Seen.\nagentId: baby (to resume)"), reply("Found.")]));
  const rest = [
    result("a", "Found.", false, { toolUseResult: { agentId: "kid" } }),
    reply("Done."),
    user("More"),
    reply("No."),
  ];
  const files = { parent: [...parent, ...rest], child, grandchild };

  it.each([
    ["parent", "child", "grandchild"],
    ["grandchild", "child", "parent"],
    ["parent", "grandchild", "child"],
  ])("links runs read in the order %s, %s, %s", async (...order) => {
    const { of } = await read(Object.fromEntries(order.map((name, index) => [`${index}.jsonl`, files[name]])));
    const starts = of("run_start").filter(({ input }) => input !== "More");
    expect(starts).toMatchObject([
      { input: "Go" },
      { input: "Search", parent: starts[0].run, agent: "claude-code/shop", session: "s1" },
      { input: "Look", parent: starts[1].run },
    ]);
  });

  it("gives a subagent that has not reported back to the run that was under way", async () => {
    const { of } = await read({ "a.jsonl": child, "b.jsonl": [...parent, ...rest.slice(2)] });
    expect(of("run_start").find(({ input }) => input === "Search").parent).toBe(of("run_start")[0].run);
  });

  it("reads a subagent's file alone", async () => {
    const { of } = await read(grandchild);
    expect(of("run_start").map(({ parent, trigger }) => [parent, trigger])).toEqual([[undefined, "subagent"]]);
    expect(of("run_end")).toMatchObject([{ reply: "Seen." }]);
  });

  it("opens a new run at a parent's message only if the subagent had finished", async () => {
    const message = () => user("Once more", { isMeta: true, origin: { kind: "coordinator" } });
    const records = [user("Look"), use("a"), result("a"), message(), reply("One."), message(), reply("Two.")];
    const { of } = await read(asSubagent("a1", records));
    expect(of("run_end").map(({ reply }) => reply)).toEqual(["One.", "Two."]);
  });

  it("tells apart subagents that were written into the main file", async () => {
    const main = [user("Go"), use("a", "Task")];
    const [one, two] = [user("One"), user("Two")];
    const answers = [
      { ...reply("1"), parentUuid: one.uuid },
      { ...reply("2"), parentUuid: two.uuid },
    ];
    const { of } = await read([...main, ...asSubagent(undefined, [one, two, ...answers]), result("a"), reply("Done.")]);
    expect(of("run_end").map(({ reply }) => reply)).toEqual(["1", "2", "Done."]);
    expect(of("run_start").map(({ parent }) => parent)).toEqual([undefined, ...Array(2).fill(of("run_start")[0].run)]);
  });

  it("leaves out the client's own errands", async () => {
    expect((await read(asSubagent("model-calls", [user("Summarise")]))).events).toEqual([]);
  });

  it.each([false, true])("counts what a fork copied once (fork first: %s)", async (isForkFirst) => {
    const shared = [user("Go"), use("a"), result("a"), reply("Done.")];
    const both = [
      [...shared, user("Left"), reply("L")],
      [...shared, user("Right"), reply("R")].map((each) => ({ ...each, sessionId: "s2" })),
    ];
    const [first, second] = isForkFirst ? both.reverse() : both;
    const { of } = await read({ "a.jsonl": first, "b.jsonl": second });
    expect(
      of("run_start")
        .map(({ input }) => input)
        .sort(),
    ).toEqual(["Go", "Left", "Right"]);
    expect(of("tool_call")).toHaveLength(1);
  });
});
