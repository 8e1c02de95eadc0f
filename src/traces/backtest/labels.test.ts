import { describe, expect, test } from "vitest";
import { parseLabels } from "./labels.js";

const read = (text: string) => {
  const { labels, problems, warnings } = parseLabels(text, "labels");
  const said = (all) => all.map(({ line, message }) => `${line}: ${message}`);
  return {
    labels: labels.map(({ place, file, run, outcome }) => [place.line, file, run, outcome].filter(Boolean).join(" ")),
    problems: said(problems),
    warnings: said(warnings),
  };
};

describe("reads the same labels from", () => {
  test.each([
    ["commas", "file,outcome\na,success\nb,failure\n", 2, 3],
    ["semicolons and spaces", "File ; OUTCOME ;\n a ; Passed ;\nb;FAILED;", 2, 3],
    ["tabs, with an empty first cell", "note\tfile name\tResolved?\n\ta\tTRUE\nslow\tb\tfalse", 2, 3],
    ["title rows and gaps", 'Graded "by hand, March\n\nsep=,\nfile,success\n\na,1\n,\nb,0.0', 6, 8],
    ["a Markdown table", "| file | outcome |\n| --- | --- |\n| a | ✅ |\n| b | ❌ |", 3, 4],
    ["a fenced table with a total", "```csv\nfile,outcome\na,ok\nb,bad\nTotal,2\n```", 3, 4],
    ["a grader's coloured output", "file,outcome\na,\u001b[32mPASS\u001b[0m\nb,FAIL\0", 2, 3],
    ["a note of several lines", 'file,note,outcome\na,"one,\ntwo",ok\nb,,error', 2, 4],
    ["two files joined", "file,outcome\na,good\nresult,path\nbad,b", 2, 4],
    ["an outcome beside a status", "file,status,outcome\na,error,success\nb,ok,failure", 2, 3],
    ["JSONL", '{"file":"a","success":true}\n\n{"Path":"b","outcome":"fail"}', 1, 3],
    ["a JSON array", '[\n{"file":"a","outcome":"success","run":null},\n{"file":"b","passed":0}\n]', 2, 3],
    ["a list under labels", '{"labels":[\n{"file":"a","ok":"yes"},\n{"file":"b","ok":"no"}]}', 2, 3],
  ])("%s", (_name, text, first, second) => {
    expect(read(text)).toEqual({ labels: [`${first} a success`, `${second} b failure`], problems: [], warnings: [] });
  });
});

test("a run may be a number, or left empty", () => {
  expect(read('{"file":"a","run_id":7,"outcome":"ok"}').labels).toEqual(["1 a 7 success"]);
  expect(read("file,run,outcome\na,,ok\na,007,bad").labels).toEqual(["2 a success", "3 a 007 failure"]);
});

describe("reports, and does not guess,", () => {
  test.each([
    ["an unknown outcome", "file,outcome\na,partly", /^2: "partly" is no outcome/],
    ["a doubtful outcome", "file,outcome\na,pass?", /^2: "pass\?" is no outcome/],
    ["a score", "file,outcome\na,0.5", /^2: "0.5" is no outcome/],
    ["a status that may be an exit code", "file,status\na,0", /^2: a status of 0 can mean either/],
    ["a label that may mark the anomaly", "file,label\na,1", /^2: a label of 1 can mean either/],
    ["two outcome columns", "file,result,status\na,ok,bad", /^1: "result" and "status" could each be the outcome/],
    ["a row without a file", "file,outcome\n,ok", /^2: the row has an outcome, but no file/],
    ["a row with a cell too many", "file,outcome\na,ok,bad", /^2: the row has 3 cells, the header 2/],
    ["an open quote", 'file,outcome\n"a,ok\nb,ok', /^2: a quote is not closed/],
    ["a missing header", "a,success", /^1: no header row names/],
    ["an object of another shape", '{"a":"success"}', /^1: a label must be an object with/],
    ["a workbook", "PK\x03\x04...", /save the sheet as CSV/],
    ["an empty file", "\n", /the file is empty/],
    ["a header alone", "file,outcome\n", /it holds no labels/],
  ])("%s", (_name, text, message) => {
    expect(read(text)).toMatchObject({ labels: [], problems: [expect.stringMatching(message)] });
  });
});

test("a bad row costs only itself, and an ungraded one is only a warning", () => {
  expect(read("file,outcome\na,meh\nb,\nc,ok")).toEqual({
    labels: ["4 c success"],
    problems: [expect.stringMatching(/^2: /)],
    warnings: ['3: "b" has no outcome, and is left out'],
  });
  expect(read('{"file":"a",oops}\n{"file":"c","outcome":"ok"}')).toMatchObject({
    labels: ["2 c success"],
    problems: [expect.stringMatching(/^1: not valid JSON/)],
  });
});
