//! Runs a worker under a mission, judges what it changed, and logs the result.

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use super::baseline::WorkerBaseline;
use super::environment;
use crate::authority::ActiveMission;
use crate::finding::{Code, Context, Finding, Result};
use crate::law::evidence::{EntryId, EvidenceLog, GateRunBinding, LogEntry};
use crate::process::{self, ChildRole, Ending, Excerpt, Stream};
use crate::secrets::StreamMasker;
use crate::text::shell_word;
use crate::verify::ChangeContext;

pub struct Worker<'a> {
    /// The program and its arguments. Never empty.
    pub command: &'a [OsString],
    pub directory: &'a Path,
    pub time_limit: Option<Duration>,
}

pub struct WorkerResult {
    /// OpenGantry's name for the result, and its exit code.
    pub status: &'static str,
    pub exit: u8,
    pub ending: Ending,
    pub duration: Duration,
    /// `None` if the worker recorded its own evidence.
    pub entry: Option<EntryId>,
    pub changed: Vec<String>,
    pub findings: Vec<Finding>,
    /// Why the log could not be written, for a worker that has failed anyway.
    pub log_problem: Option<String>,
}

pub fn exec(
    before: &ChangeContext,
    mission: &ActiveMission,
    worker: &Worker,
    mut show: impl FnMut(Stream, &[u8]),
) -> Result<WorkerResult> {
    let baseline = WorkerBaseline::begin(before, mission)?;
    let words: Vec<String> = worker.command.iter().map(|word| shell_word(&word.to_string_lossy())).collect();
    let mut command = process::command(&worker.command[0], worker.directory);
    command.args(&worker.command[1..]).envs(environment(&before.authority, mission)?);
    before.authority.repo.learn_secrets();
    let mut shown = [StreamMasker::new(), StreamMasker::new()];
    let mut excerpt = Excerpt::default();
    let started = Instant::now();
    let ending = process::supervise(command, ChildRole::Worker, worker.time_limit, |stream, chunk| {
        excerpt.push(chunk);
        show(stream, &shown[stream as usize].push(chunk));
    });
    for stream in [Stream::Out, Stream::Err] {
        show(stream, &shown[stream as usize].finish());
    }
    // The worker may have written a `.env` file.
    before.authority.repo.learn_secrets_anew();
    let ending = ending.trying_to(format_args!("start {}", words[0]))?;
    let duration = started.elapsed();

    let judgement = baseline.end();
    let (status, exit) = match &judgement {
        Ok(judgement) => status(ending, &judgement.findings),
        Err(_) => ("runtime_error", 2),
    };
    let binding =
        judgement.as_ref().ok().map(|judged| GateRunBinding { passed: exit == 0, ..judged.binding.clone() });
    // After a worker that wrapped up by itself, one more entry would only leave the work tree dirty.
    let needs_entry = exit != 0 || !judgement.as_ref().is_ok_and(|judged| judged.is_wrapped_up);
    let entry = needs_entry.then(EntryId::random);
    let mut logged = Ok(());
    if let Some(id) = &entry {
        let headline = format!("{} worker {ending}: {status}", mission.id());
        let entry = LogEntry {
            id,
            headline: &headline,
            command: &words.join(" "),
            output: &excerpt.lines(),
            binding: binding.as_ref(),
        };
        let repo = before.authority.repo;
        logged =
            entry.append_to(EvidenceLog::with_room(&before.authority.law.config, mission.id(), repo), repo);
    }
    let judgement = judgement?;
    let log_problem = match logged {
        Ok(()) => None,
        // A worker that spoilt the log must not hide its other violations by that.
        Err(error) if exit != 0 => Some(error.message),
        Err(error) => return Err(error),
    };
    Ok(WorkerResult {
        status,
        exit,
        ending,
        duration,
        entry,
        changed: judgement.changed,
        findings: judgement.findings,
        log_problem,
    })
}

/// OpenGantry's statuses and exit codes, in its order of precedence.
fn status(ending: Ending, findings: &[Finding]) -> (&'static str, u8) {
    match ending {
        _ if findings.iter().any(|finding| finding.code == Code::ForbiddenZone) => {
            ("forbidden_zone_violation", 3)
        }
        _ if !findings.is_empty() => ("contract_violation", 3),
        Ending::TimedOut(_) => ("timeout", 124),
        Ending::Interrupted(signal) => ("worker_failed", 128 + signal as u8),
        Ending::Exited(0) => ("success", 0),
        _ => ("worker_failed", 1),
    }
}
