//! What Gantry has to say: a code, a place, a message and the next step.

mod code;
mod location;

use std::fmt::Display;

pub use code::Code;
pub use location::{LineCounter, Location};

/// An error is a finding that stopped the work, so that nothing could be judged.
pub type Error = Box<Finding>;
pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub hint: String,
    pub location: Option<Location>,
    /// The rule of another tool, such as `TS2322`.
    pub rule: Option<String>,
    /// Lines to show as they are: a difference, or the end of a gate's output.
    pub detail: Vec<String>,
    /// The command by which a Planner allows what was found. No format shows it: see [`Finding::address_to`].
    pub planner_command: Option<ResealCommand>,
}

/// The command that approves a mission again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResealCommand {
    /// Its id or its path, as a word for the shell.
    pub mission: String,
    /// Each gives the mission one more path or import.
    pub flags: Vec<String>,
}

impl Display for ResealCommand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let flags: String = self.flags.iter().map(|flag| format!(" {flag}")).collect();
        write!(f, "gantry legislate --reseal {}{flags} --commit", self.mission)
    }
}

/// Who a finding is shown to. Where nobody can be asked, as in a run, an agent is not handed a command that widens
/// its mission.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reader {
    #[default]
    Agent,
    Planner,
}

impl Finding {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            message: message.into(),
            hint: hint.into(),
            location: None,
            rule: None,
            detail: Vec::new(),
            planner_command: None,
        }
    }

    pub fn at(mut self, location: Location) -> Self {
        self.location = Some(location);
        self
    }

    pub fn in_file(self, path: &str) -> Self {
        self.at(Location::file(path))
    }

    pub fn with_detail(mut self, detail: Vec<String>) -> Self {
        self.detail = crate::secrets::mask_lines(detail);
        self
    }

    pub fn allowed_by(mut self, planner_command: Option<ResealCommand>) -> Self {
        self.planner_command = planner_command;
        self
    }

    /// The only place where the Planner's command becomes part of the hint.
    pub fn address_to(&mut self, reader: Reader) {
        if let Some(command) = self.planner_command.take_if(|_| reader == Reader::Planner) {
            self.hint +=
                &format!("; an agent must not approve this; to allow it, a Planner runs `{command}`");
        }
    }

    pub fn into_warning(mut self) -> Self {
        self.severity = Severity::Warning;
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Empty if the finding names no file.
    pub fn path(&self) -> &str {
        self.location.as_ref().map_or("", |at| &at.path)
    }

    /// For a place that has room for one line only.
    pub fn message_with_code(&self) -> String {
        format!("{} ({})", self.message, self.code.name())
    }

    pub fn stop<T>(self) -> Result<T> {
        Err(Box::new(self))
    }
}

/// How a hint names a command that approves something. An agent reads the hint too, and could often run it.
pub fn planner_only(command: impl Display) -> String {
    format!("`{command}`, which an agent must not run")
}

pub fn fail<T>(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Result<T> {
    Finding::new(code, message, hint).stop()
}

/// Turns a failure of the system into an error that says what was being done.
pub trait Context<T> {
    fn trying_to(self, action: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn trying_to(self, action: impl Display) -> Result<T> {
        self.or_else(|cause| {
            fail(
                Code::SystemError,
                format!("could not {action}: {cause}"),
                "remove the cause, then run the command again",
            )
        })
    }
}
