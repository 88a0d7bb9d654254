//! The task files that a `for` iterates.

use std::path::Path;

use super::context::{RunContext, StepInput};
use super::directory::{LISTS, Stage};
use super::event::RunEvent;
use super::front_matter::{self, FrontMatter};
use super::governance::Governance;
use super::interrupt::Interruptible;
use super::journal::Journal;
use super::refusal;
use super::work_tree::{NewCommit, WorkTree};
use crate::finding::{Context, Finding, Result};
use crate::law::{disk, plan_files};
use crate::pattern::machine::{ActionResult, RunPath, Task};
use crate::pattern::syntax::{Program, Step, StopClass, ValueSlot, Work};

fn describe(error: &Finding) -> String {
    match &error.location {
        Some(at) if at.line > 0 => format!("{} (line {})", error.message, at.line),
        _ => error.message.clone(),
    }
}

pub(super) fn body(path: &Path) -> std::result::Result<String, String> {
    Ok(front_matter::split(&disk::read_small(path).map_err(|error| describe(&error))?).1.to_owned())
}

/// Whether the pattern does what a key of a task's front matter asks for: it refers to the key, also by its
/// variable in a command, or it has that very gate or prompt in a step.
fn is_honoured(program: &Program, key: &str, value: &str) -> bool {
    let names = [format!("task.{key}"), format!("task_{key}")];
    let has_value = |step: &Step| match (key, step.producer().map(|producer| &producer.work)) {
        ("gate", Some(Work::Gate { command: Some(ValueSlot::Literal(word)) }))
        | ("prompt", Some(Work::Agent { prompt: ValueSlot::Literal(word), .. })) => word.text == value,
        _ => false,
    };
    value.trim().is_empty()
        || program.sources.files.iter().any(|file| names.iter().any(|name| file.text.contains(name)))
        || program.all_steps().any(has_value)
}

fn read_task(context: &RunContext, program: &Program, file: RunPath) -> std::result::Result<Task, String> {
    let path = context.path_of(&file);
    let text = disk::read_small(&path).map_err(|error| describe(&error))?;
    let body = front_matter::split(&text).1;
    let FrontMatter { gate, prompt } =
        front_matter::read(&path.to_string_lossy(), &text).map_err(|error| describe(&error))?;
    if let Some(id) = &prompt
        && program.sources.prompt_anywhere(0, id).is_none()
    {
        return Err(format!("{} names the prompt `{id}`, which this run does not have", path.display()));
    }
    if let Some((key, value)) = [("gate", &gate), ("prompt", &prompt)].into_iter().find_map(|(key, value)| {
        Some((key, value.as_deref().filter(|value| !is_honoured(program, key, value))?))
    }) {
        return Err(format!(
            "{} names the {key} `{value}`, but no step of this pattern uses `{{{{task.{key}}}}}`; remove the key, or run a pattern that uses it",
            path.display()
        ));
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let heading = body.lines().find(|line| !line.trim().is_empty()).and_then(|line| line.strip_prefix("# "));
    let title = heading.map_or(name.clone(), |heading| crate::text::shorten(heading.trim(), 100));
    Ok(Task { title, name, file, gate, prompt })
}

/// Fixes the order of the tasks in `directory` as list number `list`. A file in place of the
/// directory is a list of one.
pub(super) fn list(
    context: &RunContext,
    program: &Program,
    list: u64,
    directory: &RunPath,
) -> Result<ActionResult> {
    let path = context.path_of(directory);
    let names = match plan_files::names_in(&path) {
        Ok(names) => names,
        Err(_) if path.is_file() => vec![String::new()],
        Err(_) => {
            let note = format!("the directory of tasks is absent: {directory}");
            return Ok(ActionResult::Listed(Err((StopClass::Absence, note))));
        }
    };
    // A broken task is better found now than after hours of work on the others.
    if let Some(problem) =
        names.iter().find_map(|name| read_task(context, program, directory.join(name)).err())
    {
        return Ok(ActionResult::Listed(Err((StopClass::Step, problem))));
    }
    let json = serde_json::Value::from(&names[..]).to_string();
    disk::write(&context.run_dir.folder, &format!("{LISTS}/{list}.json"), json)?;
    Ok(ActionResult::Listed(Ok(names.len())))
}

pub(super) fn open(
    context: &RunContext,
    journal: &mut Journal,
    list: u64,
    index: usize,
    directory: &RunPath,
) -> Result<ActionResult> {
    const READING: &str = "read a list of tasks";
    let bytes = crate::files::read(&context.run_dir.folder.join(format!("{LISTS}/{list}.json")))
        .trying_to(READING)?;
    let names: Vec<&serde_json::value::RawValue> = serde_json::from_slice(&bytes).trying_to(READING)?;
    let name: String =
        serde_json::from_str(names.get(index).map_or("", |name| name.get())).trying_to(READING)?;
    let file = directory.join(&name);
    if !context.path_of(&file).exists() {
        journal.note(format!("the task {file} has been deleted, so it is skipped"));
        return Ok(ActionResult::Opened(Ok(None)));
    }
    // This task must not be shown what an earlier task's gate found, or what its agents claimed.
    context.write_step_input(StepInput::Findings, b"")?;
    journal.progress_mut().account.claims.clear();
    Ok(ActionResult::Opened(read_task(context, journal.program(), file).map(Some)))
}

/// Commits a finished task's work, or sets a failed task's aside, back to the boundary `began`.
pub(super) fn close(
    context: &RunContext,
    journal: &mut Journal,
    work_tree: &mut WorkTree,
    governance: &Governance,
    task: Task,
    failure: Option<String>,
    began: &str,
) -> Interruptible<()> {
    let mut commit = None;
    if failure.is_some() {
        journal.progress_mut().tally.tasks_failed += 1;
        work_tree.restore(journal, began, &format!("the changes of the failed task {}", task.name))?;
    } else {
        // A merge is one commit, however many tasks its pattern has.
        if journal.progress().stage == Stage::Work {
            refusal::stop_if_leaking(context, journal, work_tree)?;
            // No gate step has asked verify, and the next tasks would build on work that cannot land.
            refusal::stop_if_unlawful(context, journal, work_tree, governance)?;
            commit =
                work_tree.commit(journal, &NewCommit { subject: &task.title, merges: None, governance })?;
        }
        journal.progress_mut().tally.tasks_done += 1;
    }
    journal.record(RunEvent::TaskFinished {
        position: journal.progress().at.position.clone(),
        task: task.name,
        failure,
        commit: commit.map(|id| id.to_string()),
    });
    Ok(())
}
