//! One event, from any of the programs. They differ only in their names for things, so one reader knows all.

use std::path::PathBuf;

use serde_json::Value;

use super::Program;
use super::dialect::Moment;
use super::tools::{self, Tool};
use crate::finding::{Code, Result, fail};

pub struct Event {
    /// `None` from Copilot's command line, which does not name its events.
    pub name: Option<String>,
    /// `None` for an event that Gantry does not act on.
    pub moment: Option<Moment>,
    pub tool: Tool,
    pub session: String,
    /// The id of the subagent that the event is about.
    pub subagent: Option<String>,
    /// The text that begins a turn.
    pub prompt: Option<String>,
    /// The agent's directory.
    pub folder: Option<PathBuf>,
    /// Where a shell command runs, if not in `folder`.
    pub command_folder: Option<PathBuf>,
    /// The person or an error ended the turn.
    pub was_cut_short: bool,
    /// The command goes on in the background after the tool has answered.
    pub goes_on: bool,
    /// The agent is in a mode in which it may not edit.
    pub only_plans: bool,
    /// The turn ends for now, and goes on once they are done.
    pub has_running_subagents: bool,
    is_from_cursor: bool,
    has_timestamp: bool,
}

pub(super) fn text<'v>(object: &'v Value, keys: &[&str]) -> Option<&'v str> {
    keys.iter().find_map(|key| object[key].as_str())
}

pub(super) fn unreadable<T>(cause: impl std::fmt::Display) -> Result<T> {
    fail(Code::ParseError, format!("the event cannot be read: {cause}"), "a newer Gantry may know its format")
}

impl Event {
    pub fn parse(input: &str) -> Result<Self> {
        let event: Value = serde_json::from_str(input).or_else(unreadable)?;
        let Some(name) = text(&event, &["hook_event_name"]).or_else(|| name_by_fields(&event)) else {
            return unreadable("it has no `hook_event_name`");
        };
        let mut known = Program::ALL.iter().flat_map(|program| program.dialect().events);
        let moment = known.find(|(_, known, _)| *known == name).map(|(moment, ..)| *moment);

        let arguments = event.get("tool_input").unwrap_or(&event["toolArgs"]);
        let decoded = arguments.as_str().and_then(|json| serde_json::from_str::<Value>(json).ok());
        let arguments = decoded.as_ref().unwrap_or(arguments);
        let tool_name = text(&event, &["tool_name", "toolName"]);
        let tool = match (moment, tool_name) {
            (Some(Moment::BeforeTool | Moment::AfterTool), Some(tool)) => tools::read(tool, arguments)?,
            (Some(Moment::BeforeTool | Moment::AfterTool), None) => return unreadable("it names no tool"),
            _ => Tool::Other,
        };
        let folder = text(&event, &["cwd"]).filter(|folder| !folder.is_empty());
        Ok(Self {
            name: text(&event, &["hook_event_name"]).map(str::to_owned),
            subagent: text(&event, &["agent_id"]).map(str::to_owned),
            goes_on: tool_name == Some("Monitor")
                || ["run_in_background", "is_background", "isBackground"]
                    .iter()
                    .any(|key| arguments[key] == true),
            only_plans: event["permission_mode"] == "plan",
            has_running_subagents: event["background_tasks"]
                .as_array()
                .is_some_and(|tasks| tasks.iter().any(is_working_agent)),
            moment,
            tool,
            session: text(&event, &["conversation_id", "session_id", "sessionId"]).unwrap_or_default().into(),
            prompt: text(&event, &["prompt"]).map(str::to_owned),
            folder: folder.or(event["workspace_roots"][0].as_str()).map(PathBuf::from),
            command_folder: text(arguments, &["workdir", "dir_path", "working_directory"]).map(PathBuf::from),
            was_cut_short: matches!(text(&event, &["status"]), Some("aborted" | "error")),
            is_from_cursor: event.get("cursor_version").is_some(),
            has_timestamp: event.get("timestamp").is_some(),
        })
    }

    /// Cursor and Copilot load Claude Code's settings too. Claude Code itself sends no timestamp.
    pub fn guest_of(&self, named: Program) -> Option<Program> {
        match named {
            Program::Claude if self.is_from_cursor => Some(Program::Cursor),
            Program::Claude if self.has_timestamp => Some(Program::Copilot),
            _ => None,
        }
    }
}

/// A shell or a monitor in the background, such as a server, may never end.
fn is_working_agent(task: &Value) -> bool {
    matches!(text(task, &["type"]), Some("subagent" | "workflow"))
        && matches!(text(task, &["status"]), None | Some("running" | "pending"))
}

/// Copilot does not name its events.
fn name_by_fields(event: &Value) -> Option<&'static str> {
    let telling = [
        ("toolResult", "postToolUse"),
        ("toolName", "preToolUse"),
        ("stop_hook_active", "agentStop"),
        ("stopReason", "agentStop"),
        ("source", "sessionStart"),
        ("trigger", "preCompact"),
        ("prompt", "userPromptSubmitted"),
    ];
    telling.into_iter().find(|(field, _)| event.get(field).is_some()).map(|(_, name)| name)
}
