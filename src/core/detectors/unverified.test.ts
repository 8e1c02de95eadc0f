import { call, detectorTable, end, shell, start } from "../../../test/scenario.js";

const edit = (path = "src/a.py") => call("edit_file", { path, text: "x" });
const green = shell("pytest", "3 passed in 0.10s");
const main = start({ run: "main" });
const child = start({ run: "child", parent: "main" });

detectorTable("unverified", {
  fires: [
    {
      name: "when no check follows an edit",
      script: [start(), edit(), end()],
      findings: [
        { severity: "low", step: 4, steps: [2], evidence: { lastChange: 'edit_file {"path":"src/a.py","text":"x"}' } },
      ],
    },
    {
      name: "when the check came before the last edit",
      script: [edit(), green, edit("src/b.py"), end()],
      findings: [{ steps: [5] }],
    },
    { name: "on an edit in the shell", script: [shell("sed -i s/a/b/ src/a.py"), end()] },
    {
      name: "when the runner was not found",
      script: [edit(), shell("pytest", "pytest: command not found", 127), end()],
    },
    {
      name: "when the check never returned",
      script: [edit(), { type: "tool_call", tool: "run_tests", args: {} }, end()],
    },
    ...[
      "python apply_fix.py",
      `python -c "open('src/a.py', 'w').write(text)"`,
      "python repro.py && sed -i s/a/b/ src/a.py",
      "python --version",
      "git push",
      "gofmt -w .",
    ].map((line) => ({ name: `after ${line}, which tries nothing out`, script: [edit(), shell(line), end()] })),
    { name: "when the script never started", script: [edit(), shell("python repro.py", "", 127), end()] },
    { name: "when the check was blocked", script: [edit(), call("run_tests", {}, "", { blocked: true }), end()] },
    {
      name: "once, on the parent, for a subagent's edit",
      script: [main, child, edit(), end(), end()],
      findings: [{ run: "main" }],
    },
  ],
  quiet: [
    { name: "after a green test run", script: [edit(), green, end()] },
    { name: "after a red test run", script: [edit(), shell("pytest", "1 failed in 0.10s", 1), end()] },
    { name: "after a check event", script: [edit(), { type: "check", kind: "lint", exitCode: 0 }, end()] },
    {
      name: "when one command edits and tests",
      script: [shell("sed -i s/a/b/ a.py && pytest", "3 passed in 0.10s"), end()],
    },
    ...[
      "python repro.py",
      "cd app && python3 -c 'import a; print(a.total())'",
      "cat > probe.py <<'EOF'\nimport a\nEOF\npython probe.py",
      "node scripts/smoke.mjs",
      "python -m shop.cli",
      "go run ./cmd/app",
      "./app --dry-run",
    ].map((line) => ({ name: `after the trial ${JSON.stringify(line)}`, script: [edit(), shell(line), end()] })),
    { name: "after a notebook cell ran", script: [edit(), call("execute_ipython_cell", { code: "a.f()" }), end()] },
    {
      name: "when a patch changed only prose",
      script: [call("apply_patch", "*** Begin Patch\n*** Update File: README.md\n-a\n+b\n*** End Patch"), end()],
    },
    { name: "when only prose changed since", script: [edit(), green, edit("README.md"), end()] },
    { name: "when the edit failed", script: [call("edit_file", { path: "a.py" }, "Error: no match"), end()] },
    {
      name: "when an editor only viewed",
      script: [call("str_replace_editor", { command: "view", path: "a.py" }), end()],
    },
    { name: "when a record changed, and no code", script: [call("edit_order", { id: 1 }), end()] },
    { name: "when the run failed", script: [edit(), end({ status: "error" })] },
    { name: "while the run is open", script: [edit()] },
    { name: "when a subagent ran the check", script: [main, edit(), child, green, end(), end()] },
  ],
});
