// A supervised program: the trigger comes on standard input, events go to TELLTALE_URL, and the reply is printed.
import { readFile } from "node:fs/promises";
import { json } from "node:stream/consumers";

/** Sends an event, and gives the guard's verdict on it. */
async function send(event) {
  const response = await fetch(`${process.env.TELLTALE_URL}/api/v1/events`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.TELLTALE_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify(event),
  });
  const { verdicts } = await response.json();
  return verdicts[0] ?? { action: "allow" };
}

const { payload } = await json(process.stdin);
const file = payload?.file ?? "word-count.agent";

const verdict = await send({ type: "tool_call", tool: "read_file", args: { file } });
if (verdict.action !== "allow") throw new Error(verdict.message);
const words = (await readFile(file, "utf8")).match(/\S+/g)?.length ?? 0;
await send({ type: "tool_result", output: { words } });

console.log(`${file} has ${words} words.`);
