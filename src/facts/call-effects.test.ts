import { expect, test } from "vitest";
import { argumentsOf, callFacts, shellLine } from "./call-facts.js";

function factsOf(tool, args) {
  const event = { type: "tool_call", tool, args } as const;
  return callFacts(event, argumentsOf(event), shellLine(tool, argumentsOf(event)), {});
}
const ofCommand = (command) => factsOf("bash", { command });

test.each([
  ["mise run lint", "lint own"],
  ["mise exec -- go test ./...", "test own"],
  ["somerunner run test:e2e", "test own"],
  ["pnpm run test", "test own"],
  ["pnpm --filter web test", "test own"],
  ["make -C api lint test", "lint shared, test shared"],
  ["CACHE=$(pwd)/.cache go test ./...", "test own"],
  ["(cd api && go test ./...)", "test own"],
  ["npm run lint && npm test", "lint shared, test shared"],
  ["npm run lint; npm test", "lint hidden, test own"],
  ["tsc && git status | head", "typecheck shared"],
  ["pytest || true", "test hidden"],
  ["bash -c 'pytest' | tail", "test hidden"],
  ["pytest > run.log &", "test hidden"],
  ["just ci", "test hidden, lint hidden, typecheck hidden"],
  ["pre-commit run --all-files", "test hidden, lint hidden, typecheck hidden"],
  ["npm ci", undefined],
  ["go run test.go", undefined],
  ["docker run test", undefined],
  ["golangci-lint version", undefined],
  ["./check_status.sh", undefined],
])("%j plans %s", (command, planned) => {
  const { checks } = ofCommand(command);
  expect(checks?.map(({ kind, exit }) => `${kind} ${exit}`).join(", ")).toBe(planned);
});

test.each([
  ["scroll_down", {}, true],
  ["computer", { action: "scroll", scroll_direction: "down" }, true],
  ["computer", { action: "key", text: "shift+Tab" }, true],
  ["browser_press_key", { key: "PageDown" }, true],
  ["keypress", { keys: ["ArrowLeft"] }, true],
  ["browser_click", { element: "Next button" }, true],
  ["debugger_step_over", {}, true],
  ["bash", { command: "xdotool key Tab" }, true],
  ["bash", { command: "adb shell input swipe 5 900 5 100" }, true],
  ["scroll_to_text", { text: "Terms" }, false],
  ["browser_press_key", { key: "Escape" }, false],
  ["browser_click", { element: "Pay" }, false],
  ["search", { q: "scroll down" }, false],
  ["bash", { command: "grep -r scroll src" }, false],
])("%s %j is a move: %s", (tool, args, isMove) => expect(factsOf(tool, args).isMove).toBe(isMove));

test.each([
  ["git checkout -- a.py", true],
  ["git -C api restore .", true],
  ["git stash && pytest; git stash pop", true],
  ["git stash && pytest; git stash pop && pytest", true],
  ["mv a.py.bak a.py", true],
  ["rm tests/test_scratch.py", true],
  ["sed -i s/+/-/ a.py; pytest; sed -i s/-/+/ a.py", true],
  ["git checkout -- a.py && pytest", false],
  ["git checkout -b fix", false],
  ["git restore --staged a.py", false],
  ["git stash list", false],
  ["cp a.py a.py.bak", false],
  ["rm -r build", false],
])("%j reverts: %s", (command, reverts) => expect(ofCommand(command).reverts).toBe(reverts));

test("an edit has the same sum however it is written, and its inverse cancels it", () => {
  const sums = [
    factsOf("Edit", { file_path: "a.py", old_string: "a > b", new_string: "a >= b" }),
    factsOf("MultiEdit", { file_path: "a.py", edits: [{ old_string: "if a > b:", new_string: "if a >= b:" }] }),
    factsOf("apply_patch", "*** Update File: a.py\n@@\n def f():\n-  if a > b:\n+  if a >= b:\n"),
    ofCommand("sed -i 's/a > b/a >= b/' a.py"),
  ].map(({ editSum }) => editSum);
  const inverse = factsOf("edit_file", { path: "a.py", old: ">=", new: ">" }).editSum;
  expect(inverse).not.toBe(0);
  expect(sums).toEqual(Array(4).fill(-inverse));
});
