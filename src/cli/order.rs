//! The arguments that say what a mission is to be.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::context;
use crate::finding::{Code, Result};
use crate::git::Repo;
use crate::law::allowance::Allowance;
use crate::law::mission::MissionId;
use crate::law::{disk, document, plan_files};
use crate::legislate::answers;
use crate::legislate::draft;
use crate::legislate::order::Order;
use crate::text;

#[derive(clap::Args)]
pub struct IntentArgs {
    /// What the work is for, such as "Fix the login spinner", or a plan's file, such as plan.md [default: standard input]
    intent: Vec<String>,
    /// Read the intent from this file, or from the files in this folder; `-` is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "intent")]
    intent_file: Option<PathBuf>,
    /// The skill, which is the area of the repository that the work is in, as .gitagent/foreman/MANIFEST.yaml names it [default: the one that the intent names]
    #[arg(long, value_name = "KEY")]
    skill_key: Option<String>,
    /// The gate, which is the shell command that the work must pass [default: the first of the skill's gate_commands]
    #[arg(long, value_name = "COMMAND")]
    gate_command: Option<String>,
    /// A path that the work is expected to touch, from the top of the repository; repeat for more
    #[arg(long, value_name = "PATH", num_args = 1..)]
    path: Vec<String>,
}

fn read_intent() -> Result<String> {
    let bytes = document::read_stream("standard input", std::io::stdin(), Code::InvalidArgument)?;
    Ok(text::decode(&bytes).into_owned())
}

impl IntentArgs {
    /// The path of a plan says nothing about the work, so an intent that is only that stands for its words.
    fn named_plan(&self) -> Option<&Path> {
        let [word] = &self.intent[..] else { return None };
        let is_prose =
            [".md", ".markdown", ".txt"].iter().any(|ending| word.to_lowercase().ends_with(ending));
        Some(Path::new(word)).filter(|path| is_prose && path.is_file())
    }

    pub fn order(&self, repo: &Repo) -> Result<Order> {
        let is_piped = self.intent.is_empty() && !std::io::stdin().is_terminal();
        let intent = match self.intent_file.as_deref().or(self.named_plan()) {
            Some(path) if path.as_os_str() == "-" => read_intent()?,
            Some(path) => plan_files::words(path)?,
            None if is_piped => read_intent()?,
            None => self.intent.join(" "),
        };
        Ok(Order {
            intent,
            skill_key: self.skill_key.clone(),
            gate_command: self.gate_command.clone(),
            paths: self
                .path
                .iter()
                .map(|typed| context::path_from_top(repo, typed))
                .collect::<Result<_>>()?,
            ..Order::default()
        })
    }
}

#[derive(clap::Args)]
pub struct OrderArgs {
    #[command(flatten)]
    intent: IntentArgs,
    /// The mission's id [default: the next free one]
    #[arg(long, value_name = "MSN-ID")]
    msn: Option<MissionId>,
    /// Text that the gate's output must contain
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    gate_success_substring: Option<String>,
    /// A YAML or JSON file that narrows the paths and imports of the skill, as `gantry contract propose` prints it
    #[arg(long, value_name = "FILE")]
    contract_file: Option<PathBuf>,
    /// A JSON or YAML list of answers to the questions that `gantry interrogate` prints
    #[arg(long, visible_alias = "answers", value_name = "FILE")]
    interrogation_file: Option<PathBuf>,
}

fn parsed<T>(path: &Option<PathBuf>, parse: fn(&str, &str) -> Result<T>) -> Result<Option<T>> {
    path.as_ref().map(|path| parse(&path.to_string_lossy(), &disk::read_small(path)?)).transpose()
}

impl OrderArgs {
    pub fn order(&self, repo: &Repo) -> Result<Order> {
        let terms = parsed(&self.contract_file, draft::parse_contract)?;
        let paths = terms.as_ref().map(|terms| terms.allow_paths.clone()).unwrap_or_default();
        Ok(Order {
            allowance: Allowance { paths, ..Allowance::default() },
            id: self.msn,
            gate_success_substring: self.gate_success_substring.clone(),
            contract: terms.map(|terms| terms.contract),
            answers: parsed(&self.interrogation_file, answers::parse)?.unwrap_or_default(),
            ..self.intent.order(repo)?
        })
    }
}
