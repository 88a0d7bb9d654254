//! Each mission that this one depends on has a passing receipt in its repository's ledger.

use super::Input;
use crate::authority::{ActiveMission, Authority};
use crate::finding::{Code, Finding, Location, Result};
use crate::law::dependency::Dependency;
use crate::law::ledger;
use crate::verify::{Check, GateMode, Outcome, Standing};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, report)) = input.mission else { return Ok(None) };
    let dependencies = &mission.approved.mission.depends_on;
    if dependencies.is_empty() {
        return Ok(None);
    }
    if input.options.gates == GateMode::Server {
        return Ok(Some(Outcome::skipped(Check::Dependencies, "a server leaves them to CI")));
    }
    let mut findings = Vec::new();
    for dependency in dependencies {
        match problem(input.authority, mission, dependency)? {
            Some(problem) if report.standing == Standing::Unfinished => findings.push(problem.into_warning()),
            problem => findings.extend(problem),
        }
    }
    Ok(Some(Outcome::of(Check::Dependencies, findings)))
}

pub fn problem(
    authority: &Authority,
    mission: &ActiveMission,
    dependency: &Dependency,
) -> Result<Option<Finding>> {
    let (repo, file) = (authority.repo, &mission.actual);
    let fetch = format!("run `gantry deps fetch --mission {}`", mission.id());
    let refuse = |code, why: &str| {
        let message =
            format!("{} depends on {} in {}, and {why}", mission.id(), dependency.msn_id, dependency.repo);
        let hint = match code {
            Code::DependencyUnfetched => fetch.clone(),
            _ => {
                format!("have that repository run `gantry verify --record` and push its ledger, then {fetch}")
            }
        };
        Ok(Some(Finding::new(code, message, hint).at(Location::find(
            &file.path,
            &file.text,
            &dependency.repo,
        ))))
    };
    let Some(tip) = repo.resolve(&dependency.local_ref())? else {
        return refuse(Code::DependencyUnfetched, "its ledger has not been fetched");
    };
    let receipt = match ledger::newest_receipt(repo, tip, dependency.msn_id)? {
        Ok(receipt) if receipt.passed => receipt,
        Ok(_) => return refuse(Code::DependencyUnsatisfied, "its newest receipt is not a pass"),
        Err(why) => return refuse(Code::DependencyUnsatisfied, &why),
    };
    if dependency.require.signed
        && !authority.planners.signed(&*repo.commit(receipt.commit)?)?
        && repo.trusted_signer(receipt.commit)?.is_none()
    {
        return refuse(
            Code::DependencyUnsigned,
            "its receipt has no signature from a key that the base tracks, or that git trusts here",
        );
    }
    let age =
        receipt.issued_at.map_or(i64::MAX, |issued| jiff::Timestamp::now().as_second() - issued.as_second());
    match dependency.require.max_age_days {
        Some(days) if age > i64::from(days) * 24 * 60 * 60 => refuse(
            Code::DependencyStale,
            &format!("its receipt is older than {}", crate::text::count(days as usize, "day")),
        ),
        _ => Ok(None),
    }
}
