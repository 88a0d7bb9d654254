//! How each program is set up, and how it is answered.

use serde_json::json;

use super::answer::{HookAnswer, HookOutput};
use crate::law::agent_settings;
use Moment::{AfterTool, BeforeTool, Compaction, Prompt, Start, Stop};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Start,
    /// The person begins a turn.
    Prompt,
    Compaction,
    BeforeTool,
    AfterTool,
    Stop,
}

keyword! {
    #[derive(clap::ValueEnum)]
    Program {
        Claude = "claude",
        Codex = "codex",
        Gemini = "gemini",
        Cursor = "cursor",
        Copilot = "copilot",
        Opencode = "opencode",
    }
}

pub(super) struct Dialect {
    pub file: &'static str,
    /// The script that finds Gantry, and that the file's entries run.
    pub script: Option<&'static str>,
    /// Each with the program's name for it, and the tools that it is wanted for.
    pub events: &'static [(Moment, &'static str, &'static str)],
    /// For a program that sends no `Start` after a compaction: when it next takes text for the model.
    pub briefs_again_at: Option<Moment>,
    /// What the person must still do.
    pub trust: &'static str,
}

const CLAUDE: Dialect = Dialect {
    file: agent_settings::CLAUDE,
    script: Some(agent_settings::CLAUDE_SCRIPT),
    events: &[
        (Start, "SessionStart", ""),
        (Prompt, "UserPromptSubmit", ""),
        (BeforeTool, "PreToolUse", "^(Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor|mcp__.*)$"),
        (AfterTool, "PostToolUse", "^(Bash|PowerShell|Monitor|mcp__.*)$"),
        // A command that fails may have written files all the same.
        (AfterTool, "PostToolUseFailure", "^(Bash|PowerShell|Monitor|mcp__.*)$"),
        (Stop, "Stop", ""),
    ],
    briefs_again_at: None,
    trust: "Claude Code runs the hooks once you have trusted this folder.",
};

const CODEX: Dialect = Dialect {
    file: agent_settings::CODEX,
    script: Some(agent_settings::CODEX_SCRIPT),
    events: &[
        (Start, "SessionStart", ""),
        (Prompt, "UserPromptSubmit", ""),
        (BeforeTool, "PreToolUse", "^(apply_patch|Bash|mcp__.*)$"),
        (AfterTool, "PostToolUse", "^(Bash|mcp__.*)$"),
        (Stop, "Stop", ""),
    ],
    briefs_again_at: None,
    trust: "Codex skips the hooks until you trust this project and approve each of them with /hooks.",
};

const GEMINI: Dialect = Dialect {
    file: agent_settings::GEMINI,
    script: Some(agent_settings::GEMINI_SCRIPT),
    events: &[
        (Start, "SessionStart", ""),
        (Prompt, "BeforeAgent", ""),
        (Compaction, "PreCompress", ""),
        (BeforeTool, "BeforeTool", "^(write_file|replace|run_shell_command|mcp_.*)$"),
        (AfterTool, "AfterTool", "^(run_shell_command|mcp_.*)$"),
        (Stop, "AfterAgent", ""),
    ],
    briefs_again_at: Some(Prompt),
    trust: "Gemini CLI runs the hooks only in a folder that you trust, and warns once that they are new.",
};

const CURSOR: Dialect = Dialect {
    file: agent_settings::CURSOR,
    script: Some(agent_settings::CURSOR_SCRIPT),
    events: &[
        (Start, "sessionStart", ""),
        (Prompt, "beforeSubmitPrompt", ""),
        (Compaction, "preCompact", ""),
        (BeforeTool, "preToolUse", "Write|Delete|Shell|MCP:|gxt_execute_legislation"),
        (AfterTool, "postToolUse", "Shell|MCP:"),
        (Stop, "stop", ""),
    ],
    briefs_again_at: Some(AfterTool),
    trust: "Cursor runs the hooks only in a workspace that you trust.",
};

