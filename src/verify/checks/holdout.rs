//! The mission's held-out tests pass on the subject. Only their counts are ever shown.
//!
//! They run on the new code with the base's test files, since the change's own settings, scripts and helpers
//! could keep them from running or answer in the code's place.

use super::changed_tests::GateCase;
use super::{Input, audit};
use crate::authority::{ActiveMission, audits};
use crate::ecosystem;
use crate::finding::{Code, Finding, Result};
use crate::gate::{self, Gate, GateRun, HeldOutRun};
use crate::git::Snapshot;
use crate::law::holdout::Holdout;
use crate::process::Ending;
use crate::results::Counts;
use crate::text;
use crate::verify::{Check, Detail, Network, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, report)) = input.mission else { return Ok(None) };
    let Some(holdout) = &mission.approved.mission.holdout else { return Ok(None) };
    let id = mission.id();
    let unchecked = |reason: &'static str| {
        let note = format!("the held-out tests of {id} were not run: {reason}");
        Ok(Some(Outcome::skipped(Check::Holdout, reason).with([Detail::Unchecked(note)])))
    };
    if input.options.network == Network::Offline {
        return unchecked("only `gantry verify --fetch` and `gantry audit --fetch` run them");
    }
    // A gate runs only if a Planner approved the mission, so this also keeps an unapproved command from running.
    if !report.gate.as_ref().is_some_and(GateRun::passed) {
        return unchecked("they run once the gate has passed");
    }

    let (run, taken_back) = run(input, mission, holdout)?;
    let failure = match run {
        HeldOutRun::Ran { is_green: true, counts, .. } => {
            let note = format!("the held-out tests of {id} passed{}", in_numbers(counts));
            return Ok(Some(Outcome::of(Check::Holdout, Vec::new()).with([Detail::HeldOut(note)])));
        }
        HeldOutRun::Ran { ending, counts, .. } => {
            let what = match ending {
                Ending::Exited(0) => "exited with 0, but its tests were not seen to pass".to_owned(),
                ending => ending.to_string(),
            };
            let message = format!("the held-out command of {id} {what}{}", in_numbers(counts));
            let mut hint =
                "make the code do what the mission asks for every input, not only for the tests that \
                you can see; a Planner can read the held-out tests"
                    .to_owned();
            if !taken_back.is_empty() {
                hint += &format!(
                    "; they ran without the change to {}, and if they need it, ask a Planner to approve it with {}",
                    text::list(&taken_back),
                    audit::command(input.authority, input.open, id)
                );
            }
            Finding::new(Code::HoldoutFailed, message, hint)
        }
        HeldOutRun::SetupFailed(output) => {
            let message = format!("the set-up for the held-out tests of {id} failed");
            Finding::new(Code::HoldoutFailed, message, "make `--setup` work in a new checkout")
                .with_detail(output)
        }
        HeldOutRun::NotFetched(reason) => {
            let message = format!("the held-out tests of {id} could not be fetched: {reason}");
            let hint = format!("let git read {} here, or verify without `--fetch`", holdout.repo);
            Finding::new(Code::HoldoutUnfetched, message, hint)
        }
    };
    Ok(Some(Outcome::of(Check::Holdout, vec![failure.at(mission.actual.key("holdout"))])))
}

/// The run that counts, and the test files whose change it went without.
fn run<'r>(
    input: &Input<'_, 'r>,
    mission: &ActiveMission,
    holdout: &Holdout,
) -> Result<(HeldOutRun, Vec<String>)> {
    let authority = input.authority;
    let subject = &authority.subject;
    let run_on = |files: &Snapshot| {
        let run =
            gate::run_held_out(holdout, (files, authority.head), &input.options.gate, &authority.law.config)?;
        let taken_back = files.changes_since(subject)?.into_iter().map(|change| change.path);
        Ok((run, Vec::from_iter(taken_back)))
    };
    if audits::auditor_of_all(authority, input.open, mission)?.is_some() {
        return run_on(subject);
    }
    let command = Gate::plain("holdout", &holdout.command);
    let case = GateCase::under_mission(authority, input.open, mission, &command)?;
    let is_allowed = |path: &str| case.may_change.covers(path);
    let first = run_on(&case.suite.transplant(subject, &case.base, &is_allowed)?)?;

    // Old visible tests fail when the work changes behaviour on purpose, which the check of tests judges.
    match first {
        (HeldOutRun::Ran { only_visible_failed: true, held_out_passed, .. }, taken_back)
            if !taken_back.is_empty() =>
        {
            if held_out_passed {
                return run_on(subject);
            }
            // The held-out tests have not run yet, so the settings and scripts must still be the base's.
            let stays = |path: &str| is_allowed(path) || ecosystem::is_plain_test(path);
            run_on(&case.suite.transplant(subject, &case.base, &stays)?)
        }
        first => Ok(first),
    }
}

fn in_numbers(counts: Option<Counts>) -> String {
    let Some(Counts { passed, failed, skipped, not_loaded }) = counts else { return String::new() };
    let unloaded = if not_loaded > 0 { format!(", {not_loaded} not loaded") } else { String::new() };
    format!(" ({passed} passed, {failed} failed, {skipped} skipped{unloaded})")
}
