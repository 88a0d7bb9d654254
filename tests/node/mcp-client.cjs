// Talks to `gantry mcp serve` with the official client. Each line of standard input is a call, as
// `[name, arguments]`, and each line of standard output its result. The first lists the tools.
const readline = require("node:readline");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

/** @returns {Promise<void>} */
async function main() {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: "gantry", args: ["mcp", "serve"] }));
  console.log(JSON.stringify((await client.listTools()).tools.map((tool) => tool.name)));
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, input] = JSON.parse(line);
    const result = await client.callTool({ name, arguments: input });
    console.log(/** @type {{text: string}[]} */ (result.content)[0].text);
  }
  await client.close();
}

main();
