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
  ["yarn workspace web test --coverage", "test own"],
  ["cargo +nightly nextest run", "test own"],
  ["./gradlew :app:testDebugUnitTest", "test own"],
  ["dbt run --select test_orders", undefined],
  ["npm run verify:licences", undefined],
  ["go run test.go", undefined],
  ["docker run test", undefined],
  ["golangci-lint version", undefined],
])("%j plans %s", (command, planned) => {
  const { checks } = ofCommand(command);
  expect(checks?.map(({ kind, exit }) => `${kind} ${exit}`).join(", ")).toBe(planned);
});

test.each([
  ["just ci", "anything"],
  ["pre-commit run --all-files", "anything"],
  ["mvn -q install", "anything"],
  ["gh pr checks 4", "anything"],
  ["npm run build", "types"],
  ["npm ci", undefined],
  ["npm run check:format", undefined],
  ["./check_status.sh", undefined],
])("%j may check %s", (command, possible) => expect(ofCommand(command).mayCheck).toBe(possible));

test.each([
  ["computer", { action: { type: "keypress", keys: ["TAB"] } }, true],
  ["browser_evaluate", { function: "() => window.scrollBy(0, 500)" }, true],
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
  ["git checkout -- a.py", "surely"],
  ["git -C api restore .", "surely"],
  ["git stash && pytest; git stash pop", "surely"],
  ["git stash && pytest; git stash pop && pytest", "surely"],
  ["mv a.py.bak a.py", "surely"],
  ["rm tests/test_scratch.py", "surely"],
  ["sed -i s/+/-/ a.py; pytest; sed -i s/-/+/ a.py", "maybe"],
  ["git checkout -- a.py && pytest", undefined],
  ["git checkout -b fix", undefined],
  ["git restore --staged a.py", undefined],
  ["git stash list", undefined],
  ["cp a.py a.py.bak", undefined],
  ["rm -r build", undefined],
  ["git show HEAD:a.py > a.py", "maybe"],
  ["python3 -c 'open(p, \"w\").write(old)'", "maybe"],
  ["cd /tmp/baseline && pytest", "maybe"],
  ["git checkout -- package-lock.json", undefined],
  ["git clean -n", undefined],
  ["pytest; rm -f test.db", undefined],
  ["ruff check; git checkout fix && pytest", undefined],
])("%j reverts: %s", (command, reverts) => expect(ofCommand(command).reverts).toBe(reverts));

test("an edit has the same sum however it is written, and its inverse cancels it", () => {
  const sums = [
    factsOf("Edit", { file_path: "a.py", old_string: "a > b", new_string: "a >= b" }),
    factsOf("MultiEdit", { file_path: "a.py", edits: [{ old_string: "if a > b:", new_string: "if a >= b:" }] }),
    factsOf("apply_patch", "*** Update File: a.py\n@@\n def f():\n-  if a > b:\n+  if a >= b:\n"),
  ].map(({ editSum }) => editSum);
  const inverse = factsOf("edit_file", { path: "a.py", old: ">=", new: ">" }).editSum;
  expect(inverse).not.toBe(0);
  expect(sums).toEqual(Array(3).fill(-inverse));
});
