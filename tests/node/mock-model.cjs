// A scripted model on loopback, in the wire formats of Codex, Claude Code, Gemini CLI and opencode.
// Usage: mock-model.cjs <script.json> <log>. It prints its port, and ends with its standard input.
//
// The script is a list of sessions. The first whose `when` is in the request makes its calls in turn,
// then says "Done."; without one the reply is HTTP 400. In a call, `<label>` stands for the word that
// follows `label: ` in the prompt, so the model knows no more than the prompt has told it.
const fs = require("node:fs");
const http = require("node:http");

/** @typedef {{shell?: string, read?: string, write?: string, content?: string}} Call */
/** @typedef {{name: string, input: object}} Tool */
/** @typedef {{result: RegExp, tool: (call: Call) => Tool, events: (tool: Tool | undefined, id: string) => object[]}} Format */

const [INPUT, OUTPUT] = [100, 10];

/** @type {(shell: string, read: string, write: string, key: string) => (call: Call) => Tool} */
const tools = (shell, read, write, key) => (call) => {
  if (call.shell) return { name: shell, input: { command: call.shell, description: "Run" } };
  if (call.read) return { name: read, input: { [key]: call.read } };
  return { name: write, input: { [key]: call.write, content: call.content } };
};

/** @type {Record<string, Format>} By a part of the request's path. */
const FORMATS = {
  "/responses": {
    result: /"function_call_output"/g,
    tool: ({ shell, read, write, content }) => {
      const patch = `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${write}\n+${content}\n*** End Patch\nEND`;
      return { name: "exec_command", input: { cmd: shell ?? (read ? `cat ${read}` : patch) } };
    },
    events: (tool, id) => [
      {
        type: "response.output_item.done",
        item: tool
          ? { type: "function_call", call_id: id, name: tool.name, arguments: JSON.stringify(tool.input) }
          : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] },
      },
      {
        type: "response.completed",
        response: { id, usage: { input_tokens: INPUT, output_tokens: OUTPUT, total_tokens: INPUT + OUTPUT } },
      },
    ],
  },
  "/messages": {
    result: /"type":"tool_result"/g,
    tool: tools("Bash", "Read", "Write", "file_path"),
    events: (tool, id) => [
      {
        type: "message_start",
        message: { id, type: "message", role: "assistant", model: "mock", content: [], usage: { input_tokens: INPUT, output_tokens: 0 } },
      },
      {
        type: "content_block_start",
        index: 0,
        content_block: tool ? { type: "tool_use", id, name: tool.name, input: {} } : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: tool ? { type: "input_json_delta", partial_json: JSON.stringify(tool.input) } : { type: "text_delta", text: "Done." },
      },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage: { output_tokens: OUTPUT } },
      { type: "message_stop" },
    ],
  },
  ":streamGenerateContent": {
    result: /"functionResponse":/g,
    tool: tools("run_shell_command", "read_file", "write_file", "file_path"),
    events: (tool) => [
      {
        candidates: [
          {
            content: { role: "model", parts: [tool ? { functionCall: { name: tool.name, args: tool.input } } : { text: "Done." }] },
            finishReason: "STOP",
          },
        ],
        usageMetadata: { promptTokenCount: INPUT, candidatesTokenCount: OUTPUT, totalTokenCount: INPUT + OUTPUT },
      },
    ],
  },
  "/chat/completions": {
    result: /"role":"tool"/g,
    tool: tools("bash", "read", "write", "filePath"),
    events: (tool, id) => {
      const call = tool && { index: 0, id, type: "function", function: { name: tool.name, arguments: JSON.stringify(tool.input) } };
      const delta = { role: "assistant", ...(call ? { tool_calls: [call] } : { content: "Done." }) };
      const usage = { prompt_tokens: INPUT, completion_tokens: OUTPUT, total_tokens: INPUT + OUTPUT };
      return [{ id, choices: [{ index: 0, delta, finish_reason: tool ? "tool_calls" : "stop" }], usage }];
    },
  },
};

/** @type {(path: string, request: string) => string | undefined} */
function reply(path, request) {
  const format = Object.entries(FORMATS).find(([part]) => path.includes(part))?.[1];
  /** @type {{when: string, calls: Call[]}[]} */
  const script = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
  const session = script.find(({ when }) => request.includes(when));
  if (!format || !session) return undefined;
  const turn = request.match(format.result)?.length ?? 0;
  /** @type {(whole: string, label: string) => string} */
  const fromPrompt = (whole, label) => request.match(`${label}: (/[^\\s\\\\"]+)`)?.[1] ?? whole;
  const call = session.calls[turn] && JSON.parse(JSON.stringify(session.calls[turn]).replace(/<([a-z_ ]+)>/g, fromPrompt));
  const events = format.events(call && format.tool(call), `call_${turn}`);
  return events.map((event) => `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join("");
}

const server = http.createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  fs.appendFileSync(process.argv[3], `${body}\n`);
  const events = reply(request.url ?? "", body);
  response.writeHead(events ? 200 : 400, { "content-type": events ? "text/event-stream" : "application/json" });
  response.end(events ?? JSON.stringify({ type: "error", error: { type: "invalid_request_error", code: 400, message: "Not in the script" } }));
});
server.listen(0, "127.0.0.1", () => console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port));
process.stdin.resume().on("end", () => process.exit());
