//! The loop: ask the machine, write a checkpoint, have a part do the action, and hand back the result.

use super::context::RunContext;
use super::directory::{RunDir, RunLock, RunProgress, Stage};
use super::event::{RunEvent, RunStatus, Watcher};
use super::governance::Governance;
use super::interrupt::{Halt, Interrupt, Interruptible};
use super::journal::Journal;
use super::merge::{Attempts, Lander, LandingState};
use super::step::{self, StepRunner};
use super::work_tree::{self, WorkTree};
use super::{ResumeFrom, RunSettings, control, recovery, remote, tasks};
use crate::finding::{Code, Result, fail};
use crate::git::Repo;
use crate::pattern::machine::{Action, ActionResult, Stop};
use crate::pattern::syntax::StopClass;
use crate::process::Catcher;
use crate::text;

/// Runs until the run ends or halts. An error means that it could not start.
pub fn drive(
    project: &Repo,
    run_dir: &RunDir,
    _lock: &RunLock,
    settings: &RunSettings,
    watcher: &mut dyn Watcher,
) -> Result<RunProgress> {
    // The manifest is read first, because it says whether this version can read the journal.
    let manifest = run_dir.manifest()?;
    super::admission::check_allowed_tests(manifest.mission.as_deref(), settings)?;
    let mut progress = run_dir.last_record()?.progress;
    if progress.status == RunStatus::Complete && settings.resume_from == ResumeFrom::Checkpoint {
        if settings.answer.is_some() {
            let message = format!("run {} is complete, so no agent would read the answer", run_dir.name);
            return fail(Code::InvalidArgument, message, "leave `--answer` out, or start a new run");
        }
        // The last process may have been killed before it had pushed.
        remote::publish(project, run_dir, &progress, settings)?;
    } else {
        let signals = Catcher::new();
        let (context, boundaries) = recovery::open(project, run_dir, manifest, &mut progress, settings)?;
        let driver = Driver {
            context: &context,
            journal: Journal::open(&context, progress, watcher)?,
            work_tree: WorkTree::new(&context, boundaries)?,
            governance: Governance::new(&context),
            steps: StepRunner::new(&context, signals),
            attempts: Attempts::default(),
        };
        progress = driver.run_to_end()?;
    }
    if progress.status == RunStatus::Complete
        && let Some(message) = work_tree::retire(project, run_dir)
    {
        watcher.event(&RunEvent::Note { message });
    }
    Ok(progress)
}

struct Driver<'a> {
    context: &'a RunContext<'a>,
    journal: Journal<'a>,
    work_tree: WorkTree<'a>,
    governance: Governance<'a>,
    steps: StepRunner<'a>,
    attempts: Attempts,
}

impl<'a> Driver<'a> {
    fn run_to_end(mut self) -> Result<RunProgress> {
        let recorded = match self.run() {
            Ok(()) => self.journal.end(RunStatus::Complete, None),
            Err(Interrupt::Halt(halt)) => self.record_halt(halt),
            Err(Interrupt::Error(error)) => Err(error),
        };
        if let Err(error) = recorded {
            self.journal.end_after_error(&error.message)?;
        }
        Ok(self.journal.progress().clone())
    }

    /// Returns `Ok` when the run is complete.
    fn run(&mut self) -> Interruptible<()> {
        recovery::recover(self.context, &mut self.journal, &mut self.work_tree, &mut self.governance)?;
        self.prepare_work_tree()?;
        loop {
            if self.journal.progress().stage != Stage::Land {
                let action = self.journal.machine().next();
                self.update_location();
                self.perform(action)?;
                continue;
            }
            self.update_location();
            self.begin_action()?;
            self.attempts.wait_for_turn(self.context, &mut self.journal, &self.steps)?;
            if !self.journal.progress().is_set_up {
                self.prepare_work_tree()?;
            } else if self.advance_landing()? == LandingState::Complete {
                return Ok(());
            }
        }
    }

