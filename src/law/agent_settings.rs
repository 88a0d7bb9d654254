//! The agents' settings files. Gantry's entries in them are law, and the rest is the user's.

use serde_json::{Value, json};

use crate::finding::Result;
use crate::git::{Change, Repo, Snapshot, TreeEntry};

pub const CLAUDE: &str = ".claude/settings.json";
pub const CODEX: &str = ".codex/hooks.json";
pub const GEMINI: &str = ".gemini/settings.json";
pub const CURSOR: &str = ".cursor/hooks.json";
/// These two hold nothing of the user's, so they are law as a whole.
pub const COPILOT: &str = ".github/hooks/gantry.json";
pub const OPENCODE: &str = ".opencode/plugins/gantry.js";

/// The scripts that the entries run, which are law. Each is named so that its command holds [`CALL`].
pub const CLAUDE_SCRIPT: &str = ".claude/gantry";
pub const CODEX_SCRIPT: &str = ".codex/gantry";
pub const GEMINI_SCRIPT: &str = ".gemini/gantry";
pub const CURSOR_SCRIPT: &str = ".cursor/gantry";
pub const COPILOT_SCRIPT: &str = ".github/hooks/gantry";

/// What makes an entry Gantry's.
pub const CALL: &str = "gantry hook agent";

pub fn is_shared(path: &str) -> bool {
    program_sharing(path).is_some()
}

/// The name that `--agent` has for the program in whose settings the user's entries stand beside Gantry's.
pub fn program_sharing(path: &str) -> Option<&'static str> {
    match path {
        CLAUDE => Some("claude"),
        CODEX => Some("codex"),
        GEMINI => Some("gemini"),
        CURSOR => Some("cursor"),
        _ => None,
    }
}

/// The shared settings whose entries run the script at `path`.
pub fn running(path: &str) -> Option<&'static str> {
    let pairs =
        [(CLAUDE_SCRIPT, CLAUDE), (CODEX_SCRIPT, CODEX), (GEMINI_SCRIPT, GEMINI), (CURSOR_SCRIPT, CURSOR)];
    pairs.into_iter().find(|(script, _)| *script == path).map(|(_, settings)| settings)
}

pub fn calls_gantry(handler: &Value) -> bool {
    ["command", "bash"].iter().any(|key| handler[key].as_str().is_some_and(|command| command.contains(CALL)))
}

/// Gantry's part of a settings file.
#[derive(Debug, Default, PartialEq)]
pub struct Entries {
    /// Each with its event and its group, in an order that does not depend on the file's.
    pub handlers: Vec<Value>,
    /// The same file turns them off.
    pub are_disabled: bool,
}

impl Entries {
    /// A file that its program cannot read has none.
    pub fn of(text: &str) -> Self {
        let mut text = text.to_owned();
        let settings =
            json_strip_comments::strip(&mut text).ok().and_then(|()| serde_json::from_str(&text).ok());
        let settings: Value = settings.unwrap_or_default();
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let mut handlers = Vec::new();
        for (event, list) in settings["hooks"].as_object().into_iter().flatten() {
            for mut item in items(list) {
                let grouped = item.as_object_mut().and_then(|group| group.remove("hooks"));
                let own = grouped.iter().flat_map(items).filter(calls_gantry);
                handlers.extend(own.map(|handler| json!([event, item, handler])));
                if calls_gantry(&item) {
                    handlers.push(json!([event, item]));
                }
            }
        }
        handlers.iter_mut().for_each(Value::sort_all_objects);
        handlers.sort_by_key(Value::to_string);
        let is_off = settings["disableAllHooks"] == true
            || settings["hooksConfig"]["enabled"] == false
            || settings["hooksConfig"]["disabled"].to_string().contains(CALL);
        Self { are_disabled: is_off && !handlers.is_empty(), handlers }
    }

    pub fn read(files: &Snapshot, path: &str) -> Result<Self> {
        Ok(Self::of(&files.read_text(path)?.unwrap_or_default()))
    }
}

/// Whether `change` adds, alters, removes or turns off an entry of Gantry's.
pub fn changes_entries(repo: &Repo, change: &Change) -> Result<bool> {
    let entries = |entry: Option<TreeEntry>| {
        Entries::read(&repo.empty_snapshot().patched([(change.path.clone(), entry)]), &change.path)
    };
    Ok(is_shared(&change.path) && entries(change.old)? != entries(change.new)?)
}
