// Written by `gantry hook install --agent opencode`. It hands opencode's events to `gantry hook agent opencode`.
import { spawn } from "node:child_process";

// Finds Gantry in the project or on PATH, and runs it.
const command = "COMMAND";
// The tools of an MCP server are named `<server>_<tool>`.
const COMMANDS = /^bash$|_/;
const EDITORS = /^(write|edit|multiedit)$/;

export const Gantry = async ({ client, directory }) => {
  // Without Gantry, or without an answer, the work goes on.
  const call = (event) =>
    new Promise((resolve) => {
      const child = spawn(command, { shell: true, cwd: directory, stdio: ["pipe", "pipe", "ignore"] });
      let output = "";
      child.stdout?.setEncoding("utf8").on("data", (text) => (output += text));
      child.on("error", () => resolve("")).on("close", () => resolve(output));
      child.stdin?.on("error", () => {}).end(JSON.stringify({ cwd: directory, ...event }));
    })
      .then(JSON.parse)
      .catch(() => ({}));

  const ask = async (hook_event_name, session_id, tool_name, tool_input) => {
    const reply = await call({ hook_event_name, session_id, tool_name, tool_input });
    if (reply.systemMessage) {
      client.tui.showToast({ body: { message: reply.systemMessage, variant: "warning" } }).catch(() => {});
    }
    return reply;
  };

  const briefings = new Map();
  const interrupted = new Set();
  return {
    "chat.message": async ({ sessionID }) => {
      briefings.delete(sessionID);
      interrupted.delete(sessionID);
      await ask("UserPromptSubmit", sessionID);
    },
    // The system prompt is put together for each request, so it outlasts a compaction.
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!briefings.has(sessionID)) briefings.set(sessionID, ask("SessionStart", sessionID));
      const { additionalContext } = await briefings.get(sessionID);
      if (additionalContext) system.push(additionalContext);
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!COMMANDS.test(tool) && !EDITORS.test(tool)) return;
      const { decision, reason } = await ask("PreToolUse", sessionID, tool, args);
      if (decision === "deny") throw new Error(reason);
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!COMMANDS.test(tool)) return;
      const { additionalContext } = await ask("PostToolUse", sessionID, tool, args);
      if (additionalContext) result.output += `\n\n${additionalContext}`;
    },
    // No hook can hold a turn open, so the findings come as a new prompt.
    event: async ({ event: { type, properties } }) => {
      if (type === "session.error") interrupted.add(properties.sessionID);
      if (type !== "session.idle" || interrupted.has(properties.sessionID)) return;
      const path = { id: properties.sessionID };
      const session = await client.session.get({ path }).catch(() => undefined);
      if (!session?.data || session.data.parentID) return;
      const { decision, reason } = await ask("Stop", path.id);
      if (decision !== "block") return;
      await client.session.prompt({ path, body: { parts: [{ type: "text", text: reason }] } }).catch(() => {});
    },
  };
};
