//! What a step can see: parameters, the task, outputs and boundaries.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::law::paths::clean;
use crate::pattern::syntax::{DeclaredOutput, ParameterKind, ValueSlot};
use crate::pattern::template::{self, Piece};

/// A commit of the work tree, which the machine only hands back.
pub type Boundary = String;

/// A step in one invocation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepSite {
    /// Names the state directory.
    pub invocation: u64,
    pub pattern: String,
    pub step: usize,
}

/// Always relative, so that a run can move to another clone.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunPath {
    /// From the top of the work tree.
    Tree(String),
    /// From the run directory's `state/`.
    State(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Text(String),
    Path(RunPath),
    /// `{{task.prompt}}`, which may be the task's own words.
    Prompt(Task),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub file: RunPath,
    pub name: String,
    /// For its commit.
    pub title: String,
    pub gate: Option<String>,
    pub prompt: Option<String>,
}

/// An output whose producer has run, whether or not it wrote it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WrittenOutput {
    pub place: RunPath,
    pub value: Option<String>,
    pub(super) is_plan: bool,
    pub(super) origin: StepSite,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StepScope {
    pub parameters: BTreeMap<String, Value>,
    pub task: Option<Task>,
    pub outputs: BTreeMap<String, WrittenOutput>,
    /// By step name, where it began.
    pub boundaries: BTreeMap<String, Boundary>,
    /// The step whose result chose the last arm taken. Resuming an authored stop runs it again.
    pub(super) decider: Option<StepSite>,
}

pub fn variable_name(name: &str) -> String {
    name.replace(['.', '-'], "_")
}

/// Refuses what is not a path below the folder that it counts from.
pub fn stays_inside(path: &str) -> Result<String, &'static str> {
    let names = || path.split(['/', '\\']);
    match clean(path) {
        _ if path.starts_with(['/', '\\', '~']) => Err("is absolute"),
        _ if names().any(|name| name == "..") => Err("climbs out with `..`"),
        _ if names().any(|name| name.eq_ignore_ascii_case(".git")) => Err("lies inside git's own folder"),
        path if path.is_empty() => Err("names no file"),
        path if path.to_lowercase().starts_with(".gantry/runs") => Err("lies inside a run's book"),
        path => Ok(path),
    }
}

impl std::fmt::Display for RunPath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            RunPath::Tree(path) => write!(f, "{path} in the work tree"),
            RunPath::State(path) => write!(f, "state/{path} in the book"),
        }
    }
}

impl RunPath {
    pub fn path(&self) -> &str {
        let (RunPath::Tree(path) | RunPath::State(path)) = self;
        path
    }

    pub fn join(&self, rest: &str) -> Self {
        let path = format!("{}/{rest}", self.path()).trim_matches('/').to_owned();
        match self {
            RunPath::Tree(_) => RunPath::Tree(path),
            RunPath::State(_) => RunPath::State(path),
        }
    }

    /// A literal path of a pattern's.
    fn of(path: &str, invocation: u64) -> Self {
        match path.strip_prefix("state/") {
            Some(rest) => RunPath::State(invocation.to_string()).join(&clean(rest)),
            None => RunPath::Tree(clean(path)),
        }
    }
}

impl Value {
    pub fn literal(text: &str, kind: ParameterKind, invocation: u64) -> Self {
        if kind.is_path() { Value::Path(RunPath::of(text, invocation)) } else { Value::Text(text.to_owned()) }
    }
}

impl StepScope {
    pub fn get(&self, name: &str, invocation: u64) -> Option<Value> {
        let task = self.task.as_ref();
        match name {
            "orchestration" => Some(Value::Path(RunPath::State(invocation.to_string()))),
            "task" => Some(Value::Path(task?.file.clone())),
            "task.name" => Some(Value::Text(task?.name.clone())),
            "task.gate" => Some(Value::Text(task?.gate.clone().unwrap_or_default())),
            "task.prompt" => Some(Value::Prompt(task?.clone())),
            _ => self
                .parameters
                .get(name)
                .cloned()
                .or_else(|| Some(Value::Path(self.outputs.get(name)?.place.clone()))),
        }
    }

    /// An error says that the path which the run took has not bound the name.
    pub fn slot(&self, slot: &ValueSlot, kind: ParameterKind, invocation: u64) -> Result<Value, String> {
        match slot {
            ValueSlot::Literal(word) => Ok(Value::literal(&word.text, kind, invocation)),
            ValueSlot::Reference(name) => self
                .get(&name.text, invocation)
                .ok_or_else(|| format!("nothing has bound {name} on the way here")),
        }
    }

    /// Where an output is to be written, or why it may not be.
    pub fn place_of(&self, output: &DeclaredOutput, invocation: u64) -> Result<RunPath, String> {
        let refuse = |reason: &str| format!("the path of the output {} {reason}", output.name);
        let written = &output.path.text;
        let (mut base, written) = match written.strip_prefix("state/") {
            Some(rest) => (RunPath::State(invocation.to_string()), rest),
            None => (RunPath::Tree(String::new()), written.as_str()),
        };
        let mut path = String::new();
        for (index, piece) in template::pieces(written).into_iter().enumerate() {
            match piece {
                Piece::Text(text) => path += text,
                Piece::Reference(name, _) => match self.get(name, invocation) {
                    Some(Value::Text(text)) => path += &text,
                    Some(Value::Path(RunPath::Tree(text))) => {
                        path += if text.is_empty() { "." } else { &text }
                    }
                    Some(Value::Path(RunPath::State(text))) if index == 0 && base.path().is_empty() => {
                        base = RunPath::State(String::new());
                        path = text;
                    }
                    Some(_) => {
                        return Err(refuse(&format!("would hold `{name}`, which is an absolute path")));
                    }
                    None => {
                        return Err(refuse(&format!(
                            "needs `{name}`, which nothing has bound on the way here"
                        )));
                    }
                },
            }
        }
        let inside =
            stays_inside(&path).map_err(|reason| refuse(&format!("would be `{path}`, which {reason}")))?;
        Ok(base.join(&inside))
    }
}
