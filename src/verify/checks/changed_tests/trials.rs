//! Puts code and tests together for each side, and runs the gate there.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::SystemTime;

use super::case::GateCase;
use super::charge::Obstacle;
use super::edits::Edits;
use crate::ecosystem::{self, FileRole, text_of};
use crate::finding::Result;
use crate::gate::{Gate, GateRun, SideRun, SideRunner};
use crate::git::Snapshot;
use crate::law::{catalog, layout};
use crate::process::Ending;

/// How a caller runs gates.
pub struct Host<'a, 'r> {
    pub sides: &'a SideRunner<'r>,
    pub run: &'a dyn Fn(&SideRun<'_, 'r>) -> Result<GateRun>,
    /// A command prepares each side, and can install that side's packages.
    pub has_setup: bool,
}

/// Whose code, and whose tests. The tests that a Planner brought are the base's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The new code with the base's tests.
    OldTests,
    /// The change as it is, in the same checkout as the other sides. If this is red, they show nothing.
    Subject,
    Base,
    /// The base without the tests that a Planner brought.
    Origin,
    /// The base's code with the change's tests.
    NewTests,
}

impl Side {
    /// For the name of a log file, and for a person who is waiting.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Side::OldTests => ("old-tests", "the base's tests on the new code"),
            Side::Subject => ("subject", "the change's tests on the new code"),
            Side::Base => ("base", "the base's tests on the base's code"),
            Side::Origin => ("origin", "the base as it was before the work"),
            Side::NewTests => ("new-tests", "the change's tests on the base's code"),
        }
    }

    pub fn attempt(self, attempt: usize) -> Trial {
        Trial { side: self, attempt, with_checkers: false, with_newer_builds: true, is_partial: false }
    }
}

/// How a side is run.
#[derive(Debug, Clone, Copy)]
pub struct Trial {
    pub side: Side,
    pub attempt: usize,
    /// With the gate's linters and type checkers.
    pub with_checkers: bool,
    /// With the ignored files that may be a build of the new code.
    pub with_newer_builds: bool,
    /// Tests are left out.
    pub is_partial: bool,
}

pub struct Trials<'a, 'r> {
    pub case: &'a GateCase<'a, 'r>,
    pub edits: &'a Edits,
    /// The gate's run on the subject.
    pub green: &'a GateRun,
    host: &'a Host<'a, 'r>,
    pub old_tests: Snapshot<'r>,
    pub base: Snapshot<'r>,
    /// The base is green only without the newer builds, so its code always does without them.
    pub builds_mislead: Cell<bool>,
}

impl<'a, 'r> Trials<'a, 'r> {
    pub fn new(
        case: &'a GateCase<'a, 'r>,
        edits: &'a Edits,
        green: &'a GateRun,
        host: &'a Host<'a, 'r>,
    ) -> Result<Self> {
        // An allowed test may not load on the base's code, whereas allowed settings may leave tests out there too.
        let is_at_base = |path: &str| {
            edits.is_kept(path)
                || (case.may_change.covers(path) && ecosystem::role(path) != Some(FileRole::Test))
        };
        Ok(Self {
            old_tests: case.suite.transplant(case.subject, &case.base, &|path| !edits.is_touched(path))?,
            base: case.suite.transplant(&case.base, case.subject, &|path| !is_at_base(path))?,
            builds_mislead: Cell::new(false),
            case,
            edits,
            green,
            host,
        })
    }

    /// Whether the change to a test file stands, so that its old version judges nothing.
    pub fn is_allowed(&self, path: &str) -> bool {
        self.case.may_change.covers(path) || self.edits.is_kept(path)
    }

