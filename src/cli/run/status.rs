//! Looking at runs, and halting them from outside.

use serde_json::{Value, json};

use crate::cli::{Exit, context, output};
use crate::finding::{Code, Result};
use crate::git::Repo;
use crate::report::text::{BOLD, DIM};
use crate::run::directory::RunDir;
use crate::run::event::RunStatus;
use crate::run::summary::{self, Summary};
use crate::run::{control, pull_request};
use crate::text::{count, printable};

#[derive(clap::Args)]
pub struct Address {
    /// The run's name, its plan, or the plan's directory
    address: Option<String>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Address,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Address {
    fn run_dir(&self, repo: &Repo) -> Result<RunDir> {
        control::find(repo.root()?, &context::current_dir()?, self.address.as_deref())
    }
}

type Lines = Vec<(&'static str, String)>;

/// The labels that are shown where several runs are listed.
const IN_BRIEF: [&str; 8] = ["problem", "goal", "now", "changed", "cost", "waiting", "position", "question"];

/// Adds the summary to `json`, and returns its lines.
fn describe_work(summary: &Summary, json: &mut Value) -> Lines {
    json["goal"] = json!(summary.goal);
    json["tasks_in_progress"] = json!(summary.tasks);
    json["files_changed"] =
        json!(summary.files.as_ref().map(|(count, paths)| json!({"count": count, "paths": paths})));
    json["closing_words"] = json!(summary.last_words.closing_words);
    json["review"] = json!(summary.last_words.review);
    let lines = [
        ("goal", Some(summary.goal.clone())),
        ("now", summary.task()),
        ("changed", summary.changed_files(printable)),
        ("agent", summary.last_words.closing_words.clone()),
        ("reviewer", summary.review()),
        ("cost", summary.cost.clone()),
    ];
    lines.into_iter().filter_map(|(label, line)| Some((label, line?))).collect()
}

/// A run as JSON, and as labelled lines. One that cannot be resumed still shows what can be read of it.
fn describe(project: &Repo, run_dir: &RunDir) -> (Value, Lines) {
    let (manifest, record) = (run_dir.manifest(), run_dir.last_record());
    let mut json =
        json!({"name": run_dir.name, "status": "unreadable", "book": run_dir.folder.to_string_lossy()});
    let mut lines = Vec::new();
    if let (Ok(manifest), Ok(record)) = (&manifest, &record) {
        lines = describe_work(&Summary::read(project, run_dir, manifest, &record.progress), &mut json);
    }
    if let Ok(record) = &record {
        let (progress, tally) = (&record.progress, &record.progress.tally);
        let is_dead = progress.status == RunStatus::Running && run_dir.holder().is_none();
        let at = progress.stop.as_ref().map_or(&progress.at, |stop| &stop.at);
        let facts = json!({
            "status": if is_dead { "interrupted".to_owned() } else { progress.status.to_string() },
            "position": at.position,
            "step": at.step,
            "task": at.task,
            "stop": progress.stop,
            "waiting_for": summary::waiting_for(progress),
            "question": summary::question(progress),
            "steps": tally.steps,
            "agent_steps": tally.agent_steps,
            "tasks_done": tally.tasks_done,
            "tasks_failed": tally.tasks_failed,
            "usage": tally.usage,
            "updated_at": record.time,
        });
        facts.as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
        if let Some(stop) = progress.stop.as_ref().filter(|_| summary::awaits_audit(progress)) {
            lines.push(("waiting", stop.note.clone()));
        } else if progress.status != RunStatus::Complete {
            lines.push(("position", progress.stop.as_ref().map_or(at.to_string(), ToString::to_string)));
        }
        lines.extend(summary::question(progress).map(|question| ("question", question.to_owned())));
        lines.push((
            "done",
            format!(
                "{}, {} finished, {} failed",
                count(tally.steps as usize, "step"),
                count(tally.tasks_done as usize, "task"),
                tally.tasks_failed
            ),
        ));
        if let Ok(manifest) = &manifest {
            let work_tree = run_dir.checkout(manifest);
            if work_tree.exists() {
                json["work_tree"] = json!(work_tree.to_string_lossy());
                lines.push(("work tree", work_tree.to_string_lossy().into_owned()));
            }
        }
        if let Ok(manifest) = &manifest
            && (is_dead || progress.status.is_halted())
        {
            lines.push(("continue", summary::resume_command(&run_dir.name, manifest, progress, None)));
            lines.extend(summary::advice_on_tests(manifest, progress).map(|advice| ("", advice)));
        }
    }
    match manifest.and_then(|manifest| record.map(|_| manifest)) {
        Ok(manifest) => {
            for (key, value) in [
                ("pattern", Some(manifest.pattern.clone())),
                ("plan", manifest.plan.clone()),
                ("mission", manifest.mission.clone()),
                ("branch", manifest.branch(&run_dir.name)),
                ("request", pull_request::address(run_dir)),
            ] {
                json[key] = value.clone().into();
                lines.extend(value.map(|value| (key, value)));
            }
        }
        Err(error) => {
            json["status"] =
                if error.code == Code::PatternIncompatible { "incompatible" } else { "unreadable" }.into();
            json["problem"] = error.message.clone().into();
            lines.insert(0, ("problem", error.message));
        }
    }
    lines.push(("book", run_dir.folder.display().to_string()));
    (json, lines)
}

fn show(label: &str, text: &str) {
    let mut lines = text.lines().map(printable);
    say!("  {DIM}{label:9}{DIM:#}  {}", lines.next().unwrap_or_default());
    // The bar keeps an agent's line from passing for one of Gantry's, or for a command to a CI runner.
    lines.for_each(|line| say!("  {DIM}{:9}|{DIM:#} {line}", ""));
}

pub fn status(args: Args) -> Result<Exit> {
    let repo = super::project()?;
    let is_one = args.run.address.is_some();
    let run_dirs = if is_one { vec![args.run.run_dir(&repo)?] } else { RunDir::all(repo.root()?) };
    let runs: Vec<_> = run_dirs.iter().map(|run_dir| describe(&repo, run_dir)).collect();
    match (args.json, is_one) {
        (true, true) => output::json(&runs[0].0),
        (true, false) => output::json(&json!({"runs": Vec::from_iter(runs.iter().map(|(json, _)| json))})),
        (false, _) if runs.is_empty() => say!("There are no runs. `gantry <plan>` starts one."),
        (false, _) => {
            for (run_dir, (json, lines)) in run_dirs.iter().zip(&runs) {
                let state = match json["waiting_for"].as_str() {
                    Some(what) => format!("waiting for an {what}"),
                    None => json["status"].as_str().unwrap_or_default().to_owned(),
                };
                say!("{BOLD}{}{BOLD:#} is {state}", run_dir.name);
                // The newest run is the one that people mostly ask about.
                let is_newest = run_dirs.last().is_some_and(|newest| newest.name == run_dir.name);
                for (label, text) in lines.iter().filter(|(label, _)| is_newest || IN_BRIEF.contains(label)) {
                    show(label, text);
                }
            }
        }
    }
    Ok(0)
}

pub fn pause(run: Address) -> Result<Exit> {
    let run_dir = run.run_dir(&super::project()?)?;
    if control::pause(&run_dir)? {
        let progress = run_dir.last_record()?.progress;
        let resume = summary::resume_command(&run_dir.name, &run_dir.manifest()?, &progress, None);
        say!(
            "Run {} will pause when its step has ended. Continue with: {}",
            run_dir.name,
            printable(&resume)
        );
    } else {
        say!("Run {} is not running.", run_dir.name);
    }
    Ok(0)
}

pub fn abort(run: Address) -> Result<Exit> {
    let repo = super::project()?;
    let run_dir = run.run_dir(&repo)?;
    match control::abort(&repo, &run_dir)? {
        RunStatus::Aborted => say!(
            "Run {} is aborted. Its branch, its work tree and its folder in .gantry/runs/ are kept, and `git log {}` has all its work.",
            run_dir.name,
            run_dir.chain_ref()
        ),
        status => say!("Run {} is {status} already.", run_dir.name),
    }
    Ok(0)
}