    fn prepare_work_tree(&mut self) -> Interruptible<()> {
        self.steps.set_up(&mut self.journal, &mut self.work_tree, &self.governance)?;
        Ok(self.work_tree.protect_ignored(&mut self.journal)?)
    }

    fn update_location(&mut self) {
        let program = self.journal.program();
        let progress = self.journal.progress_mut();
        progress.at = progress.position.location(program);
    }

    /// Halts if that was asked for. Otherwise writes the checkpoint that the action can be redone from.
    fn begin_action(&mut self) -> Interruptible<()> {
        self.steps.halt_if_requested()?;
        Ok(self.journal.checkpoint()?)
    }

    fn perform(&mut self, action: Action) -> Interruptible<()> {
        // These two change no file, so they need no checkpoint.
        if !matches!(action, Action::Stop(_) | Action::Hooked(_)) {
            self.begin_action()?;
        }
        let Self { context, journal, work_tree, governance, steps, .. } = self;
        let reply = match action {
            Action::Stop(stop) => return Err(Halt::Stop(stop.into()).into()),
            Action::Hooked(pattern) => {
                if let Some(stop) = journal.progress().position.handling.clone() {
                    journal.record(RunEvent::Hook { pattern: pattern.to_owned(), stop });
                }
                return Ok(());
            }
            Action::Finish => return self.lander().finish_pattern(),
            Action::Produce(step, producer) => steps.run(step, producer, journal, work_tree, governance)?,
            Action::Restore(boundary) => {
                work_tree.restore(journal, &boundary, "what `restore` discarded")?;
                ActionResult::Done
            }
            Action::ObservePlan => ActionResult::Plan(journal.observe_plan()?),
            Action::Reread { place, values } => {
                ActionResult::Value(step::read_value(&context.path_of(&place), values).ok().flatten())
            }
            Action::List { list, directory } => tasks::list(context, journal.program(), list, &directory)?,
            Action::OpenTask { list, index, directory } => {
                tasks::open(context, journal, list, index, &directory)?
            }
            Action::CloseTask { task, failure, began } => {
                tasks::close(context, journal, work_tree, governance, task, failure, &began)?;
                ActionResult::Done
            }
        };
        journal.machine().apply(reply);
        Ok(())
    }

    fn lander(&mut self) -> Lander<'_, 'a> {
        Lander::new(self.context, &mut self.journal, &mut self.work_tree, &mut self.governance)
    }

    fn advance_landing(&mut self) -> Interruptible<LandingState> {
        let Self { context, journal, work_tree, governance, steps, attempts } = self;
        Lander::new(context, journal, work_tree, governance).advance(steps, attempts)
    }

    fn record_halt(&mut self, halt: Halt) -> Result<()> {
        let at = self.journal.progress().at.clone();
        let here = |note: String| Stop { class: None, note, at };
        // `gantry abort` writes its request and then sends a signal, which by itself would be a pause.
        let is_aborted = matches!(control::requested(self.context.run_dir), Some(Halt::Abort));
        let (status, mut stop) = match halt {
            Halt::Pause(note) if !is_aborted => (RunStatus::Paused, here(note)),
            Halt::Pause(_) | Halt::Abort => (RunStatus::Aborted, here(control::ABORTED.to_owned())),
            Halt::Stop(stop) => (RunStatus::Stopped, *stop),
            Halt::Blocked(class, note) => (RunStatus::Stopped, self.journal.machine().blocked(class, note)),
        };
        if status == RunStatus::Stopped
            && let Stage::Merge { conflicts, .. } = &self.journal.progress().stage
        {
            stop.class = Some(StopClass::Merge);
            stop.note = format!(
                "the conflicts in {} are not resolved, and both branches are intact: {}",
                text::list(conflicts),
                stop.note
            );
        }
        self.journal.end(status, Some(stop))
    }
}
