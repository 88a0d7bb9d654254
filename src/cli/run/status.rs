//! Looking at runs, and halting them from outside.

use serde_json::{Value, json};

use crate::cli::{Exit, context, output};
use crate::finding::{Code, Result};
use crate::git::Repo;
use crate::report::text::{BOLD, DIM};
use crate::run::book::{Book, Status};
use crate::run::control;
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
    fn book(&self, repo: &Repo) -> Result<Book> {
        control::find(repo.root()?, &context::current_dir()?, self.address.as_deref())
    }
}

/// A run as JSON, and as labelled lines. One that cannot be resumed still shows what can be read of it.
fn describe(book: &Book) -> (Value, Vec<(&'static str, String)>) {
    let (pin, record) = (book.pin(), book.last_record());
    let mut json = json!({"name": book.name, "status": "unreadable", "book": book.folder.to_string_lossy()});
    let mut lines = Vec::new();
    if let Ok(record) = &record {
        let (progress, tally) = (&record.progress, &record.progress.tally);
        let is_dead = progress.status == Status::Running && book.holder().is_none();
        let at = progress.stop.as_ref().map_or(&progress.at, |stop| &stop.at);
        let facts = json!({
            "status": if is_dead { "interrupted".to_owned() } else { progress.status.to_string() },
            "position": at.position,
            "step": at.step,
            "task": at.task,
            "stop": progress.stop,
            "steps": tally.steps,
            "agent_steps": tally.agent_steps,
            "tasks_done": tally.tasks_done,
            "tasks_failed": tally.tasks_failed,
            "usage": tally.usage,
            "updated_at": record.time,
        });
        facts.as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
        lines.extend(
            (progress.status != Status::Complete)
                .then(|| ("position", progress.stop.as_ref().map_or(at.to_string(), ToString::to_string))),
        );
        lines.push((
            "done",
            format!(
                "{}, {} finished, {} failed",
                count(tally.steps as usize, "step"),
                count(tally.tasks_done as usize, "task"),
                tally.tasks_failed
            ),
        ));
        lines.extend((tally.usage != Default::default()).then(|| ("usage", tally.usage.to_string())));
        lines.extend(
            (pin.is_ok() && (is_dead || matches!(progress.status, Status::Paused | Status::Stopped)))
                .then(|| ("continue", format!("gantry resume {}", book.name))),
        );
    }
    match pin.and_then(|pin| record.map(|_| pin)) {
        Ok(pin) => {
            for (key, value) in [
                ("pattern", Some(pin.pattern.clone())),
                ("plan", pin.plan.clone()),
                ("mission", pin.mission.clone()),
                ("branch", pin.branch(&book.name)),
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
    lines.push(("book", book.folder.display().to_string()));
    (json, lines)
}

pub fn status(args: Args) -> Result<Exit> {
    let repo = super::project()?;
    let is_one = args.run.address.is_some();
    let books = if is_one { vec![args.run.book(&repo)?] } else { Book::all(repo.root()?) };
    let runs: Vec<_> = books.iter().map(describe).collect();
    match (args.json, is_one) {
        (true, true) => output::json(&runs[0].0),
        (true, false) => output::json(&json!({"runs": Vec::from_iter(runs.iter().map(|(json, _)| json))})),
        (false, _) if runs.is_empty() => say!("There are no runs. `gantry <plan>` starts one."),
        (false, _) => {
            for (book, (json, lines)) in books.iter().zip(&runs) {
                say!("{BOLD}{}{BOLD:#} is {}", book.name, json["status"].as_str().unwrap_or_default());
                for (label, line) in lines
                    .iter()
                    .filter(|(label, _)| is_one || ["problem", "position", "usage"].contains(label))
                {
                    say!("  {DIM}{label:8}{DIM:#}  {}", printable(line));
                }
            }
        }
    }
    Ok(0)
}

pub fn pause(run: Address) -> Result<Exit> {
    let book = run.book(&super::project()?)?;
    match control::pause(&book)? {
        true => {
            say!("Run {0} will pause when its step has ended. Continue with: gantry resume {0}", book.name)
        }
        false => say!("Run {} is not running.", book.name),
    }
    Ok(0)
}

pub fn abort(run: Address) -> Result<Exit> {
    let repo = super::project()?;
    let book = run.book(&repo)?;
    match control::abort(&repo, &book)? {
        Status::Aborted => say!(
            "Run {} is aborted. Its branch, work tree and book are kept, and `git log {}` has all its work.",
            book.name,
            book.chain_ref()
        ),
        status => say!("Run {} is {status} already.", book.name),
    }
    Ok(0)
}
