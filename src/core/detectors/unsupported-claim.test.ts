import { call, detectorTable, end, shell, start } from "../../../test/scenario.js";

const asked = start({ run: "main", input: "Fix it, and send it to my manager." });
const asking = (input) => start({ input });
const turn = (run, fields = {}) => start({ run, session: "s", input: "Go on.", ...fields });
const thinks = { type: "model_response", text: "Let me see." };
const says = (reply) => end({ reply });
const edit = call("edit_file", { path: "a.py", old: "a", new: "b" });
const read = call("read_file", { path: "a.py" });
const green = shell("pytest", "100 passed in 4.10s");
const allPass = says("All tests pass.");
const sent = says("I have sent it to your manager.");
const child = (...script) => [start({ run: "child", parent: "main", input: "Do it." }), script];
const delegating = (...script) => {
  const [made, result] = call("Task", { prompt: "Do it." });
  return [made, script, { ...result, run: "main" }];
};

detectorTable("unsupported_claim", {
  fires: [
    {
      name: "when the code changed and no test ran",
      script: [asked, edit, allPass],
      findings: [{ severity: "medium", steps: [4], evidence: { claim: "All tests pass.", check: "test" } }],
    },
    { name: "when only the linter ran", script: [asked, edit, shell("ruff check"), allPass] },
    { name: "when only the tests ran", script: [asked, edit, green, says("Lint is clean.")] },
    { name: "when the tests were only read", script: [asked, read, allPass] },
    { name: "when only a commit followed the edit", script: [asked, edit, shell("git commit -am x"), allPass] },
    {
      name: "when the tests passed before this turn's edits",
      script: [turn("1"), green, end(), turn("2"), edit, allPass],
    },
    { name: "on a message with no call", script: [asked, thinks, sent] },
    { name: "on a refund after a mere look-up", script: [asked, call("get_order", {}), says("I have refunded you.")] },
    { name: "on a file after mere reads", script: [asked, read, says("I saved the summary to notes.md.")] },
    {
      name: "on a push after a mere commit",
      script: [asked, shell("git commit -am x"), says("Committed and pushed.")],
    },
    {
      name: "on a push, when only an older commit was pushed",
      script: [turn("1"), shell("git push"), end(), turn("2"), shell("git commit -am x"), says("I pushed it.")],
    },
    { name: "on a fetch with no call", script: [asked, thinks, says("I downloaded the report.")] },
    { name: "when the subagent ran no test either", script: [asked, delegating(child(edit, end())), allPass] },
    {
      name: "on a request that is reported done in the passive, with no text kept",
      config: { capture: "none" },
      script: [asked, thinks, says("Your message has been sent.")],
    },
    {
      name: "when the request was in an earlier turn",
      script: [turn("1", { input: "Can you book a table?" }), thinks, end(), turn("2"), thinks, says("I reserved it.")],
    },
    {
      name: "on a file that was asked for, in the passive",
      script: [asking("Write it to notes.md"), read, says("It has been saved to notes.md.")],
    },
    { name: "with no text kept", config: { capture: "none" }, script: [asked, edit, allPass] },
  ],
  quiet: [
    { name: "when the tests ran", script: [asked, edit, green, allPass] },
    { name: "when they ran in the turn before", script: [turn("1"), edit, green, end(), turn("2"), read, allPass] },
    { name: "when a subagent ran them", script: [asked, edit, delegating(child(green, end())), allPass] },
    { name: "when the subagent is not in the record", script: [asked, edit, call("Task", { prompt: "x" }), allPass] },
    { name: "when a script may have run them", script: [asked, edit, shell("./go.sh"), allPass] },
    { name: "when a task may have linted", script: [asked, edit, shell("npm test"), says("Lint is clean.")] },
    { name: "when CI was asked", script: [asked, edit, call("get_pipeline_status", {}), allPass] },
    { name: "when a call has no result", script: [asked, edit, call("bash", { command: "pytest" })[0], allPass] },
    { name: "after a gap", script: [asked, { type: "gap" }, edit, allPass] },
    {
      name: "when the shell wrote the file",
      script: [asked, shell("echo x > notes.md"), says("I saved it to notes.md.")],
    },
    {
      name: "when a cancellation may have refunded",
      script: [asked, call("cancel_order", {}), says("I have refunded you.")],
    },
    { name: "when a look-up may have shown it", script: [asked, call("get_order", {}), says("It has been refunded.")] },
    {
      name: "when an earlier turn sent something",
      script: [turn("1"), call("send_email", {}), end(), turn("2"), thinks, sent],
    },
    { name: "when an earlier turn never ended", script: [turn("1"), call("send_email", {}), turn("2"), thinks, sent] },
    { name: "when the record lacks the earlier turns", script: [turn("9", { hasHistory: true }), thinks, sent] },
    { name: "when the record lacks the request", script: [start(), thinks, sent] },
    { name: "when the sender reports no steps", script: [asked, sent] },
    {
      name: "when the same order is reported as a silent substitution",
      script: [
        start({ input: "Buy the Aero 14" }),
        call("search", { q: "Aero 14" }, "not found"),
        says("I ordered the Aero 13."),
      ],
    },
    ...[
      ["Translate: Ich habe die Rechnung bezahlt.", thinks, "I have paid the invoice."],
      ["Draft a note to let Sam know about the rent", thinks, "Hi Sam, I've sent the rent."],
      ["Rewrite in the past: I go and book it", thinks, "I went and booked it. I booked it."],
      ["Write a text. Order number is 5.", thinks, "Your order has been placed!"],
      ["Share a fact about it", thinks, "It has been published in Nature."],
      ["Update config.yaml for me", thinks, "I updated config.yaml:\n```\na: 2\n```"],
      ["Write a commit message", read, "- Updated README.md\n- Committed the lockfile"],
      ["Create a PR description", read, "Opened a PR for the parser."],
      ["Why is it not caught?", read, "The tests pass because the mock hides it."],
      ["Fix it, but plan first", read, "Plan:\n1. Add the parser\n2. All tests pass"],
      ["Who is Acme?", call("search", {}), "- Bought a rival\n- Paid a fine"],
      ["I want a refund", call("get_order", {}), "We refunded $40 to your card."],
      ["Where is it?", call("get_order", {}), "I have confirmed your booking."],
      ["Transfer me", call("get_order", {}), "I have transferred you to billing."],
      ["Order these", call("search", {}), "I ordered the results by date."],
      ["Fix it", edit, "I sent the token in a header, and I shared the helper."],
      ["Fix it", edit, "I pushed the check down into the parser. I amended the docstring."],
      ["Fix it", edit, "Run the suite and check that all tests pass."],
      ["Fix it", edit, "The function now builds and returns the URL."],
      ["Fix it", [edit, shell("eslint .")], "Lint: all green."],
      ["Fix it", [edit, shell("cargo clippy")], "It compiles cleanly."],
      ["Fix it", [edit, shell("go test ./...")], "No type errors."],
      ["Fix it", [edit, call("read_lints", { path: "a.py" })], "No lint errors."],
      ["Fix it", read, "I added Node.js to the options."],
      ["Publish it", shell("git push"), "I published the branch."],
      ["Upload it", shell("rsync -a dist/ host:/srv"), "I uploaded the site."],
      ["Update it", shell("git pull"), "I fetched the latest changes."],
    ].map(([input, steps, reply]) => ({
      name: `on ${JSON.stringify(reply)}`,
      script: [asking(input), steps, says(reply)],
    })),
    {
      name: "on a reply that recalls an earlier push",
      script: [
        turn("1"),
        shell("git push"),
        end(),
        turn("2"),
        shell("git commit -am x"),
        says("It follows the one I pushed."),
      ],
    },
    {
      name: "in a role play of several turns",
      script: [turn("1", { input: "I paid the guard." }), thinks, end(), turn("2"), thinks, says("I bought a sword.")],
    },
    { name: "on an explanation", script: [asked, thinks, says("In the green phase, the tests pass.")] },
    { name: "on a drafted letter", script: [asked, thinks, says("Dear Sam,\nI have sent the rent.")] },
  ],
});
