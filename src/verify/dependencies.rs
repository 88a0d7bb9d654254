//! Each mission that this one depends on has a passing receipt in its repository's ledger.

use super::{ActiveMission, ChangeContext};
use crate::finding::{Code, Finding, Location, Result};
use crate::law::dependency::Dependency;
use crate::law::ledger;

pub fn check(case: &ChangeContext, mandate: &ActiveMission) -> Result<Vec<Finding>> {
    let problems =
        mandate.approved.mission.depends_on.iter().map(|dependency| problem(case, mandate, dependency));
    problems.filter_map(Result::transpose).collect()
}

pub fn fetch(case: &ChangeContext, dependency: &Dependency) -> Result<()> {
    case.repo.fetch(&dependency.url(), dependency.remote_ref(), &dependency.local_ref()).map_err(
        |mut error| {
            error.code = Code::DependencyUnfetched;
            error.hint = format!(
                "in {}, run `gantry verify --record`, then `git push origin {}`",
                dependency.repo,
                ledger::REF
            );
            error
        },
    )
}

pub fn problem(
    case: &ChangeContext,
    mandate: &ActiveMission,
    dependency: &Dependency,
) -> Result<Option<Finding>> {
    let (repo, file) = (case.repo, &mandate.actual);
    let fetch = format!("run `gantry deps fetch --mission {}`", mandate.id());
    let refuse = |code, why: &str| {
        let message =
            format!("{} depends on {} in {}, and {why}", mandate.id(), dependency.msn_id, dependency.repo);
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
        && !case.planners.signed(&*repo.commit(receipt.commit)?)?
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
