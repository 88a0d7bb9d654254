//! The org policy is at hand, the config keeps to its floor, and its gates pass.

use super::ChangeContext;
use super::gate::{Gate, Runner};
use crate::finding::{Code, Finding, Result};
use crate::law::{Law, document, layout};
use crate::text;

pub fn check(law: &Law) -> Vec<Finding> {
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

/// The same, pointing at the pointer.
pub fn check_case(case: &ChangeContext) -> Result<Vec<Finding>> {
    let pointer =
        document::find_pair(&case.legislation.in_force, layout::POLICY_POINTER)?.unwrap_or_default();
    Ok(check(&case.law).into_iter().map(|finding| finding.in_file(&pointer)).collect())
}

pub fn run_gates(law: &Law, runner: &mut Runner) -> Result<Vec<Finding>> {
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
        findings.extend(runner.run(&gate)?.findings().into_iter().map(named));
    }
    Ok(findings)
}
