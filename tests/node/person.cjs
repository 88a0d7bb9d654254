// The person in front of Claude Code, who gives one prompt and then the same answer to every question.
// Usage: person.cjs <yes|no> <prompt> [arguments of claude]. It prints each question as a line of JSON.
const { spawn } = require("node:child_process");
const readline = require("node:readline");

const [answer, prompt, ...rest] = process.argv.slice(2);
const protocol = "-p --verbose --input-format stream-json --output-format stream-json --permission-prompt-tool stdio";
const claude = spawn("claude", [...protocol.split(" "), ...rest], { stdio: ["pipe", "pipe", "inherit"] });

/** @type {(message: object) => void} */
const send = (message) => void claude.stdin.write(`${JSON.stringify(message)}\n`);

readline.createInterface({ input: claude.stdout }).on("line", (line) => {
  const { type, request, request_id } = JSON.parse(line);
  if (type === "result") claude.stdin.end();
  if (type !== "control_request") return;
  console.log(JSON.stringify({ command: request.input.command, reason: request.decision_reason }));
  const response = answer === "yes" ? { behavior: "allow", updatedInput: request.input } : { behavior: "deny", message: "No." };
  send({ type: "control_response", response: { subtype: "success", request_id, response } });
});
claude.on("close", (code) => process.exit(code ?? 1));
send({ type: "user", message: { role: "user", content: prompt } });
