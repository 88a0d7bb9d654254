//! Fetches what the checks need from other repositories. Only approved law says where from.

use crate::authority::{Authority, Request};
use crate::finding::{Code, Result};
use crate::git::Repo;
use crate::law::dependency::Dependency;
use crate::law::ledger;

/// The org policy, and the dependencies' ledgers. Returns why some could not be fetched; their checks then fail.
pub fn everything(repo: &Repo, request: &Request) -> Result<Vec<String>> {
    let authority = Authority::open(repo, request.clone())?;
    let mut results = Vec::new();
    if let Some(pointer) = &authority.law.pointer
        && authority.law.policy_problem.is_some()
        && pointer.pinned().is_some()
    {
        results.push(pointer.pull(repo).map(drop));
    }
    for mission in authority.missions()? {
        if mission.as_seen.is_some() && mission.closed.is_none() {
            results.extend(mission.approved.mission.depends_on.iter().map(|needed| dependency(repo, needed)));
        }
    }
    Ok(results.into_iter().filter_map(|result| Some(result.err()?.message)).collect())
}

pub fn dependency(repo: &Repo, dependency: &Dependency) -> Result<()> {
    repo.fetch(&dependency.url(), dependency.remote_ref(), &dependency.local_ref()).map_err(|mut error| {
        error.code = Code::DependencyUnfetched;
        error.hint = format!(
            "in {}, run `gantry verify --record`, then `git push origin {}`",
            dependency.repo,
            ledger::REF
        );
        error
    })
}
