//! Finds out whether a gate is red for a reason that no agent can mend: the run's checkout lacks something.
//!
//! The gate never runs in the operator's checkout, where it could change their files. It gets a copy of that, which
//! holds no agent's code, so none reaches the secrets in a `.env` file.

use std::path::PathBuf;

use super::StepRunner;
use super::changed_tests::GateTrial;
use crate::finding::{Code, Finding, Result};
use crate::gate::{self, Reuse, SideRun};
use crate::git::{Oid, Snapshot, is_env_file};
use crate::law::layout;
use crate::pattern::syntax::StopClass;
use crate::run::config;
use crate::run::directory::Stage;
use crate::run::interrupt::{Halt, Interrupt, Interruptible};
use crate::run::journal::Journal;
use crate::text;

/// What the operator's checkout has, and the run's lacks.
#[derive(Default)]
struct Lacking {
    ignored: Vec<String>,
    uncommitted: Vec<String>,
}

impl Lacking {
    fn all(&self) -> impl Iterator<Item = &String> {
        self.ignored.iter().chain(&self.uncommitted)
    }
}

impl StepRunner<'_> {
    /// `red` describes a gate step that has just failed. Returns a warning for the next agent, if the work may not be the cause.
    pub(super) fn look_into(&self, journal: &mut Journal, red: &GateTrial) -> Interruptible<Option<Finding>> {
        let (progress, digest) = (journal.progress(), text::sha256(&red.run.gate.command)[..12].to_owned());
        if self.context.manifest.in_place
            || progress.stage != Stage::Work
            || progress.gates_tried_at_start.contains(&digest)
        {
            return Ok(None);
        }
        let warning = match self.warning_about(journal, red) {
            // This is only a search for a cause, so an error in it must not end the run.
            Err(Interrupt::Error(error)) => {
                tracing::debug!(error.message, "the gate could not be tried on other files");
                None
            }
            warning => warning?,
        };
        journal.progress_mut().gates_tried_at_start.push(digest);
        Ok(warning)
    }

    fn warning_about(&self, journal: &mut Journal, red: &GateTrial) -> Interruptible<Option<Finding>> {
        let start = red.files.repo.snapshot(journal.progress().merged.0)?;
        let has_work = gate::fingerprint(&start)? != gate::fingerprint(red.files)?;
        if has_work && self.passes_without_work(journal, red)? {
            return Ok(None);
        }
        // Whoever has given an answer wants an agent to go on.
        let lacking = self.compare_with_operators(journal, red, self.context.settings.answer.is_none())?;
        let settings = text::list(lacking.all().filter(|path| is_env_file(path.as_bytes())));
        let message = match (has_work, settings.is_empty()) {
            (false, true) => return Ok(None),
            (true, true) => "the gate is red without the run's work too".to_owned(),
            (_, false) => format!(
                "the gate is red without the run's work, in a checkout that lacks the user's {settings}"
            ),
        };
        journal.note(&message);
        let hint = "if the failure is not what the task is about, and its cause lies outside the project's files, stop and say so";
        Ok(Some(Finding::new(Code::GateFailed, message, hint).into_warning()))
    }

    /// Whether a gate that has failed on the finished work was red before it too, and not only in the run's checkout.
    pub(super) fn was_red_everywhere(&self, journal: &mut Journal, red: &GateTrial) -> Interruptible<bool> {
        if self.passes_without_work(journal, red)? {
            return Ok(false);
        }
        self.compare_with_operators(journal, red, true).map(|_| true)
    }

    fn passes_without_work(&self, journal: &mut Journal, trial: &GateTrial) -> Interruptible<bool> {
        let start = trial.files.repo.snapshot(journal.progress().merged.0)?;
        self.passes(journal, &GateTrial { files: &start, ..trial.clone() }, "the gate without the run's work")
    }

    fn passes(&self, journal: &mut Journal, trial: &GateTrial, about: &str) -> Interruptible<bool> {
        let gate = trial.run.gate.at_base();
        let side = SideRun { about, ..SideRun::at_base(trial.files, &gate) };
        // A stored result does not say which ignored files it had.
        self.with_host(journal, trial, "looking for the cause", Reuse::Never, |host| {
            Ok((host.run)(&side)?.passed())
        })
    }

    /// For a gate that is red without the work. With `may_stop`, stops the run if the operator's files make it green.
    fn compare_with_operators(
        &self,
        journal: &mut Journal,
        red: &GateTrial,
        may_stop: bool,
    ) -> Interruptible<Lacking> {
        if self.context.manifest.in_place {
            return Ok(Lacking::default());
        }
        let (files, lacking) = self.operators_files(journal.progress().merged.0)?;
        let as_theirs = GateTrial {
            files: &files,
            withheld: Default::default(),
            made_by_steps: Vec::new(),
            has_agents_packages: false,
            setup: None,
            ..red.clone()
        };
        if !may_stop
            || lacking.all().next().is_none()
            || !self.passes(journal, &as_theirs, "the gate in a copy of your checkout")?
        {
            return Ok(lacking);
        }
        let mut note = format!("the gate `{}` is red only in the run's checkout", red.run.gate.command);
        if !lacking.ignored.is_empty() {
            note += &format!(
                "; that lacks your ignored {}, so copy what the gate needs to {}, or have `setup` in {} make it",
                text::list(&lacking.ignored),
                self.context.root.display(),
                config::PATH
            );
        }
        if !lacking.uncommitted.is_empty() {
            note += &format!(
                "; it lacks your uncommitted {}, so commit what the gate needs and start a new run, or have git ignore what is private",
                text::list(&lacking.uncommitted)
            );
        }
        Err(Halt::Blocked(StopClass::Gate, note).into())
    }

    /// The commit `start` as the operator's checkout has it.
    fn operators_files(&self, start: Oid) -> Result<(Snapshot<'_>, Lacking)> {
        let (project, manifest) = (self.context.project, &self.context.manifest);
        let (work_tree, head) = project.work_tree()?;
        // Edits on top of another commit say nothing about this one.
        let files = if head == Some(start) { work_tree } else { project.snapshot(start)? };
        let is_lacking = |path: &PathBuf| self.context.root.join(path).symlink_metadata().is_err();
        let ignored = gate::generated_files(&project.snapshot(start)?)?.into_iter().filter(is_lacking);
        let is_gantrys = |path: &str| {
            path.starts_with(".gantry/") || layout::is_scratch(path) || manifest.plan.as_deref() == Some(path)
        };
        let lacking = Lacking {
            ignored: ignored.map(|path| path.to_string_lossy().into_owned()).collect(),
            uncommitted: files.uncommitted().filter(|path| !is_gantrys(path)).map(str::to_owned).collect(),
        };
        Ok((files, lacking))
    }
}
