//! One event, from any of the programs. They differ only in their names for things, so one reader knows all.

use std::path::PathBuf;

use serde_json::Value;

use super::dialect::Moment;
use super::edit::{Edit, Operation, Replacement};
use super::{Program, patch};
use crate::finding::{Code, Result, fail};

pub enum Tool {
    Edits(Vec<Edit>),
    Shell(String),
    /// Gantry's MCP tool that writes a mission.
    Legislation,
    Other,
}

pub struct Event {
    pub name: String,
    /// `None` for an event that Gantry does not act on.
    pub moment: Option<Moment>,
    pub tool: Tool,
    pub session: String,
    /// The text that begins a turn.
    pub prompt: Option<String>,
    /// The agent's directory.
    pub folder: Option<PathBuf>,
    /// Where a shell command runs, if not in `folder`.
    pub command_folder: Option<PathBuf>,
    /// The person or an error ended the turn.
    pub was_cut_short: bool,
    is_from_cursor: bool,
    has_timestamp: bool,
}

const PATH: &[&str] = &["file_path", "filePath", "path", "notebook_path"];
const CONTENT: &[&str] = &["content", "contents", "file_text"];
const OLD: &[&str] = &["old_string", "oldString", "old_str"];
const NEW: &[&str] = &["new_string", "newString", "new_str"];
const EVERYWHERE: &[&str] = &["replace_all", "replaceAll", "allow_multiple"];
const PATCH: &[&str] = &["command", "patchText", "patch", "input"];

const SHELLS: &[&str] = &["bash", "powershell", "shell", "run_shell_command"];
const EDITORS: &[&str] = &[
    "write",
    "write_file",
    "create",
    "edit",
    "multiedit",
    "notebookedit",
    "replace",
    "str_replace_editor",
    "apply_patch",
    "delete",
];

fn text<'v>(object: &'v Value, keys: &[&str]) -> Option<&'v str> {
    keys.iter().find_map(|key| object[key].as_str())
}

fn unreadable<T>(cause: impl std::fmt::Display) -> Result<T> {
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
        let tool = match (moment, text(&event, &["tool_name", "toolName"])) {
            (Some(Moment::BeforeTool | Moment::AfterTool), Some(tool)) => read_tool(tool, arguments)?,
            (Some(Moment::BeforeTool | Moment::AfterTool), None) => return unreadable("it names no tool"),
            _ => Tool::Other,
        };
        let folder = text(&event, &["cwd"]).filter(|folder| !folder.is_empty());
        Ok(Self {
            name: name.to_owned(),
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

fn read_tool(name: &str, arguments: &Value) -> Result<Tool> {
    let name = name.to_ascii_lowercase();
    if name.ends_with("gxt_execute_legislation") {
        return Ok(Tool::Legislation);
    }
    if SHELLS.contains(&&*name) {
        let command = text(arguments, &["command"]).map(|command| Tool::Shell(command.to_owned()));
        return command.map_or_else(|| unreadable(format!("`{name}` has no command")), Ok);
    }
    if !EDITORS.contains(&&*name) || arguments["command"] == "view" {
        return Ok(Tool::Other);
    }
    let Some(path) = text(arguments, PATH) else {
        let edits = patch::parse(arguments.as_str().or(text(arguments, PATCH)).unwrap_or_default());
        return if edits.is_empty() {
            unreadable(format!("`{name}` names no file"))
        } else {
            Ok(Tool::Edits(edits))
        };
    };
    let replacement = |edit: &Value| {
        Some(Replacement {
            old: text(edit, OLD)?.to_owned(),
            new: text(edit, NEW)?.to_owned(),
            is_everywhere: EVERYWHERE.iter().any(|key| edit[key] == true),
        })
    };
    let steps = arguments["edits"].as_array().map_or(std::slice::from_ref(arguments), Vec::as_slice);
    let operation = if name == "delete" {
        Operation::Delete
    } else if let Some(content) = text(arguments, CONTENT) {
        Operation::Write(content.to_owned())
    } else {
        steps.iter().map(replacement).collect::<Option<_>>().map_or(Operation::Unknown, Operation::Replace)
    };
    Ok(Tool::Edits(vec![Edit { path: path.into(), operation }]))
}
