import { describe, expect, test } from "vitest";
import { argumentsOf, callFacts, shellLine } from "./call-facts.js";

function factsOf(tool: string, args: unknown, fields: object = {}, settings: object = {}) {
  const event = { type: "tool_call", tool, args, ...fields } as const;
  return callFacts(event, argumentsOf(event), shellLine(event.tool, argumentsOf(event)), settings);
}
const ofCommand = (command: unknown) => factsOf("bash", { command });

describe("a shell command", () => {
  test.each([
    ["cd src && ls -la | head -20", "read"],
    ["grep -rn 'a > b; rm x' src 2>/dev/null", "read"],
    ["sed -n '10,20p' a.py 2>&1", "read"],
    ["git diff HEAD~1", "read"],
    ["find . -name '*.py' -exec grep -l x {} \\;", "read"],
    ["pytest > out.log", "read"],
    ["echo hi > notes.txt", "write"],
    ["sed -i 's/a/b/' a.py", "write"],
    ["cat <<'EOF' > a.py\nprint(1)\nEOF\npython a.py", "write"],
    ["sudo -E rm -rf build", "write"],
    ["find . -name '*.o' -delete", "write"],
    ["python -m pip install requests", "write"],
    ["bash -lc 'git checkout main'", "write"],
    [["bash", "-lc", "echo 'x' >> a.txt"], "write"],
    ["gh pr comment 4 --body done", "send"],
    ["python a.py", undefined],
    ["python - <<EOF\nrm = 1 > 0\nEOF", undefined],
  ])("%j is of kind %s", (command, kind) => expect(ofCommand(command).kind).toBe(kind));

  test.each([
    ["CI=1 npx vitest run", "test"],
    ["uv run pytest -x", "test"],
    ["python3 -m unittest discover", "test"],
    ["python manage.py test shop", "test"],
    ["npm run test:unit", "test"],
    ["node --test", "test"],
    ["go test ./...", "test"],
    ["./mvnw -q clean verify", "test"],
    ["npm run lint && npm test", "test"],
    ["ruff check .", "lint"],
    ["cargo check", "typecheck"],
    ["pip install pytest", undefined],
    ["test -f a.py", undefined],
    ["echo 'run pytest'", undefined],
    ["cat > run.sh <<EOF\npytest\nEOF", undefined],
  ])("%j is the check %s", (command, kind) => expect(ofCommand(command).checks?.at(-1).kind).toBe(kind));

  test.each([
    ["sed -i s/a/b/ src/a.ts", true],
    ["apply_patch <<EOF\nx\nEOF", true],
    ["echo x >> README.md", false],
    ["cat > /tmp/try.py", false],
    ["rm scratch.py", false],
  ])("%j edits code: %s", (command, editsCode) => expect(ofCommand(command).editsCode).toBe(editsCode));

  test("states how long it sleeps", () => expect(ofCommand("sleep 1m; ci status; sleep 2.5").sleepSeconds).toBe(62.5));
});

describe("the kind of a tool", () => {
  test("comes from the config, else the source, else MCP annotations, else the name", () => {
    const readOnly = { annotations: { readOnlyHint: true } };
    expect(factsOf("send_mail", {}).kind).toBe("send");
    expect(factsOf("send_mail", {}, readOnly).kind).toBe("read");
    expect(factsOf("send_mail", {}, { ...readOnly, toolKind: "poll" }).kind).toBe("poll");
    expect(factsOf("send_mail", {}, { ...readOnly, toolKind: "poll" }, { kind: "think" }).kind).toBe("think");
  });

  test("follows the operation that an argument names", () => {
    expect(factsOf("file_editor", { command: "view", path: "a.py" })).toMatchObject({ kind: "read", editsCode: false });
    expect(factsOf("file_editor", { command: "create", path: "a.py" })).toMatchObject({ editsCode: true });
    expect(factsOf("database", { query: "SELECT 1" }).kind).toBe("read");
    expect(factsOf("database", { query: "DROP TABLE a" }).kind).toBeUndefined();
  });
});

describe("the same call", () => {
  test.each([
    [{ a: 1, b: { c: 2, d: 3 } }, '{"b": {"d": 3, "c": 2.0}, "a": 1}'],
    [{}, ""],
  ])("%j is %j", (one, other) => expect(factsOf("t", one).key).toBe(factsOf("t", other).key));

  test("tells apart values that are easy to confuse", () => {
    const values = [1, "1", true, "true", null, [], {}, [[]], ["a", "b"], ["ab"], ["b", "a"], { a: "b" }, { b: "a" }];
    const swapped = [
      { a: 1, b: 2 },
      { a: 2, b: 1 },
    ];
    const keys = [...values, ...swapped].map((value) => factsOf("t", { value }).key);
    expect(new Set([...keys, factsOf("u", { value: 1 }).key]).size).toBe(keys.length + 1);
  });

  test("has no collision among 200,000 near twins", () => {
    const keys = Array.from(
      { length: 200_000 },
      (_, n) => factsOf("t", { page: n % 500, id: `k${Math.floor(n / 500)}` }).key,
    );
    expect(new Set(keys).size).toBe(keys.length);
  });

  test("is unknown without arguments", () => expect(factsOf("t", undefined).key).toBeUndefined());
});

describe("other shapes of a call", () => {
  test.each([
    ["sleep", { secs: 60 }, 60],
    ["sleep", 45, 45],
    ["wait", { duration_seconds: 60 }, 60],
    ["pause", { delayMs: 1500 }, 1.5],
    ["wait", { minutes: 2 }, 120],
    ["wait_for_job", { timeout_seconds: 600 }, 0],
    ["pause_campaign", { seconds: 60 }, 0],
    ["bash", { script: "sleep 60" }, 60],
    ["powershell", { command: "Start-Sleep -Seconds 60" }, 60],
    ["powershell", { command: "Start-Sleep -Milliseconds 500" }, 0.5],
    ["bash", { command: 'python3 -c "import time; time.sleep(60)"' }, 60],
  ])("%s %j sleeps for %d s", (tool, args, seconds) => expect(factsOf(tool, args).sleepSeconds).toBe(seconds));

  test.each([
    ["grep", { pattern: "a" }, true],
    ["exec", { argv: ["grep", "a", "b"] }, true],
    ["bash", { command: "git -C repo --no-pager grep a" }, true],
    ["bash", { command: "git -C grep push" }, false],
  ])("%s %j answers by its exit code: %s", (tool, args, is) => expect(factsOf(tool, args).answersByExit).toBe(is));

  test.each([
    ["run", { cmd: "pytest" }, "test"],
    ["terminal", { input: "pytest" }, "test"],
    ["translate", { input: "pytest" }, undefined],
  ])("%s %j is the check %s", (tool, args, kind) => expect(factsOf(tool, args).checks?.at(-1).kind).toBe(kind));

  test("a note counts only where there is no command beside it", () => {
    const keyOf = (tool, args, note) => factsOf(tool, { ...args, note }).key;
    expect(keyOf("run", { cmd: "pwd" }, "a")).toBe(keyOf("run", { cmd: "pwd" }, "b"));
    expect(keyOf("annotate", {}, "a")).not.toBe(keyOf("annotate", {}, "b"));
  });

  test("a tool that takes only a thought thinks", () => expect(factsOf("plan", { thought: "a" }).kind).toBe("think"));
});

test.each(["'a'", "a "])("a command is still read after %j over and over", (part) => {
  expect(ofCommand(`echo ${part.repeat(300_000)} && npm test`).checks?.at(-1).kind).toBe("test");
});
