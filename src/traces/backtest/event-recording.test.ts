import { expect, test } from "vitest";
import { EventRecording } from "./event-recording.js";

function listener() {
  const heard = [];
  const open = ({ path }) => {
    heard.push([path, "open"]);
    return { event: (event, place) => heard.push([path, event, place]), close: () => heard.push([path, "close"]) };
  };
  return { heard, open };
}

function feed(consumer) {
  const files = [
    ["x/a", "a"],
    ["b", "b"],
    ["y/a", "a"],
    ["spans", "spans"],
  ].map(([path, name]) => consumer.open({ path, name }, { spansFiles: name === "spans" }));
  for (let line = 0; line < 40; line++) {
    const output = "é\ud800\n".repeat(line % 3 === 0 ? 50_000 : 1);
    files[line < 20 ? 0 : line % 4].event({ type: "tool_result", output }, { line });
  }
  for (const file of files) file.close();
  return consumer;
}

test("plays back interleaved files exactly, as often as asked", () => {
  const recording = feed(new EventRecording());
  for (const again of [listener(), listener()]) {
    recording.replay(again);
    expect(again.heard).toEqual(feed(listener()).heard);
  }
});

test("replaying some sources includes files of the same name, and formats that span files", () => {
  const part = listener();
  feed(new EventRecording()).replay(part, new Set(["y/a"]));
  expect(part.heard).toEqual(feed(listener()).heard.filter(([path]) => path !== "b"));
});