    pub fn files_of(&self, side: Side) -> Result<Snapshot<'r>> {
        let case = self.case;
        Ok(match side {
            Side::OldTests => self.old_tests.clone(),
            Side::Subject => case.subject.clone(),
            Side::Base => self.base.clone(),
            Side::Origin => case.origin.clone(),
            Side::NewTests => case.suite.transplant(&case.base, case.subject, &|_| false)?,
        })
    }

    pub fn run(&self, files: &Snapshot<'r>, trial: Trial) -> Result<GateRun> {
        let (gate, (slug, about)) = (self.case.gate, trial.side.words());
        let (command, files) = match trial.with_checkers {
            true => (gate.command.clone(), files.clone()),
            false => self.case.suite.without_checkers(&gate.command, files)?,
        };
        let name = format!("{}.{slug}{}", gate.name, if trial.is_partial { "-in-part" } else { "" });
        let gate = Gate { name, command, ..gate.clone() }.naming_all_tests();
        let is_old_code = !matches!(trial.side, Side::OldTests | Side::Subject);
        let is_bare = !trial.with_newer_builds || (is_old_code && self.builds_mislead.get());
        let without_builds_since =
            if is_bare && !self.newer_builds()?.is_empty() { self.code_changed_at()? } else { None };
        let about = &format!("{}{about}", if trial.is_partial { "some of " } else { "" });
        let mut run = (self.host.run)(&SideRun {
            files: &files,
            gate: &gate,
            about,
            attempt: trial.attempt,
            without_builds_since,
        })?;
        if run.gate.command != gate.command {
            // The set-up has failed, which is as if the gate's program were missing.
            run.ending = Ending::Exited(127);
        }
        tracing::debug!(?trial, ending = ?run.ending, counts = ?run.tests.counts(), run.is_reused, "compared tests");
        Ok(run.tolerating(&self.green.tests))
    }

    /// The ignored files that were written after the code had begun to change. If they are a build, then the base's
    /// tests would be trying the new code.
    pub fn newer_builds(&self) -> Result<Vec<PathBuf>> {
        let Some(time) = self.code_changed_at()? else { return Ok(Vec::new()) };
        let places = self.host.sides.generated()?.places.iter();
        Ok(places.filter(|place| place.may_be_built_since(time)).map(|place| place.path.clone()).collect())
    }

    /// `None` if the base's tests get the same code on both sides. A deleted file may have gone at any time.
    fn code_changed_at(&self) -> Result<Option<SystemTime>> {
        let Ok(root) = self.case.subject.repo.root() else { return Ok(None) };
        let written = |path| root.join(path).symlink_metadata().and_then(|meta| meta.modified());
        let changes = self.old_tests.changes_since(&self.base)?.into_iter().map(|change| change.path);
        let code = changes.filter(|path| !layout::is_law(path) && !catalog::is_record(path));
        Ok(code.map(|path| written(path).unwrap_or(SystemTime::UNIX_EPOCH)).min())
    }

    /// Why a red run of the base may say nothing about the base. `bare_subject_is_green` says whether the change
    /// passes without the newer builds.
    pub fn doubt_about(
        &self,
        base: &GateRun,
        bare_subject_is_green: impl FnOnce() -> Result<bool>,
    ) -> Result<Option<Obstacle>> {
        if base.ending.is_failure_to_start() && base.tests.runs.is_empty() {
            return Ok(Some(Obstacle::BaseDoesNotStart));
        }
        let builds = self.newer_builds()?;
        if !builds.is_empty() && !bare_subject_is_green()? {
            return Ok(Some(Obstacle::NewerBuild(builds)));
        }
        for change in
            self.case.subject.changes_since(&self.base)?.into_iter().filter(|_| !self.host.has_setup)
        {
            let Some(manifest) = ecosystem::manifest_at(&change.path) else { continue };
            let wanted_by = |files| {
                Result::Ok((manifest.dependencies)(&text_of(files, &change.path)?).unwrap_or_default())
            };
            let now = wanted_by(self.case.subject)?;
            if wanted_by(&self.base)?.iter().any(|package| !now.contains(package)) {
                return Ok(Some(Obstacle::OtherPackages(change.path)));
            }
        }
        Ok(None)
    }

    pub fn not_copied(&self) -> Result<&[PathBuf]> {
        Ok(&self.host.sides.generated()?.not_copied)
    }
}
