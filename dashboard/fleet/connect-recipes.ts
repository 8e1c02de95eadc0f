export interface Recipe {
  name: string;
  about: string;
  code: string;
  /** The least token that will do. */
  role: "ingest" | "admin";
  /** Where the package that it needs is installed from. */
  installer?: "npm" | "pip";
}

/** Ways to send this server its first events. None holds a token: each reads `TELLTALE_TOKEN`. */
export function connectRecipes(url: string, needsToken: boolean): Recipe[] {
  const lines = (...all: (string | false)[]): string => all.filter((line) => line !== false).join("\n");
  const event = (fields: object): string => JSON.stringify({ agent: "shop", run: "first", ...fields });
  const call = [
    event({ type: "tool_call", tool: "search", args: { q: "mug" } }),
    event({ type: "tool_result", output: "3 mugs" }),
  ];
  return [
    {
      name: "HTTP",
      about: "Send events from any language. This run repeats a call, so it raises a finding.",
      role: "ingest",
      code: lines(
        `curl ${shellWord(`${url}/api/v1/events`)} \\`,
        needsToken && '  -H "Authorization: Bearer $TELLTALE_TOKEN" \\',
        "  --data-binary @- <<'EOF'",
        event({ type: "run_start", input: "Find the blue mug" }),
        ...call,
        ...call,
        ...call,
        event({ type: "run_end", reply: "There are three." }),
        "EOF",
      ),
    },
    {
      name: "OpenTelemetry",
      about:
        "Point an instrumented agent's exporter here. Turn on content capture, or no call is known to repeat another.",
      role: "ingest",
      code: lines(
        `export OTEL_EXPORTER_OTLP_ENDPOINT=${shellWord(url)}`,
        "export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
        needsToken && 'export OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20$TELLTALE_TOKEN"',
        "export OTEL_SERVICE_NAME=shop",
      ),
    },
    {
      name: "Node.js",
      about: "The library guards the agent in its own process, and forwards what it sees.",
      role: "ingest",
      installer: "npm",
      code: lines(
        'import { HealthMonitor } from "agent-telltale";',
        "",
        "const monitor = new HealthMonitor({",
        '  agent: "shop",',
        `  url: ${JSON.stringify(url)},`,
        needsToken && "  token: process.env.TELLTALE_TOKEN,",
        "});",
        'const run = monitor.startRun({ input: "Find the blue mug" });',
        'run.toolCall("search", { q: "mug" }).result("3 mugs");',
        'run.end({ reply: "There are three." });',
        "await monitor.close();",
      ),
    },
    {
      name: "Python",
      about: "The library guards the agent in its own process, and forwards what it sees.",
      role: "ingest",
      installer: "pip",
      code: lines(
        needsToken && "import os",
        "from agent_telltale import HealthMonitor",
        "",
        "monitor = HealthMonitor(",
        '    agent="shop",',
        `    url=${JSON.stringify(url)},`,
        needsToken && '    token=os.environ["TELLTALE_TOKEN"],',
        ")",
        'with monitor.start_run(input="Find the blue mug") as run:',
        '    run.tool_call("search", {"q": "mug"}).result("3 mugs")',
        '    run.end(reply="There are three.")',
      ),
    },
    {
      name: "Coding agent",
      about: "Add the hooks in the project's folder, then start the client from the same shell.",
      role: "ingest",
      installer: "npm",
      code: lines(
        `export TELLTALE_URL=${shellWord(url)}`,
        "npx --no-install telltale init claude-code  # or codex, gemini-cli, copilot, opencode",
      ),
    },
    {
      name: "Trace files",
      about: "Import what you have already recorded: OpenTelemetry, model APIs' logs or coding agents' sessions.",
      role: "admin",
      installer: "npm",
      code: lines(`export TELLTALE_URL=${shellWord(url)}`, "npx --no-install telltale import ./traces"),
    },
  ];
}

/** A proxy's path prefix or an IPv6 host may hold what a shell would read as its own. */
function shellWord(text: string): string {
  return /^[\w:/.%-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
