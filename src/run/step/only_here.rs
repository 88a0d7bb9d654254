//! Finds out whether a gate is red for a reason that no agent can mend: the run's checkout lacks something.
//!
//! The gate never runs in the operator's checkout, where it could change their files. It gets a copy of that, which
//! holds no agent's code, so none reaches the secrets in a `.env` file.

use std::path::PathBuf;

use super::StepRunner;
use super::changed_tests::GateTrial;
use crate::finding::{Code, Finding, Result};
use crate::gate::{self, Reuse, SideRun};
use crate::git::{Oid, Snapshot};
use crate::law::layout;
use crate::pattern::syntax::StopClass;
use crate::run::config;
use crate::run::directory::Stage;
use crate::run::interrupt::{Halt, Interrupt, Interruptible};
use crate::run::journal::Journal;
use crate::text;

impl StepRunner<'_> {
    /// `red` describes a gate that has just failed. Each is looked into once, so resuming goes on. Returns a warning for
    /// the next agent if the gate was red before the work too.
    pub(super) fn stop_if_red_only_here(
        &self,
        journal: &mut Journal,
        red: &GateTrial,
    ) -> Interruptible<Option<Finding>> {
        let (context, gate) = (self.context, &red.run.gate);
        let (progress, digest) = (journal.progress_mut(), text::sha256(&gate.command)[..12].to_owned());
        if context.manifest.in_place
            || progress.stage != Stage::Work
            || progress.gates_tried_at_start.contains(&digest)
        {
            return Ok(None);
        }
        progress.gates_tried_at_start.push(digest);
        let start = red.files.repo.snapshot(progress.merged.0)?;
        let has_work = gate::fingerprint(&start)? != gate::fingerprint(red.files)?;
        // This is only a search for a cause, so an error in it must not end the run.
        match self.find_cause(journal, red, has_work) {
            Err(Interrupt::Error(error)) => {
                tracing::debug!(error.message, "the gate could not be tried on other files");
                Ok(None)
            }
            result => result,
        }
    }

    /// Whether the gate passes on the files that the run started from, if it is run as in `trial`.
    pub(super) fn passes_without_work(
        &self,
        journal: &mut Journal,
        trial: &GateTrial,
    ) -> Interruptible<bool> {
        let start = trial.files.repo.snapshot(journal.progress().merged.0)?;
        self.passes(journal, &GateTrial { files: &start, ..trial.clone() }, "the gate without the run's work")
    }

    fn passes(&self, journal: &mut Journal, trial: &GateTrial, about: &str) -> Interruptible<bool> {
        let gate = trial.run.gate.at_base();
        let side = SideRun { about, ..SideRun::at_base(trial.files, &gate) };
        // A stored result does not say which ignored files it had.
        self.with_host(journal, trial, Reuse::Never, |host| Ok((host.run)(&side)?.passed()))
    }

    fn find_cause(
        &self,
        journal: &mut Journal,
        red: &GateTrial,
        has_work: bool,
    ) -> Interruptible<Option<Finding>> {
        let (context, gate) = (self.context, &red.run.gate);
        if has_work && self.passes_without_work(journal, red)? {
            return Ok(None);
        }
        let (yours, lacking) = self.operators_files(journal.progress().merged.0)?;
        let as_yours = GateTrial {
            files: &yours,
            withheld: Default::default(),
            made_by_steps: Vec::new(),
            has_agents_packages: false,
            setup: None,
            ..red.clone()
        };
        if !lacking.is_empty() && self.passes(journal, &as_yours, "the gate in a copy of your checkout")? {
            let note = format!(
                "the gate `{}` is red only in the run's checkout, which lacks what you have not committed: {}; \
                copy what it needs to {}, or have `setup` in {} make that; then resume",
                gate.command,
                text::list(lacking),
                context.root.display(),
                config::PATH
            );
            return Err(Halt::Blocked(StopClass::Gate, note).into());
        }
        if !has_work {
            return Ok(None);
        }
        let message = "the gate is red without the run's work too";
        journal.note(format!(
            "{message}; if it is green in your checkout, it needs something that the run's lacks"
        ));
        let hint = "if the failure is not what the task is about, and its cause lies outside the project's files, stop and say so";
        Ok(Some(Finding::new(Code::GateFailed, message, hint).into_warning()))
    }

    /// The commit `start` as the operator's checkout has it, and the paths there that the run's checkout lacks.
    fn operators_files(&self, start: Oid) -> Result<(Snapshot<'_>, Vec<String>)> {
        let (project, manifest) = (self.context.project, &self.context.manifest);
        let (work_tree, head) = project.work_tree()?;
        // Edits on top of another commit say nothing about this one.
        let files = if head == Some(start) { work_tree } else { project.snapshot(start)? };
        let is_lacking = |path: &PathBuf| self.context.root.join(path).symlink_metadata().is_err();
        let ignored = gate::generated_files(&project.snapshot(start)?)?.into_iter().filter(is_lacking);
        let is_gantrys = |path: &str| {
            path.starts_with(".gantry/") || layout::is_scratch(path) || manifest.plan.as_deref() == Some(path)
        };
        let uncommitted = files.uncommitted().filter(|path| !is_gantrys(path)).map(str::to_owned);
        let lacking = ignored.map(|path| path.to_string_lossy().into_owned()).chain(uncommitted).collect();
        Ok((files, lacking))
    }
}
