//! The org policy is at hand, the config keeps to its floor, and its gates pass.

use super::Input;
use crate::finding::{Code, Finding, Result};
use crate::gate::Gate;
use crate::law::{Law, document, layout};
use crate::text;
use crate::verify::{Check, GateMode, Outcome};

pub fn problems(law: &Law) -> Vec<Finding> {
    let too_weak = |setting: String| {
        let message = format!("the org policy requires `{setting}`, and the config is weaker");
        Finding::new(Code::PolicyFloor, message, format!("a Planner sets it in {}.yaml", layout::CONFIG))
    };
    law.policy_problem
        .clone()
        .into_iter()
        .chain(law.policy.shortfalls(&law.config).into_iter().map(too_weak))
        .collect()
}

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let authority = input.authority;
    if input.mission.is_some() || authority.law.pointer.is_none() {
        return Ok(None);
    }
    let pointer =
        document::find_pair(&authority.legislation.in_force, layout::POLICY_POINTER)?.unwrap_or_default();
    let findings = problems(&authority.law).into_iter().map(|finding| finding.in_file(&pointer));
    Ok(Some(Outcome::of(Check::Policy, findings.collect())))
}

/// The policy's own gates run once, after those of all missions.
pub fn check_gates(input: &Input) -> Result<Option<Outcome>> {
    let law = &input.authority.law;
    let is_due = input.options.gates == GateMode::Run
        && input.report.law_holds()
        && input.report.missions.iter().all(|mission| mission.gate.is_some())
        && !input.change.changes.is_empty();
    if input.mission.is_some() || law.pointer.is_none() || !is_due {
        return Ok(None);
    }
    let mut findings = Vec::new();
    for required in &law.policy.mandatory_gates {
        let gate = Gate {
            success_substring: required.success_substring.clone().unwrap_or_default(),
            adapter: required.adapter,
            ..Gate::plain(&format!("policy-{}", text::slug(&required.id)), &required.command)
        };
        let named = |finding: Finding| Finding {
            message: format!("{} (the org policy's gate `{}`)", finding.message, required.id),
            ..finding
        };
        findings.extend(input.gates.run(&gate)?.findings().into_iter().map(named));
    }
    Ok(Some(Outcome::of(Check::Policy, findings)))
}
