import { expect, test } from "vitest";
import { findRepetition } from "./text-repetition.js";

test.each([
  "I need to check the file again. ",
  "Wait, let me reconsider.\n",
  "Let me think.\r\n\r\nActually, no.\r\n\r\n",
  "我需要再检查一下这个文件。",
  "Hmm, ",
  "I will call read_file(path) and look.\n",
  "I should read the task again.\n- check input\n- check output\n",
  "It depends on the config. It depends on the config. So I look at it closely. ",
])("%j over and over is a loop, and its rounds are counted", (passage) => {
  expect(findRepetition(passage.repeat(60))).toEqual({ passage: passage.trim(), repeats: 60 });
});

test.each(["Here is my plan.\n", "```js\nrun()\n```\n", "Use ``` to open a block: ", "- Note: "])(
  "a loop is found after %j",
  (opening) => {
    expect(findRepetition(`${opening}${"That should do it, I believe. ".repeat(20)}Done.`)?.repeats).toBe(20);
  },
);

test("the last round may lack its separator", () => {
  expect(findRepetition(Array(10).fill("That should do it, I believe.").join("\n\n"))?.repeats).toBe(10);
});

test.each([
  "| a | yes |\n",
  "- Pending review\n",
  "1. Item\n",
  "✅ Check passed\n",
  "> Connection lost.\n",
  "=",
  "0, ",
  "null, ",
  '"unknown", ',
  "ACGT",
  "&nbsp;",
  "../parent/",
  "Name,unknown,none\n",
  "Alice; unknown; pending\n",
  "<td>Empty cell</td>\n",
  '  "status": "pending",\n',
  '{"role":"user"},',
  "WARNING: deprecated option used\n",
  "npm warn deprecated package\n",
  "  at Object.run (app.js:3:9)\n",
  "console.log('hello there')\n",
  "INSERT INTO t VALUES ('a');\n",
])("%j over and over is a list, code or data", (row) => {
  expect(findRepetition(row.repeat(300))).toBeUndefined();
});

test.each(["```", "~~~"])("prose between %s fences is code", (fence) => {
  expect(findRepetition(`${fence}\n${"Retrying the connection now.\n".repeat(40)}${fence}`)).toBeUndefined();
});

test("emphasis and sentences that count on are no loops", () => {
  expect(findRepetition("Very good. ".repeat(10))).toBeUndefined();
  expect(
    findRepetition(Array.from({ length: 40 }, (_, n) => `Step ${n} finished without trouble.`).join(" ")),
  ).toBeUndefined();
});

test("a long line of plain words is prose without a capital or a stop", () => {
  const line = "so now i should look at the file again and see whether the total in it is right\n";
  expect(findRepetition(line.repeat(30))?.repeats).toBe(30);
});
