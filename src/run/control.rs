//! Finding a run, and telling it from outside to pause or to give up.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::directory::{RunDir, RunLock, RunWriter};
use super::event::{RunEvent, RunStatus};
use super::inputs;
use super::interrupt::Halt;
use super::wait::wait_until;
use super::work_tree;
use crate::finding::{Code, Context, Result, fail};
use crate::git::Repo;
use crate::pattern::machine::Stop;
use crate::{process, text};

const REQUEST: &str = ".git/request";
pub(super) const ABORTED: &str = "the operator aborted the run";

/// Finds a run by name, plan path or plan directory. With no address, finds the one run that is unfinished.
pub fn find(root: &Path, here: &Path, address: Option<&str>) -> Result<RunDir> {
    let mut run_dirs = RunDir::all(root);
    if let Some(address) = address {
        if let Some(run_dir) = run_dirs.iter().find(|run_dir| run_dir.name == address) {
            return Ok(run_dir.clone());
        }
        let typed = here.join(address);
        let wanted =
            inputs::address(root, &typed.canonicalize().unwrap_or_else(|_| typed.components().collect()));
        let is_for = |plan: &String| *plan == wanted || Path::new(plan).parent() == Some(Path::new(&wanted));
        run_dirs.retain(|run_dir| run_dir.plan().as_ref().is_some_and(is_for));
        if run_dirs.is_empty() {
            let hint = if typed.exists() {
                format!("start a fresh run with `gantry {}`", text::shell_word(address))
            } else {
                "`gantry status` lists the runs, and `gantry <plan>` starts a fresh one".to_owned()
            };
            return fail(Code::InvalidArgument, format!("no run has the name or the plan {address}"), hint);
        }
    }
    let is_over =
        |run_dir: &&RunDir| run_dir.last_record().is_ok_and(|record| record.progress.status.is_over());
    match (&run_dirs.iter().filter(|run_dir| !is_over(run_dir)).collect::<Vec<_>>()[..], run_dirs.last()) {
        (&[run_dir], _) | ([], Some(run_dir)) => Ok(run_dir.clone()),
        ([], None) => fail(Code::InvalidArgument, "there are no runs here", "start one with `gantry <plan>`"),
        (open, _) => fail(
            Code::InvalidArgument,
            format!("several runs are unfinished: {}", text::list(open.iter().map(|run_dir| &run_dir.name))),
            "name one",
        ),
    }
}

pub(super) fn requested(run_dir: &RunDir) -> Option<Halt> {
    match &crate::files::read(&run_dir.folder.join(REQUEST)).ok()?[..] {
        b"abort" => Some(Halt::Abort),
        _ => Some(Halt::Pause("the operator paused the run".to_owned())),
    }
}

pub(super) fn clear(run_dir: &RunDir) {
    let _ = fs::remove_file(run_dir.folder.join(REQUEST));
}

/// Asks the run to pause when its current step has ended. Returns false if nothing is running.
pub fn pause(run_dir: &RunDir) -> Result<bool> {
    let is_running = run_dir.holder().is_some();
    if is_running {
        fs::write(run_dir.folder.join(REQUEST), "pause").trying_to("ask the run to pause")?;
    }
    Ok(is_running)
}

/// Has a killed run go on from the commits and files as they are, as a paused one does. The step
/// that was in flight runs again, and what it left in the work tree is not undone.
pub fn keep_changes(run_dir: &RunDir, _lock: &RunLock) -> Result<()> {
    let manifest = run_dir.manifest()?;
    let mut progress = run_dir.last_record()?.progress;
    if !progress.in_flight || progress.status == RunStatus::Aborted {
        return Ok(());
    }
    process::end_leftovers(&run_dir.mark());
    let mut writer = RunWriter::open(run_dir)?;
    writer.restore_state(&progress)?;
    progress.in_flight = false;
    let message = "the operator chose to keep the commits and files as they are".to_owned();
    writer.append(&[RunEvent::Note { message }], &manifest, &progress)
}

/// Ends the run for good, and its step with it. All its work is kept. Returns how it ended.
pub fn abort(project: &Repo, run_dir: &RunDir) -> Result<RunStatus> {
    let manifest = run_dir.manifest()?;
    if let Some(holder) = run_dir.holder() {
        fs::write(run_dir.folder.join(REQUEST), "abort").trying_to("ask the run to abort")?;
        crate::os::processes::terminate(holder);
        wait_until(Duration::from_secs(60), || run_dir.holder().is_none());
    }
    let _lock = run_dir.lock()?;
    let mut progress = run_dir.last_record()?.progress;
    if !progress.status.is_over() {
        process::end_leftovers(&run_dir.mark());
        if !manifest.in_place && (progress.in_flight || run_dir.work_tree().exists()) {
            let mut boundaries = work_tree::open(project, run_dir, &manifest, &mut progress)?;
            boundaries.capture("Abort")?;
            // The operator may have committed in the checkout.
            if !progress.in_flight {
                boundaries.keep(progress.tip.0)?;
            }
        }
        let stop = Stop { class: None, note: ABORTED.to_owned(), at: progress.at.clone() };
        let event = progress.end(RunStatus::Aborted, Some(stop));
        RunWriter::open(run_dir)?.append(&[event], &manifest, &progress)?;
    }
    Ok(progress.status)
}
