import { expect, test } from "vitest";
import { readJobStatus } from "./job-status.js";

test.each([
  ["pending", "pending"],
  ["Job 7 is still running.", "pending"],
  ["Building...", "pending"],
  ["The export is not ready yet", "pending"],
  ["id: 7\nStatus: IN_PROGRESS\nowner: ann", "pending"],
  ["<status>running</status>", "pending"],
  ["NAME    READY   STATUS              AGE\nweb-1   0/1     ContainerCreating   4s", "pending"],
  ['{"Stacks":[{"StackStatus":"CREATE_IN_PROGRESS"}]}', "pending"],
  ['[{"name":"lint","state":"SUCCESS"},{"name":"unit","state":"QUEUED"}]', "pending"],
  ['{"name":"operations/7","done":false}', "pending"],
  ['{"content":[{"type":"text","text":"{\\"status\\":\\"queued\\"}"}]}', "pending"],
  ['{"status":"success","data":{"status":"processing"}}', "pending"],
  ['{"status":"completed","data":{"status":"running"}}', "pending"],
  ['"creating"', "pending"],
  ["UPDATE_IN_PROGRESS", "pending"],
  ['{"status":"completed","steps":[{"status":"done"}]}', "finished"],
  ["State: failed", "finished"],
  ['{"status":"success","messages":[]}', undefined],
  ['[{"status":"completed"}]', undefined],
  ['{"title":"Running shoes"}', undefined],
  ["Running shoes, size 42", undefined],
  [`${"The manual goes on. ".repeat(20)}\nWhile the server is running, open a second terminal.`, undefined],
])("%j says %s", (text, status) => expect(readJobStatus(text)).toBe(status));
