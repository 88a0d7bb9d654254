//! `.gantry/config.toml`. It is read from the operator's checkout at each start and resume.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use super::harness::{Harness, HarnessChoice};
use crate::finding::{Code, Finding, Location, Result};
use crate::git::Snapshot;
use crate::law::config::TimeLimit;
use crate::law::{Law, disk, layout};
use crate::pattern::syntax::StepKind;
use crate::text;

pub const PATH: &str = layout::RUN_CONFIG;

/// The built-in harnesses, in the order in which they are looked for.
const BUILT_IN: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunConfig {
    format_version: Option<u32>,
    pub gate: Option<String>,
    /// Where the gate comes from, if this file sets none.
    #[serde(skip)]
    pub gate_origin: Option<&'static str>,
    /// Prepares a run's own work tree.
    pub setup: Option<String>,
    /// The folder that new work trees go in, counted from the top of the repository.
    work_trees: Option<String>,
    /// The sandbox is on unless this is false. If it is true, it also takes the place of a harness's own.
    pub sandbox: Option<bool>,
    /// What else agents and their code may write to in it.
    pub writable: Vec<String>,
    pub harness: Option<String>,
    /// Harness names by prompt id.
    pub prompt_harness: BTreeMap<String, String>,
    pub harnesses: BTreeMap<String, Harness>,
    pub timeouts: Timeouts,
    /// The first wait after agent steps have failed at once. It doubles.
    #[serde(deserialize_with = "time")]
    pub backoff: Option<Duration>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    #[serde(deserialize_with = "time")]
    agent: Option<Duration>,
    #[serde(deserialize_with = "time")]
    pub gate: Option<Duration>,
    #[serde(deserialize_with = "time")]
    command: Option<Duration>,
}

fn time<'de, D: Deserializer<'de>>(source: D) -> std::result::Result<Option<Duration>, D::Error> {
    let value = toml::Value::deserialize(source)?;
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.parse().map(|limit: TimeLimit| Some(limit.0)).map_err(serde::de::Error::custom)
}

impl Timeouts {
    /// `law_gate` is the `gate_timeout` of the law that the run works under.
    pub fn of(&self, kind: StepKind, law_gate: Option<Duration>) -> Duration {
        match kind {
            StepKind::Agent => self.agent.unwrap_or(Duration::from_hours(2)),
            StepKind::Gate => crate::gate::time_limit(self.gate, law_gate),
            StepKind::Command => self.command.unwrap_or(Duration::from_mins(30)),
        }
    }
}

pub fn parse<T: serde::de::DeserializeOwned>(path: &str, text: &str) -> Result<T> {
    toml::from_str(text).or_else(|cause| {
        let place = cause.span().map_or(Location::file(path), |span| Location::span(path, text, span));
        Finding::new(Code::ParseError, format!("{path}: {}", cause.message()), "correct the file")
            .at(place)
            .stop()
    })
}

impl RunConfig {
    /// The folder that a new work tree of the repository at `root` goes in.
    pub fn work_trees(&self, root: &Path) -> PathBuf {
        let absolute =
            |name| crate::process::inherited(name).map(PathBuf::from).filter(|path| path.is_absolute());
        // An account may have no home, as in some containers.
        let home = absolute("HOME")
            .filter(|home| home.parent().is_some() && home.is_dir() && !home.starts_with(root));
        let home = home.unwrap_or_else(std::env::temp_dir);
        match &self.work_trees {
            Some(folder) => folder.strip_prefix("~/").map_or(root.join(folder), |rest| home.join(rest)),
            None => absolute("XDG_STATE_HOME").unwrap_or(home.join(".local/state")).join("gantry/worktrees"),
        }
    }

