import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { folderWith } from "../e2e/telltale.js";
import { LIMIT } from "./form.js";
import { startServerProcess } from "./server-process.js";

test.skipIf(process.platform === "win32")(
  "a program and its children end with a server that is killed",
  LIMIT,
  async () => {
    const listener = createServer().listen(0, "127.0.0.1");
    await once(listener, "listening");
    onTestFinished(() => void listener.close());
    // The program's child holds a connection for as long as it lives, and ends with it.
    const child = `require("node:net").connect(${listener.address().port}, "127.0.0.1").resume()`;
    const command = ["sh", "-c", '"$0" -e "$1" & wait', process.execPath, child];
    const folder = folderWith({ "jobs.agent": { name: "jobs", command } });
    const server = await startServerProcess(folder, join(folder, "telltale.db"), "alone");
    const connecting = once(listener, "connection");
    await server.client.triggerProcess("jobs");
    const [connection] = await connecting;
    onTestFinished(() => void connection.destroy());
    connection.resume();
    expect(connection.destroyed).toBe(false);
    await server.end();
    await expect.poll(() => connection.destroyed, { timeout: 30_000 }).toBe(true);
  },
);
