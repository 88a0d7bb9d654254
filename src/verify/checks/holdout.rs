//! The mission's held-out tests pass on the subject. Only their counts are ever shown.

use super::Input;
use crate::finding::{Code, Finding, Result};
use crate::gate::results::Counts;
use crate::gate::{self, GateRun, HeldOutRun};
use crate::process::Ending;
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
        return unchecked("only `gantry verify --fetch` runs them");
    }
    // A gate runs only if a Planner approved the mission, so this also keeps an unapproved command from running.
    if !report.gate.as_ref().is_some_and(GateRun::passed) {
        return unchecked("they run once the gate has passed");
    }

    let authority = input.authority;
    let subject = (&authority.subject, authority.head);
    let failure = match gate::run_held_out(holdout, subject, &input.options.gate, &authority.law.config)? {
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
            let hint = "make the code do what the mission asks for every input, not only for the tests that you \
                can see; a Planner can read the held-out tests";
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

fn in_numbers(counts: Option<Counts>) -> String {
    let Some(Counts { passed, failed, skipped, not_loaded }) = counts else { return String::new() };
    let unloaded = if not_loaded > 0 { format!(", {not_loaded} not loaded") } else { String::new() };
    format!(" ({passed} passed, {failed} failed, {skipped} skipped{unloaded})")
}
