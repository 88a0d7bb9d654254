//! Gantry's entries in a program's settings: adding them, finding them and taking them out.

use std::io::ErrorKind;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::Program;
use super::dialect::Moment;
use crate::finding::{Code, Context, Finding, Result};
use crate::hooks::search;
use crate::law::agent_settings::{self, CALL, Entries};
use crate::law::disk;
use crate::{files, text};

keyword! {
    State {
        Installed = "installed",
        /// It calls Gantry, but not as this release would have it.
        Outdated = "outdated",
        /// The same file turns hooks off.
        Disabled = "disabled",
        Missing = "missing",
        /// The script that its entries run is not there.
        Incomplete = "incomplete",
        /// The file is past the limit, and was not read.
        TooLarge = "unread",
    }
}

impl State {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Installed | Self::Outdated)
    }

    pub fn cure(self, program: Program) -> Option<String> {
        match self {
            Self::Installed => None,
            Self::Disabled => Some(format!("remove the setting in {} that turns hooks off", program.file())),
            Self::TooLarge => Some(format!(
                "shorten {}, which is larger than the limit of {} MiB",
                program.file(),
                files::LARGEST_READ >> 20
            )),
            Self::Outdated | Self::Incomplete | Self::Missing => {
                Some(format!("run `gantry hook install --agent {program}`"))
            }
        }
    }
}

pub fn state(root: &Path, program: Program) -> State {
    let text = match files::read(&root.join(program.file())) {
        Err(cause) if cause.kind() == ErrorKind::FileTooLarge => return State::TooLarge,
        bytes => text::decode(&bytes.unwrap_or_default()).into_owned(),
    };
    if program == Program::Opencode {
        return match text.replace("\r\n", "\n") {
            text if text == plugin() => State::Installed,
            text if text.contains(CALL) => State::Outdated,
            _ => State::Missing,
        };
    }
    let found = Entries::of(&text);
    let script = crate::hooks::read(&root.join(program.script().unwrap_or_default()));
    if found.handlers.is_empty() {
        State::Missing
    } else if found.are_disabled {
        State::Disabled
    } else if found == Entries::of(&json!({"hooks": entries(program)}).to_string()) {
        match script {
            _ if script == launcher(program) => State::Installed,
            _ if script.is_empty() => State::Incomplete,
            _ => State::Outdated,
        }
    } else {
        State::Outdated
    }
}

/// The programs whose settings call Gantry.
pub fn present(root: &Path) -> Vec<(Program, State)> {
    let states = Program::ALL.map(|program| (program, state(root, program)));
    states.into_iter().filter(|(_, state)| *state != State::Missing).collect()
}

/// What `program` runs for each event. Some programs take any failure of it for a refusal, and a teammate may have no
/// Gantry, or an old one.
fn command(program: Program) -> String {
    // Claude Code runs hooks in the folder that the agent has moved to, which may lie in another repository.
    let top = "$(git rev-parse --show-toplevel 2>/dev/null || echo .)";
    let top = if program == Program::Claude {
        "${CLAUDE_PROJECT_DIR:-$(git rev-parse --show-toplevel)}"
    } else {
        top
    };
    format!(
        r#"/bin/sh -c '/bin/sh "{top}"/{} hook agent {program} || true'"#,
        program.script().unwrap_or_default()
    )
}

/// The script that [`command`] runs.
fn launcher(program: Program) -> String {
    let up = "/..".repeat(program.script().unwrap_or_default().matches('/').count());
    format!(
        "#!/bin/sh\n# Written by `gantry hook install --agent {program}`. Only a Planner changes it.\n\n{}\n\
        cd \"${{0%/*}}{up}\" && gantry \"$@\"\n",
        search::SCRIPT
    )
}

