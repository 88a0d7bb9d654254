//! Above Tier 1, someone must approve exactly the content that lands.
//!
//! An audit is a Planner's commit that changes nothing, and whose subject does not start with the
//! mission's id, so it is never taken for a stamp. Its message holds the digests of what was approved.

use std::collections::{BTreeSet, HashSet};

use super::gate::{Gate, Runner};
use super::{ActiveMission, ChangeContext, Check, MissionReport, Outcome, freshness};
use crate::finding::{Code, Finding, Result};
use crate::git::{Oid, Snapshot};
use crate::law::config::Requirement;
use crate::law::manifest::Tier;
use crate::law::{digest, layout};
use crate::text;

const SUBJECT: &str = "Audit ";
const TRAILER: &str = "Gantry-Audit:";

/// Sets who approved the mission. `runner` is `None` where verifiers are not to be run.
pub fn check(
    case: &ChangeContext,
    mandate: &ActiveMission,
    report: &mut MissionReport,
    runner: Option<&mut Runner>,
    no_gate: bool,
) -> Result<()> {
    let id = mandate.id();
    let mut findings = Vec::new();
    report.audited_by = auditor(case, mandate)?;
    let verifiers = &case.law.config.verifiers;
    let provider = |name: &str| name.trim().to_lowercase();
    let has_verifiers = report.tier == Some(Tier::Three)
        && verifiers.iter().map(|v| provider(&v.provider)).collect::<HashSet<_>>().len() > 1;
    if let Some(runner) = runner.filter(|_| has_verifiers && report.audited_by.is_none()) {
        let mut approving = BTreeSet::new();
        for (index, verifier) in verifiers.iter().enumerate() {
            let env = vec![
                ("GANTRY_PROVIDER", verifier.provider.clone()),
                ("GANTRY_MISSION_FILE", mandate.path().to_owned()),
                ("GANTRY_MERGE_BASE", case.merge_base.to_string()),
            ];
            let run = runner.run(&Gate {
                env,
                ..Gate::plain(&format!("{id}.verifier-{}", index + 1), &verifier.command)
            })?;
            if run.passed() {
                approving.insert(provider(&verifier.provider));
            } else {
                let message = format!(
                    "the verifier of {} {}, so it does not approve {id}",
                    verifier.provider, run.ending
                );
                findings.push(
                    Finding::new(
                        Code::AuditRequired,
                        message,
                        format!("its reasons are in {}", run.log_path),
                    )
                    .into_warning(),
                );
            }
        }
        report.audited_by =
            (approving.len() > 1).then(|| format!("the verifiers of {}", text::list(&approving)));
    }

    let is_required = case.law.config.require_audit;
    if is_required && report.audited_by.is_none() {
        if has_verifiers && no_gate {
            report.outcomes.push(Outcome::skipped(Check::Audit, "verifiers run with the gate"));
            return Ok(());
        }
        let message = format!("{id} needs an audit, and none approves its present content");
        findings.push(
            Finding::new(
                Code::AuditRequired,
                message,
                format!("ask a Planner to run `gantry audit --mission {id}`"),
            )
            .in_file(mandate.path()),
        );
    }
    if is_required || report.audited_by.is_some() || !findings.is_empty() {
        report.outcomes.push(match report.audited_by {
            None if !is_required => {
                Outcome { skipped: Some("it is left to a human"), ..Outcome::of(Check::Audit, findings) }
            }
            _ => Outcome::of(Check::Audit, findings),
        });
    }
    Ok(())
}

fn auditor(case: &ChangeContext, mandate: &ActiveMission) -> Result<Option<String>> {
    let id = mandate.id().to_string();
    for commit in case.fork.commits.iter().rev().filter(|commit| commit.subject.starts_with(SUBJECT)) {
        for line in case.repo.message(commit)?.lines() {
            let words: Vec<&str> = line.split_whitespace().collect();
            let [TRAILER, "v1", mission, "base", base, "roots", roots, "evidence", evidence] = words[..]
            else {
                continue;
            };
            let then = || base.parse().map_or(Ok(None), |base| freshness::recorded_base(case, base));
            if mission != id || !case.planners.made(commit)? {
                continue;
            }
            // The auditor's base may lie ahead of ours, as when a branch with no remote is verified.
            let is_shown =
                |origin: &Snapshot| evidence_digest(case, mandate, origin).map(|ours| ours == evidence);
            if (is_shown(&case.at_merge_base)? || then()?.map_or(Ok(false), |origin| is_shown(&origin))?)
                && freshness::still_holds(case, &mandate.scope, |digest| digest == roots, then)?
            {
                return Ok(Some(commit.email(&case.planners.mailmap)));
            }
        }
    }
    Ok(None)
}

/// The lines that the branch has added to the log of `origin`.
pub fn new_evidence(case: &ChangeContext, origin: &Snapshot) -> Result<Vec<String>> {
    let (before, after) = (
        origin.read_text(layout::LOG)?.unwrap_or_default(),
        case.subject.read_text(layout::LOG)?.unwrap_or_default(),
    );
    let inherited: HashSet<&str> = before.lines().map(str::trim).collect();
    let is_new = |line: &&str| !line.trim().is_empty() && !inherited.contains(line.trim());
    Ok(after.lines().filter(is_new).map(str::to_owned).collect())
}

fn evidence_digest(case: &ChangeContext, mandate: &ActiveMission, origin: &Snapshot) -> Result<String> {
    let lines: BTreeSet<String> =
        new_evidence(case, origin)?.iter().map(|line| text::collapse_whitespace(line)).collect();
    Ok(digest::of(&(&mandate.actual.mission, lines)))
}

pub fn approve(case: &ChangeContext, mandates: &[ActiveMission]) -> Result<Oid> {
    let mut message =
        format!("{SUBJECT}{}\n\n", text::list(mandates.iter().map(|mandate| mandate.id().to_string())));
    for mandate in mandates {
        let (roots, evidence) = (
            freshness::digest(&case.subject, &mandate.scope)?,
            evidence_digest(case, mandate, &case.at_merge_base)?,
        );
        message += &format!(
            "{TRAILER} v1 {} base {} roots {roots} evidence {evidence}\n",
            mandate.id(),
            case.merge_base
        );
    }
    case.repo.commit_nothing(&message, case.planners.signature == Requirement::Require)
}