    pub fn read(root: &Path) -> Result<Self> {
        let file = root.join(PATH);
        let mut config: Self =
            if file.exists() { parse(PATH, &disk::read_small(&file)?)? } else { Self::default() };
        if let Some(version @ (0 | 2..)) = config.format_version {
            return Finding::new(
                Code::ParseError,
                format!("this gantry reads format 1 of {PATH}, not {version}"),
                "install a newer one",
            )
            .in_file(PATH)
            .stop();
        }
        for (name, built_in) in
            parse::<BTreeMap<String, Harness>>("harnesses.toml", include_str!("harnesses.toml"))?
        {
            let own = config.harnesses.remove(&name).unwrap_or_default();
            config.harnesses.insert(name, own.over(built_in));
        }
        config.gate = config.gate.filter(|gate| !gate.trim().is_empty());
        config.setup = config.setup.filter(|setup| !setup.trim().is_empty());
        config.setup = config.setup.or_else(|| crate::ecosystem::setup_in_place_of_a_loan(root));
        Ok(config)
    }

    /// If this file sets no gate, takes the one that verify would. `files` are those that the run starts from.
    pub fn find_gate(&mut self, files: &Snapshot, in_place: bool) -> Result<()> {
        if self.gate.is_some() {
            return Ok(());
        }
        let law = match Law::read_if_present(files)? {
            // What `init` writes stays uncommitted until the first stamp. In place, an agent could have written it.
            None if !in_place && files.repo.root()?.join(layout::OWN_FOLDER).is_dir() => {
                Law::read_if_present(&files.repo.work_tree()?.0)?
            }
            law => law,
        };
        let (commands, origin) = crate::verify::gates_of_project(law.as_ref(), files)?;
        self.gate = match &commands[..] {
            [] => None,
            [only] => Some(only.clone()),
            // A line end closes a comment that a command may end in.
            several => {
                Some(Vec::from_iter(several.iter().map(|command| format!("({command}\n)"))).join(" && "))
            }
        };
        self.gate_origin = Some(origin);
        Ok(())
    }

    /// An error says what to set.
    pub fn choose_harness(
        &self,
        choice: Option<&HarnessChoice>,
        prompt: Option<&str>,
        search_path: &[PathBuf],
    ) -> std::result::Result<Harness, String> {
        let chosen = match choice {
            Some(HarnessChoice::Command(command)) => {
                let mut harness = Harness::of_command(command);
                let program = command.split_whitespace().find(|word| *word != "exec" && !word.contains('='));
                let program = program.map(crate::file_path::file_name).filter(|name| BUILT_IN.contains(name));
                if let Some(built_in) = program.and_then(|name| self.harnesses.get(name)) {
                    harness.start_as(built_in);
                }
                return Ok(harness);
            }
            Some(HarnessChoice::Name(name)) => Some(name.as_str()),
            None => self.default_harness(search_path),
        };
        let name = prompt.and_then(|id| self.prompt_harness.get(id)).map(String::as_str).or(chosen);
        let Some(name) = name else {
            return Err(format!(
                "no harness is set, and none of {} is on PATH: install one, or pass `--harness-command`",
                BUILT_IN.join(", ")
            ));
        };
        let mut harness = self.harness_named(name)?.clone();
        if let Some(other) = &harness.like {
            harness.inherit(self.harness_named(other)?);
        }
        Ok(harness)
    }

    /// The config's harness, else the first built-in one that is installed.
    pub(super) fn default_harness(&self, search_path: &[PathBuf]) -> Option<&str> {
        let path = std::env::join_paths(search_path).ok();
        let is_installed = |name: &&str| which::which_in(name, path.as_ref(), ".").is_ok();
        self.harness.as_deref().or_else(|| BUILT_IN.into_iter().find(is_installed))
    }

    pub fn harness_named(&self, name: &str) -> std::result::Result<&Harness, String> {
        match self.harnesses.get(name) {
            Some(harness) if !harness.command.trim().is_empty() => Ok(harness),
            Some(_) => Err(format!("the harness `{name}` has no `command` in {}", PATH)),
            None => Err(format!(
                "there is no harness `{name}`: choose from {}, or define it in {}",
                text::list(self.harnesses.keys()),
                PATH
            )),
        }
    }
}
