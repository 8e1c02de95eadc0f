// A real MCP client keeps reading one file from the real filesystem server, with Telltale's proxy between them.
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const server = [
  process.execPath,
  pathOf("../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"),
  pathOf(".."),
];

const client = new Client({ name: "example", version: "1.0.0" });
await client.connect(
  new StdioClientTransport({
    command: process.execPath,
    args: [pathOf("../dist/telltale.cjs"), "mcp", "--", ...server],
    stderr: "ignore",
  }),
);
for (let turn = 1; turn <= 7; turn++) {
  const { content } = await client.callTool({
    name: "read_text_file",
    arguments: { path: pathOf("../LICENSE"), head: 1 },
  });
  console.log(`${turn}. ${content.map(({ text }) => text.trim()).join("\n   ")}`);
}
await client.close();
