//! The run's progress, and the checkpoints that make it permanent, show it and push it.

use std::path::Path;

use super::context::RunContext;
use super::directory::{RunProgress, RunWriter, STEPS, TreeWriter};
use super::event::{RunEvent, RunStatus, Watcher};
use super::{account, plan, remote};
use crate::finding::{Context, Result};
use crate::git::{ExactPaths, Oid};
use crate::pattern::machine::{Machine, Stop};
use crate::pattern::syntax::{Program, StepKind, StopClass};
use crate::text;

pub(super) struct Journal<'a> {
    context: &'a RunContext<'a>,
    writer: RunWriter,
    watcher: &'a mut dyn Watcher,
    /// What the next checkpoint will hold.
    progress: RunProgress,
    /// The events since the last checkpoint.
    pending: Vec<RunEvent>,
    /// The last commit of the run directory that went to the remote.
    last_pushed: Option<Oid>,
    has_told_of_leak: bool,
}

impl<'a> Journal<'a> {
    pub fn open(
        context: &'a RunContext<'a>,
        progress: RunProgress,
        watcher: &'a mut dyn Watcher,
    ) -> Result<Self> {
        let writer = RunWriter::open(context.run_dir)?;
        let last_pushed = context.project.resolve(&remote::pushed_ref(&context.run_dir.name))?;
        Ok(Self {
            context,
            writer,
            watcher,
            progress,
            pending: Vec::new(),
            last_pushed,
            has_told_of_leak: false,
        })
    }

    pub fn progress(&self) -> &RunProgress {
        &self.progress
    }

    /// A change is lost in a kill, unless a checkpoint follows it.
    pub fn progress_mut(&mut self) -> &mut RunProgress {
        &mut self.progress
    }

    /// The program that the position points into.
    pub fn program(&self) -> &'a Program {
        self.context.programs.of(&self.progress.stage)
    }

    pub fn machine(&mut self) -> Machine<'a, '_> {
        Machine { program: self.program(), position: &mut self.progress.position }
    }

    /// The next checkpoint keeps the event, and shows it.
    pub fn record(&mut self, event: RunEvent) {
        self.pending.push(event);
    }

    pub fn note(&mut self, message: impl Into<String>) {
        self.record(RunEvent::Note { message: message.into() });
    }

    /// For what is shown at once, and not kept.
    pub fn watcher(&mut self) -> &mut dyn Watcher {
        self.watcher
    }

    /// The folder for the current step's log and prompt, as a path from the run directory. It has the
    /// number of the last journal line, so a step that runs again gets another.
    pub fn step_folder(&self) -> String {
        format!("{STEPS}/{:06}-{}", self.line_number(), text::slug(&self.progress.at.step))
    }

    pub fn line_number(&self) -> u64 {
        self.writer.last_line_number()
    }

    /// Once this has returned, what came before is never done again.
    pub fn checkpoint(&mut self) -> Result<()> {
        let context = self.context;
        self.progress.in_flight = self.progress.status == RunStatus::Running;
        plan::track(context, self.writer.store(), &mut self.progress)?;
        account::update_files(context.project, &mut self.progress)?;
        self.progress.state = Some(self.writer.save_state(&self.progress)?);
        self.writer.append(&self.pending, &context.manifest, &self.progress)?;

        let should_push = self.pending.iter().any(is_worth_pushing);
        // The end is shown after the push, since a push that fails changes how the run ends.
        let (endings, others): (Vec<_>, Vec<_>) =
            self.pending.drain(..).partition(|event| matches!(event, RunEvent::Ended { .. }));
        for event in &others {
            self.watcher.event(event);
        }
        if should_push {
            self.last_pushed = remote::push(
                context.project,
                context.run_dir,
                &self.progress,
                context.settings,
                self.last_pushed,
                &mut |message| {
                    if !std::mem::replace(&mut self.has_told_of_leak, true) {
                        self.watcher.event(&RunEvent::Note { message });
                    }
                },
            )?;
        }
        for event in &endings {
            self.watcher.event(event);
        }
        Ok(())
    }

    /// Writes the last checkpoint of this process.
    pub fn end(&mut self, status: RunStatus, stop: Option<Stop>) -> Result<()> {
        // Resuming takes the files as they are then, and a complete run has moved the user's.
        let checkout =
            if status == RunStatus::Complete { &self.context.run_dir.project } else { &self.context.root };
        for folder in [checkout, &self.context.run_dir.folder] {
            crate::os::sync_file_system(folder).trying_to(format_args!("sync {}", folder.display()))?;
        }
        let event = self.progress.end(status, stop);
        self.record(event);
        self.checkpoint()
    }

    /// Ends the run after the run directory or git could not be written. The last checkpoint stands,
    /// and is marked as stopped if even that can be written.
    pub fn end_after_error(&mut self, cause: &str) -> Result<()> {
        self.progress = self.context.run_dir.last_record()?.progress;
        let stop =
            Stop { class: Some(StopClass::Record), note: cause.to_owned(), at: self.progress.at.clone() };
        let event = self.progress.end(RunStatus::Stopped, Some(stop));
        let _ = self.writer.append(std::slice::from_ref(&event), &self.context.manifest, &self.progress);
        self.watcher.event(&event);
        Ok(())
    }

    /// Puts `state/` back as the last checkpoint had it.
    pub fn restore_state(&mut self) -> Result<()> {
        self.writer.restore_state(&self.progress)
    }

    /// Keeps these files, given by absolute path, out of the copies of the plan's folders.
    pub fn leave_out(&mut self, paths: ExactPaths) {
        self.writer.store().leave_out(paths);
    }

    /// Names the content of a file or a folder. `None` if there is none.
    pub fn version_of(&mut self, path: &Path) -> Result<Option<Oid>> {
        Ok(self.writer.store().put(path)?.map(|entry| entry.id))
    }

    /// See [`plan::store_accepted`].
    pub fn store_accepted_plan(&mut self) -> Result<()> {
        plan::store_accepted(self.context, self.writer.store(), &self.progress)
    }

    /// See [`plan::observe`].
    pub fn observe_plan(&mut self) -> Result<Option<String>> {
        plan::observe(self.context, self.writer.store(), &self.progress)
    }
}

/// Commands are cheap to run again, so their results wait for the next push.
fn is_worth_pushing(event: &RunEvent) -> bool {
    match event {
        RunEvent::StepFinished { kind, .. } => *kind != StepKind::Command,
        RunEvent::Started { .. } | RunEvent::TaskFinished { .. } | RunEvent::Ended { .. } => true,
        RunEvent::StepStarted { .. }
        | RunEvent::Kept { .. }
        | RunEvent::Hook { .. }
        | RunEvent::Asked { .. }
        | RunEvent::Answered { .. }
        | RunEvent::Note { .. } => false,
    }
}
