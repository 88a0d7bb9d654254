//! Runs held-out tests so that nothing of them stays behind. Their repository, their files, their output and
//! the runners' caches all lie in temporary folders, which a later command removes if this one is killed.

use std::path::Path;
use std::process::Command;

use super::checkout::interrupted;
use super::lease::Lease;
use super::reading::Declared;
use super::{Checkout, Execution, Gate, GateRun, GateSettings};
use crate::finding::Result;
use crate::git::{Oid, Snapshot};
use crate::law::config::LawConfig;
use crate::law::holdout::Holdout;
use crate::process::{self, Catcher, ChildRole, Ending};
use crate::results::{Counts, TestResult, TestStatus};
use crate::{ecosystem, files};

/// All that may be told of a run.
pub enum HeldOutRun {
    /// With the reason.
    NotFetched(String),
    /// The set-up ran before the tests were there, so its output is no secret.
    SetupFailed(Vec<String>),
    Ran {
        is_green: bool,
        ending: Ending,
        /// `None` unless a known runner ran.
        counts: Option<Counts>,
        /// Some tests are red, and each is known to lie in one of the project's own files.
        only_visible_failed: bool,
        /// The runner named a held-out test as passed.
        held_out_passed: bool,
    },
}

pub fn run_held_out(
    holdout: &Holdout,
    (subject, head): (&Snapshot, Oid),
    settings: &GateSettings,
    config: &LawConfig,
) -> Result<HeldOutRun> {
    let checkout = Checkout::temporary(subject, head, &settings.withheld)?;
    let (lease, private) = Lease::for_folder(subject.repo)?;
    let sandbox = settings.sandbox.as_ref().map(|sandbox| sandbox.opening(&private));
    let execute = |gate: &Gate| -> Result<GateRun> {
        let execution = Execution {
            log_file: private.join("output.log"),
            log_name: "a temporary log".to_owned(),
            time_limit: settings.time_limit(config),
            role: ChildRole::Gate,
            sandbox: sandbox.as_ref(),
            prepare: &|shell| {
                shell.env(lease.mark(), process::STEP);
                confine(shell, &private, checkout.directory());
            },
            watch: &mut |_| {},
        };
        let run = super::run(gate, &checkout, execution)?;
        if let ending @ Ending::Interrupted(_) = run.ending {
            return interrupted(format!("the held-out command {ending}"));
        }
        Ok(run)
    };

    if let Some(command) = settings.setup_in(&checkout) {
        let setup = execute(&Gate::plain("setup", &command))?;
        if !setup.passed() {
            return Ok(HeldOutRun::SetupFailed(setup.excerpt));
        }
    }
    // A signal waits until the folders can be removed.
    let signals = Catcher::new();
    let mut declared = Declared::default();
    let problem = lay_over(holdout, subject, checkout.directory(), &mut declared);
    if let Some(signal) = signals.take() {
        return interrupted(format!("interrupted by {signal}"));
    }
    if let Some(reason) = problem? {
        return Ok(HeldOutRun::NotFetched(reason));
    }
    let run = execute(&Gate::plain("holdout", &holdout.command).naming_all_tests())?;
    let counts = (!run.tests.runs.is_empty()).then(|| run.tests.counts());
    let saw_them_pass = counts.is_none_or(|counts| counts.passed > 0 && counts.red() == 0);
    let held_out_passed = run.tests.with_status(TestStatus::Passed).any(|test| declared.may_hold(test));
    // The command may run the visible tests too, and their passing says nothing about the held-out ones.
    let were_left_out = declared.has_tests() && run.tests.names_are_complete() && !held_out_passed;
    let is_finished = run.tests.gap.is_none();
    let is_green = run.passed() && saw_them_pass && is_finished && !were_left_out;

    let is_visible = |test: &TestResult| test.file.is_some() && !declared.may_hold(test);
    let mut red = run.tests.red_tests().peekable();
    let only_visible_failed = is_finished && red.peek().is_some() && red.all(is_visible);
    Ok(HeldOutRun::Ran { is_green, ending: run.ending, counts, only_visible_failed, held_out_passed })
}

/// Points the caches that would hold compiled tests at folders that are removed afterwards.
fn confine(shell: &mut Command, private: &Path, checkout: &Path) {
    shell.env("TMPDIR", private).env_remove("GITHUB_STEP_SUMMARY");
    ecosystem::ALL.iter().for_each(|it| (it.installed.confine)(shell, private, checkout));
}

/// Writes the sealed commit's files into `checkout`, or says why they cannot be had. The clone is gone before
/// any of the branch's code runs again, since it holds other missions' tests too.
fn lay_over(
    holdout: &Holdout,
    subject: &Snapshot,
    checkout: &Path,
    declared: &mut Declared,
) -> Result<Option<String>> {
    let (_lease, folder) = Lease::for_folder(subject.repo)?;
    let clone = match subject.repo.clone_into(&holdout.repo, &folder) {
        Ok(clone) => clone,
        Err(error) => return Ok(Some(error.message)),
    };
    let Ok(tests) = clone.snapshot(holdout.commit) else {
        return Ok(Some(format!("no branch or tag there holds the commit {}", holdout.commit)));
    };
    for file in tests.files(|folder| !Path::new(folder).ends_with(".git"), |_| true)? {
        let is_written = files::make_way(checkout, Path::new(&file.path)).is_ok()
            && clone.unpack_entry(file.entry, &checkout.join(&file.path)).is_ok();
        if !is_written {
            // The cause would name the file.
            return Ok(Some("one of their files could not be written".to_owned()));
        }
        declared.add(&file.path, || tests.read_text(&file.path).ok().flatten());
    }
    Ok(None)
}
