import { once } from "node:events";
import { constants } from "node:os";
import spawn from "cross-spawn";
import { type LineEditor, LineRelay } from "./line-relay.js";
import { McpWatch, type WatchOptions } from "./mcp-watch.js";

interface ProxyOptions extends Omit<WatchOptions, "answer"> {
  program: string;
  args: readonly string[];
  maxLineBytes: number;
  onFault(error: unknown): void;
}

const PASSED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** How long the server's last output may take once it has exited. A child of its own can hold the pipe open for ever. */
const DRAIN_MS = 1000;

/** Stands between this process's standard streams and an MCP server until that exits. Gives its exit code. */
export async function runProxy({ program, args, maxLineBytes, onFault, ...options }: ProxyOptions): Promise<number> {
  // The server is someone else's program, and has no use for our token.
  const { TELLTALE_TOKEN, ...env } = process.env;
  const server = spawn(program, [...args], { env, stdio: ["pipe", "pipe", "inherit"] });
  await once(server, "spawn");

  const reportingErrors =
    (edit: LineEditor): LineEditor =>
    (line) => {
      try {
        return edit(line);
      } catch (error) {
        onFault(error);
        watch.noteGap();
        return undefined;
      }
    };
  const watch: McpWatch = new McpWatch({ ...options, answer: (line) => toClient.insert(line) });
  const toClient = new LineRelay(
    reportingErrors((line) => watch.fromServer(line)),
    maxLineBytes,
    () => watch.noteUnseenAnswer(),
    () => watch.releaseRefusals(),
  );
  const toServer = new LineRelay(
    reportingErrors((line) => watch.fromClient(line)),
    maxLineBytes,
    () => watch.noteGap(),
  );
  // Write errors are ignored, since the server's exit code tells why it stopped reading.
  if (server.stdin) process.stdin.pipe(toServer).pipe(server.stdin.on("error", () => {}));
  server.stdout?.pipe(toClient).pipe(process.stdout, { end: false });
  const drained = once(toClient, "end");

  let wasAskedToEnd = false;
  const pass = (signal: NodeJS.Signals): void => {
    wasAskedToEnd = true;
    server.kill(signal);
  };
  for (const signal of PASSED_SIGNALS) process.on(signal, pass);
  const [code, signal] = (await once(server, "exit")) as [number | null, NodeJS.Signals | null];
  for (const each of PASSED_SIGNALS) process.off(each, pass);
  const giveUp = setInterval(() => {
    if (process.stdout.writableNeedDrain) return;
    server.stdout?.unpipe(toClient).destroy();
    toClient.end();
  }, DRAIN_MS);
  await drained;
  clearInterval(giveUp);

  process.stdin.destroy();
  watch.end(code === 0 || wasAskedToEnd ? undefined : `the MCP server ended with ${signal ?? `exit code ${code}`}`);
  await watch.monitor?.close();
  return code ?? 128 + (signal ? constants.signals[signal] : 0);
}