/// Only the tools of MCP servers have a hyphen or a slash in their names. VS Code reads this file too, and ignores the lists of tools.
const COPILOT: Dialect = Dialect {
    file: agent_settings::COPILOT,
    script: Some(agent_settings::COPILOT_SCRIPT),
    events: &[
        (Start, "sessionStart", ""),
        (Prompt, "userPromptSubmitted", ""),
        (Compaction, "preCompact", ""),
        (BeforeTool, "preToolUse", "create|edit|str_replace_editor|apply_patch|bash|powershell|.+[-/].+"),
        (AfterTool, "postToolUse", "bash|powershell|.+[-/].+"),
        (Stop, "agentStop", ""),
    ],
    briefs_again_at: Some(AfterTool),
    trust: "Copilot runs the hooks only in a folder that you trust, and may need the file on the default branch.",
};

/// Its plugin sends events under Claude Code's names.
const OPENCODE: Dialect = Dialect {
    file: agent_settings::OPENCODE,
    script: None,
    events: &[],
    briefs_again_at: None,
    trust: "opencode loads the plugin when it next starts, and asks for no approval.",
};

impl Program {
    pub const ALL: [Self; 6] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Cursor, Self::Copilot, Self::Opencode];

    pub(super) fn dialect(self) -> &'static Dialect {
        match self {
            Self::Claude => &CLAUDE,
            Self::Codex => &CODEX,
            Self::Gemini => &GEMINI,
            Self::Cursor => &CURSOR,
            Self::Copilot => &COPILOT,
            Self::Opencode => &OPENCODE,
        }
    }

    pub fn file(self) -> &'static str {
        self.dialect().file
    }

    pub fn script(self) -> Option<&'static str> {
        self.dialect().script
    }

    pub fn trust(self) -> &'static str {
        self.dialect().trust
    }

    /// Whether a hook can have the program put a question to the person.
    pub(super) fn can_ask(self) -> bool {
        matches!(self, Self::Claude | Self::Copilot)
    }

    /// `event` is the name under which the program sent it.
    pub(super) fn reply(self, event: Option<&str>, answer: HookAnswer) -> HookOutput {
        use Program::{Claude, Codex, Copilot, Cursor, Gemini, Opencode};
        let permission = |decision: &str, reason: &str| json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}});
        let mut json = match (&answer, self) {
            (HookAnswer::Silence, _) | (HookAnswer::Warn(_), Cursor | Copilot) => None,
            (HookAnswer::Warn(text), _) => Some(json!({"systemMessage": text})),

            (HookAnswer::Context(text), Claude | Codex | Gemini) => {
                Some(json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))
            }
            (HookAnswer::Context(text), Cursor) => Some(json!({"additional_context": text})),
            (HookAnswer::Context(text), Copilot | Opencode) => Some(json!({"additionalContext": text})),

            (HookAnswer::Ask(text), Claude) => Some(permission("ask", text)),
            (HookAnswer::Ask(text), Copilot) => {
                Some(json!({"permissionDecision": "ask", "permissionDecisionReason": text}))
            }
            (HookAnswer::Refuse(text) | HookAnswer::Ask(text), _) => Some(match self {
                Claude | Codex => permission("deny", text),
                Gemini | Opencode => json!({"decision": "deny", "reason": text}),
                Cursor => json!({"permission": "deny", "agent_message": text, "user_message": text}),
                Copilot => json!({"permissionDecision": "deny", "permissionDecisionReason": text}),
            }),

            (HookAnswer::SendBack(text) | HookAnswer::TellBoth { agent: text, .. }, Cursor) => {
                Some(json!({"followup_message": text}))
            }
            (HookAnswer::SendBack(text), _) | (HookAnswer::TellBoth { agent: text, .. }, Copilot) => {
                Some(json!({"decision": "block", "reason": text}))
            }
            (HookAnswer::TellBoth { agent, person }, _) => {
                Some(json!({"decision": "block", "reason": agent, "systemMessage": person}))
            }
        };
        // In VS Code, Copilot names its events and reads only these two keys. Its command line reads the others.
        if let (Copilot, Some(event)) = (self, event) {
            if let Some(reply) = &mut json {
                reply["hookSpecificOutput"] = reply.clone();
                reply["hookSpecificOutput"]["hookEventName"] = event.into();
            }
            if let HookAnswer::Warn(text) | HookAnswer::TellBoth { person: text, .. } = &answer {
                json.get_or_insert(json!({}))["systemMessage"] = text.as_str().into();
            }
        }
        HookOutput { json, warning: if let HookAnswer::Warn(text) = answer { Some(text) } else { None } }
    }
}
