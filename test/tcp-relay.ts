// A loopback relay for any protocol. It can stall, as a frozen process or a cut cable does, with no error on either side.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** Call it inside a test. `port` is that of a server which the test started. */
export async function startTcpRelay(port: number) {
  /** How many more bytes pass in each direction. */
  const allowed = { requests: Infinity, answers: Infinity };
  const sockets = new Set<Socket>();
  let isResetting = false;
  const flushes = new Set<() => void>();

  function join(from: Socket, to: Socket, direction: keyof typeof allowed) {
    let held = Buffer.alloc(0);
    const flush = () => {
      const passed = held.subarray(0, Math.min(held.length, allowed[direction]));
      held = held.subarray(passed.length);
      allowed[direction] -= passed.length;
      if (passed.length > 0) to.write(passed);
      if (from.destroyed && allowed[direction] > 0) to.end();
    };
    sockets.add(from.setNoDelay());
    flushes.add(flush);
    from.on("error", () => {}).on("close", flush);
    from.on("data", (chunk) => {
      held = Buffer.concat([held, chunk]);
      flush();
    });
  }

  const server = createServer((client) => {
    if (isResetting) return void client.resetAndDestroy();
    const target = connect(port, "127.0.0.1");
    join(client, target, "requests");
    join(target, client, "answers");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const drop = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    drop();
  });
  return {
    port: (server.address() as AddressInfo).port,
    /** Passes only so many more bytes. What comes after them is held until `flow`. */
    stall: (bytes: Partial<typeof allowed> = { requests: 0, answers: 0 }) => void Object.assign(allowed, bytes),
    /** Resets the connections that are open, and each new one until `flow`. */
    reset() {
      isResetting = true;
      for (const socket of sockets) if (!socket.destroyed) socket.resetAndDestroy();
    },
    flow() {
      isResetting = false;
      allowed.requests = allowed.answers = Infinity;
      for (const flush of flushes) flush();
    },
    /** Breaks the connections that are open. */
    drop,
  };
}
