//! Runs a gate afresh, on the subject.

mod adapter;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::{Case, Mandate};
use crate::finding::{Attempt, Code, Finding, Result, fail};
use crate::law::mission::{Adapter, Mission};
use crate::law::{disk, layout, paths};
use crate::process::{self, Ending, Excerpt, Needle, Role, Stream};
use crate::text;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// A gate that never stops printing must not fill the disk.
const LONGEST_LOG: usize = 256 << 20;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Overrides the config's.
    pub timeout: Option<Duration>,
    /// Prepares the place where gates run. It is the branch's code too, so it waits as they do.
    pub setup: Option<String>,
    /// Gets the output as it comes.
    pub live: Option<fn(&[u8])>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Gate {
    /// Names the log file.
    pub name: String,
    pub command: String,
    pub success_substring: String,
    pub adapter: Adapter,
    pub env: Vec<(&'static str, String)>,
}

impl Gate {
    pub fn of(mission: &Mission) -> Self {
        Self {
            success_substring: mission.gate_success_substring.clone().unwrap_or_default(),
            adapter: mission.gate_adapter,
            ..Self::plain(&mission.msn_id.to_string(), &mission.gate_command)
        }
    }

    /// A command that need only exit with 0.
    pub fn plain(name: &str, command: &str) -> Self {
        Self {
            name: name.to_owned(),
            command: command.to_owned(),
            success_substring: String::new(),
            adapter: Adapter::Generic,
            env: Vec::new(),
        }
    }

    fn asks_the_same_as(&self, other: &Gate) -> bool {
        let name = other.name.clone();
        Gate { name, ..self.clone() } == *other
    }
}

#[derive(Debug, Clone)]
pub struct Run {
    pub gate: Gate,
    pub ending: Ending,
    pub duration: Duration,
    pub excerpt: Vec<String>,
    /// From the top of the repository.
    pub log_path: String,
    pub output_sha256: String,
    printed_substring: bool,
    /// What the adapter made of the output, if the gate failed.
    diagnostics: Vec<Finding>,
}

impl Run {
    pub fn passed(&self) -> bool {
        self.ending == Ending::Exited(0) && self.printed_substring
    }

    pub fn findings(&self) -> Vec<Finding> {
        const LINES_SHOWN: usize = 20;
        if self.passed() {
            return Vec::new();
        }
        let what = match self.ending {
            Ending::Exited(0) => {
                format!("exited with 0, but did not print `{}`", self.gate.success_substring)
            }
            ending => ending.to_string(),
        };
        let message = format!("the gate `{}` {what}", text::shorten(self.gate.command.trim(), 200));
        let hint = format!(
            "mend what it reports, then run `gantry trace record`; its output is in {}",
            self.log_path
        );
        if self.diagnostics.iter().any(Finding::is_error) && matches!(self.ending, Ending::Exited(1..)) {
            return (self.diagnostics.iter().cloned())
                .map(|finding| Finding { hint: hint.clone(), ..finding })
                .collect();
        }
        let tail = self.excerpt[self.excerpt.len().saturating_sub(LINES_SHOWN)..].to_vec();
        let failure = Finding::new(Code::GateFailed, message, &hint).with_detail(tail);
        let rest = self.diagnostics.iter().cloned().map(|finding| Finding { hint: hint.clone(), ..finding });
        [failure].into_iter().chain(rest).collect()
    }
}

/// Runs the gates of one case. They share a checkout, and the same gate runs once.
pub struct Runner<'a, 'r> {
    case: &'a Case<'r>,
    options: &'a Options,
    place: Option<(PathBuf, Option<TempDir>)>,
    setup: Option<Run>,
    done: Vec<Run>,
}

impl<'a, 'r> Runner<'a, 'r> {
    pub fn new(case: &'a Case<'r>, options: &'a Options) -> Self {
        Self { case, options, place: None, setup: None, done: Vec::new() }
    }

    pub fn run(&mut self, gate: &Gate) -> Result<Run> {
        if let Some(run) = self.done.iter().find(|run| gate.asks_the_same_as(&run.gate)) {
            return Ok(run.clone());
        }
        let directory = match &self.place {
            Some((directory, _)) => directory.clone(),
            None => self.place.insert(place(self.case)?).0.clone(),
        };
        if let Some(command) = self.options.setup.as_ref().filter(|_| self.setup.is_none()) {
            self.setup = Some(self.run_in(&directory, &Gate::plain("setup", command))?);
        }
        if let Some(failed) = self.setup.as_ref().filter(|setup| !setup.passed()) {
            return Ok(failed.clone());
        }
        let run = self.run_in(&directory, gate)?;
        self.done.push(run.clone());
        Ok(run)
    }

    fn run_in(&self, directory: &Path, gate: &Gate) -> Result<Run> {
        let log_name = format!("{}.last.log", gate.name);
        let log_path = format!("{}/gate-logs/{log_name}", layout::TMP);
        let log_file = disk::scratch_folder(self.case.repo.root()?, layout::TMP, "gate-logs")?.join(log_name);
        // Whatever is there may be a link that the branch has planted.
        let _ = std::fs::remove_file(&log_file);
        let mut log = File::create_new(&log_file).trying_to(format_args!("write {log_path}"))?;

        let configured = self.case.law.config.gate_timeout.map(|limit| limit.0);
        let timeout = self.options.timeout.or(configured).unwrap_or(DEFAULT_TIMEOUT);
        let mut needles = [(); 2].map(|()| Needle::new(&gate.success_substring));
        let (mut excerpt, mut stdout, mut logged) = (Excerpt::default(), Vec::new(), 0);
        let mut log_result = Ok(());
        let started = Instant::now();
        let (mut shell, mut hasher) = (process::shell(&gate.command, directory), Sha256::new());
        shell.envs(gate.env.clone());
        let ending = process::supervise(shell, Role::Gate, Some(timeout), |stream, chunk| {
            needles[stream as usize].push(chunk);
            excerpt.push(chunk);
            hasher.update(chunk);
            if stream == Stream::Out && !gate.adapter.is_generic() && stdout.len() < adapter::LONGEST_OUTPUT {
                stdout.extend_from_slice(chunk);
            }
            if logged < LONGEST_LOG && log_result.is_ok() {
                log_result = log.write_all(chunk);
            }
            logged += chunk.len();
            self.options.live.inspect(|show| show(chunk));
        })
        .trying_to("run the gate")?;
        log_result.trying_to(format_args!("write {log_path}"))?;
        if matches!(ending, Ending::Interrupted(_)) {
            return fail(Code::Interrupted, format!("the gate {ending}"), "run the command again");
        }

        let mut run = Run {
            gate: gate.clone(),
            ending,
            duration: started.elapsed(),
            excerpt: excerpt.lines(),
            log_path,
            output_sha256: hex::encode(hasher.finalize()),
            printed_substring: needles.iter().any(|needle| needle.found),
            diagnostics: Vec::new(),
        };
        if !run.passed() {
            run.diagnostics =
                adapter::findings(gate.adapter, &text::decode(&stdout), directory, &self.case.subject)?;
        }
        Ok(run)
    }
}

/// The work tree if it is the subject, else a checkout of the subject.
fn place(case: &Case) -> Result<(PathBuf, Option<TempDir>)> {
    let root = case.repo.root()?;
    if let Some(head) = case.request.head {
        let differences = case.repo.work_tree()?.0.changes_since(&case.subject)?;
        if differences.iter().any(|change| !layout::is_scratch(&change.path)) {
            let checkout = case.repo.temporary_checkout(head)?;
            let directory = checkout.path().canonicalize().trying_to("find the checkout")?;
            return Ok((directory, Some(checkout)));
        }
    }
    Ok((root.to_owned(), None))
}

/// The files that decide what `command` does: scripts that it names, and package.json for `npm`.
pub fn scripts_of(command: &str) -> Vec<String> {
    let mut scripts = Vec::new();
    for step in command.split(['&', '|', ';', '\n']) {
        let words = shlex::split(step).unwrap_or_default();
        let mut words =
            words.iter().map(String::as_str).filter(|word| !word.contains('=') && !word.starts_with('-'));
        scripts.extend(
            match words.next() {
                Some("npm" | "pnpm" | "yarn" | "bun") => Some("package.json"),
                Some("make") => Some("Makefile"),
                Some("sh" | "bash" | "node" | "python" | "python3" | "tsx" | "ruby") => words.next(),
                program => program.filter(|program| program.contains('/')),
            }
            .map(paths::clean),
        );
    }
    scripts
}

/// Scope may allow a change to the gate's own script, but whoever audits should know of it.
pub fn changed_scripts(case: &Case, mandate: &Mandate) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let scripts = scripts_of(&mandate.approved.mission.gate_command);
    for change in case.changes.iter().filter(|change| change.old.is_some() && scripts.contains(&change.path))
    {
        let path = &change.path;
        let commands = |snapshot: &crate::git::Snapshot| {
            let json =
                serde_json::from_str::<serde_json::Value>(&snapshot.read_text(path)?.unwrap_or_default());
            Result::Ok(json.ok().map(|json| json["scripts"].clone()))
        };
        if path != "package.json" || commands(&case.origin)? != commands(&case.subject)? {
            let message = format!("the change edits {path}, which decides what its own gate runs");
            let finding = Finding::new(
                Code::GateScriptChanged,
                message,
                "make sure that the gate still tests what it did",
            );
            findings.push(finding.in_file(path).into_warning());
        }
    }
    Ok(findings)
}
