//! What a call of an agent's tool does, by the names that the programs and MCP servers have for things.

use serde_json::Value;

use super::edit::{Edit, Operation, Replacement};
use super::event::{text, unreadable};
use super::patch;
use crate::finding::Result;
use crate::text::{Words, has_word};

pub enum Tool {
    Edits(Vec<Edit>),
    Shell(String),
    /// Gantry's MCP tool that writes a mission.
    Legislation,
    /// It may change any file, as a command may. These are the edits that its arguments spell out.
    MayWrite(Vec<Edit>),
    Other,
}

const PATH: &[&str] = &["file_path", "filePath", "path", "notebook_path", "relative_path", "pathInProject"];
const CONTENT: &[&str] = &["content", "contents", "file_text"];
const OLD: &[&str] = &["old_string", "oldString", "old_str", "oldText"];
const NEW: &[&str] = &["new_string", "newString", "new_str", "newText"];
const EVERYWHERE: &[&str] = &["replace_all", "replaceAll", "allow_multiple"];
const PATCH: &[&str] = &["command", "patchText", "patch", "input"];

const SHELLS: Words = "bash powershell shell run_shell_command run_in_terminal send_to_terminal";
const EDITORS: Words = "write write_file create edit multiedit notebookedit replace str_replace_editor apply_patch delete \
    create_file replace_string_in_file multi_replace_string_in_file insert_edit_into_file edit_notebook_file";
/// A server's tool that has one of these in its name edits the path that it is given.
const EDITING_WORDS: Words =
    "write edit create replace insert move rename delete remove patch append update save";
/// Otherwise, one of these says that it only reads.
const READING_WORDS: Words = "read get list search find fetch grep view query";

pub fn read(name: &str, arguments: &Value) -> Result<Tool> {
    let name = name.to_ascii_lowercase();
    let command = text(arguments, &["command"]).map(|command| Tool::Shell(command.to_owned()));
    if name.ends_with("gxt_execute_legislation") {
        Ok(Tool::Legislation)
    } else if name == "monitor" {
        // It can also watch a socket.
        Ok(command.unwrap_or(Tool::Other))
    } else if has_word(SHELLS, &name) {
        command.map_or_else(|| unreadable(format!("`{name}` has no command")), Ok)
    } else if !has_word(EDITORS, &name) {
        Ok(unknown_tool(&name, arguments))
    } else if arguments["command"] == "view" {
        Ok(Tool::Other)
    } else {
        let edits = edits(&name, arguments);
        if edits.is_empty() { unreadable(format!("`{name}` names no file")) } else { Ok(Tool::Edits(edits)) }
    }
}

fn edits(name: &str, arguments: &Value) -> Vec<Edit> {
    if let Some(each) = arguments["replacements"].as_array() {
        return each.iter().flat_map(|one| edits(name, one)).collect();
    }
    let Some(path) = text(arguments, PATH) else {
        return patch::parse(arguments.as_str().or(text(arguments, PATCH)).unwrap_or_default());
    };
    let replacement = |edit: &Value| {
        Some(Replacement {
            old: text(edit, OLD)?.to_owned(),
            new: text(edit, NEW)?.to_owned(),
            is_everywhere: EVERYWHERE.iter().any(|key| edit[key] == true),
        })
    };
    let steps = arguments["edits"].as_array().map_or(std::slice::from_ref(arguments), Vec::as_slice);
    let operation = if name == "delete" || name.ends_with("delete_file") {
        Operation::Delete
    } else if let Some(content) =
        text(arguments, CONTENT).filter(|_| name.contains("write") || name.contains("create"))
    {
        Operation::Write(content.to_owned())
    } else {
        steps.iter().map(replacement).collect::<Option<_>>().map_or(Operation::Unknown, Operation::Replace)
    };
    vec![Edit { path: path.into(), operation }]
}

/// A tool of an MCP server, or of a program that sends the hook all of its tools. Its name is all that says what it does, so
/// this is a guess. What it misses is found in the work tree afterwards.
fn unknown_tool(name: &str, arguments: &Value) -> Tool {
    // Claude Code and Codex put the server's name first, which may hold any word.
    let own_name = name.rsplit("__").next().unwrap_or(name);
    let words = Vec::from_iter(own_name.split(|c: char| !c.is_ascii_alphanumeric()));
    let has = |list: Words| words.iter().any(|word| has_word(list, word));
    if name.contains("gxt_") || (has(READING_WORDS) && !has(EDITING_WORDS)) {
        return Tool::Other;
    }
    // A server for GitHub, a wiki or a bucket has paths too.
    let is_remote =
        ["owner", "repo", "project_id", "bucket", "url"].iter().any(|key| arguments.get(key).is_some());
    if !has(EDITING_WORDS) || has("directory folder") || is_remote {
        return Tool::MayWrite(Vec::new());
    }
    let mut edits = edits(own_name, arguments);
    if let (Some(from), Some(to)) = (text(arguments, &["source"]), text(arguments, &["destination"])) {
        edits.push(Edit { path: from.into(), operation: Operation::Delete });
        edits.push(Edit { path: to.into(), operation: Operation::Unknown });
    }
    let is_about_files = has("file files symbol");
    edits.retain(|edit| is_about_files || edit.path.is_absolute());
    Tool::MayWrite(edits)
}