fn plugin() -> String {
    let command = search::command(&format!("{CALL} {} || true", Program::Opencode));
    include_str!("opencode.js").replace(r#""COMMAND""#, &json!(command).to_string())
}

/// For each event, a list of one entry.
fn entries(program: Program) -> serde_json::Map<String, Value> {
    let command = command(program);
    let entry = |&(moment, name, matcher): &(Moment, &str, &str)| {
        // The gate has a limit of its own.
        let may_run_gate =
            moment == Moment::Stop || (program, moment) == (Program::Gemini, Moment::BeforeTool);
        let seconds = if may_run_gate { 3600 } else { 60 };
        let mut entry = match program {
            Program::Cursor => json!({"command": command, "timeout": seconds}),
            Program::Copilot => json!({"type": "command", "bash": command, "timeoutSec": seconds}),
            Program::Gemini => {
                json!({"hooks": [{"type": "command", "command": command, "timeout": seconds * 1000}]})
            }
            _ => json!({"hooks": [{"type": "command", "command": command, "timeout": seconds}]}),
        };
        if !matcher.is_empty() {
            entry["matcher"] = matcher.into();
        }
        (name.to_owned(), json!([entry]))
    };
    program.dialect().events.iter().map(entry).collect()
}

/// The state of a file that is about to be replaced or removed.
fn state_before_change(root: &Path, program: Program) -> Result<State> {
    match state(root, program) {
        State::TooLarge => {
            let message = format!("{} is too large to read, and was left as it is", program.file());
            let hint = State::TooLarge.cure(program).unwrap_or_default();
            Finding::new(Code::ParseError, message, hint).in_file(program.file()).stop()
        }
        state => Ok(state),
    }
}

pub fn install(root: &Path, program: Program) -> Result<()> {
    if state_before_change(root, program)? == State::Installed {
        return Ok(());
    }
    let Some(script) = program.script() else { return disk::write(root, program.file(), plugin()) };
    let own = entries(program);
    edit(root, program, |settings| {
        remove_entries(settings);
        if matches!(program, Program::Cursor | Program::Copilot) && settings.get("version").is_none() {
            settings["version"] = 1.into();
        }
        for (event, entry) in own {
            match &mut settings["hooks"][event] {
                Value::Array(list) => list.push(entry[0].clone()),
                missing => *missing = entry,
            }
        }
    })?;
    disk::write(root, script, launcher(program))
}

/// Whether there was anything to remove. A file that holds nothing else goes too.
pub fn uninstall(root: &Path, program: Program) -> Result<bool> {
    if state_before_change(root, program)? == State::Missing {
        return Ok(false);
    }
    let mut is_empty = program == Program::Opencode;
    if !is_empty {
        edit(root, program, |settings| {
            remove_entries(settings);
            is_empty = *settings == json!({}) || *settings == json!({"version": 1});
        })?;
    }
    for path in program.script().into_iter().chain(is_empty.then_some(program.file())) {
        disk::refuse_links(root, path)?;
        if root.join(path).is_file() {
            std::fs::remove_file(root.join(path)).trying_to(format_args!("remove {path}"))?;
        }
    }
    Ok(true)
}

/// Also removes each list and group that held nothing else.
fn remove_entries(settings: &mut Value) {
    fn is_emptied(list: &mut Value) -> bool {
        let Some(items) = list.as_array_mut().filter(|items| !items.is_empty()) else { return false };
        items.retain_mut(|item| {
            !agent_settings::calls_gantry(item) && !item.get_mut("hooks").is_some_and(is_emptied)
        });
        items.is_empty()
    }
    let Some(events) = settings.get_mut("hooks").and_then(Value::as_object_mut) else { return };
    events.retain(|_, list| !is_emptied(list));
    if events.is_empty()
        && let Some(settings) = settings.as_object_mut()
    {
        settings.shift_remove("hooks");
    }
}

/// Keeps the file's order of keys, its indentation and its line ends.
fn edit(root: &Path, program: Program, change: impl FnOnce(&mut Value)) -> Result<()> {
    let path = program.file();
    let refuse = |cause: String| {
        let hint =
            "make it plain JSON without comments, which Gantry could not keep, then run the command again";
        Finding::new(Code::ParseError, format!("{path} was left as it is: {cause}"), hint).in_file(path)
    };
    disk::update(root, path, |bytes| {
        disk::require_utf8(path, &bytes)?;
        let before = text::decode(&bytes);
        let mut settings: Value = match before.trim() {
            "" => json!({}),
            _ => serde_json::from_str(&before).map_err(|cause| refuse(cause.to_string()))?,
        };
        let has_lists =
            |hooks: &Value| hooks.as_object().is_some_and(|events| events.values().all(Value::is_array));
        if !settings.is_object() || !settings.get("hooks").is_none_or(has_lists) {
            return refuse("it must be an object, in which `hooks` holds a list for each event".into())
                .stop();
        }
        change(&mut settings);

        let mut indents = before.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
        let indent = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
        let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
        let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
        settings.serialize(&mut serializer).trying_to(format_args!("write {path}"))?;
        let after = format!("{}\n", text::decode(&serializer.into_inner()));
        Ok(after.replace('\n', text::line_end_of(&before)).into_bytes())
    })
}
