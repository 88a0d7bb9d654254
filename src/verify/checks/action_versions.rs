//! The part of the law check that lets Dependabot bump the actions in Gantry's workflows.

use std::collections::HashMap;

use super::Input;
use crate::finding::{Code, Finding, Location, Result};
use crate::git::{Change, Oid};
use crate::law::action_versions::{self, Bump};
use crate::verify::Network;

/// A finding for each action, if `change` does nothing but bump actions. `None` for any other change.
pub(super) fn findings(input: &Input, change: &Change) -> Result<Option<Vec<Finding>>> {
    let Some(bumps) = bumps(input, change)? else { return Ok(None) };
    let mut listings = HashMap::new();
    let mut findings = Vec::new();
    for bump in bumps {
        let refs = listings.entry(bump.repository.clone()).or_insert_with(|| {
            let url = format!("https://github.com/{}", bump.repository);
            let may_ask = input.options.network == Network::Fetch;
            may_ask.then(|| input.authority.repo.remote_refs_unattended(&url).ok()).flatten()
        });
        let place = Location { line: bump.line, ..Location::file(&change.path) };
        findings.push(judge(&bump, refs.as_deref()).at(place));
    }
    Ok(Some(findings))
}

fn bumps(input: &Input, change: &Change) -> Result<Option<Vec<Bump>>> {
    let authority = input.authority;
    let (Some(old), Some(new)) = (change.old, change.new) else { return Ok(None) };
    // Work under a mission has no business in the workflow, and a Planner's own version is not to be replaced.
    if !action_versions::may_be_bumped(&change.path)
        || !input.open.is_empty()
        || authority.legislation.enacted.contains_key(&change.path)
        || old.kind != new.kind
        || !new.is_regular()
    {
        return Ok(None);
    }
    let old = String::from_utf8(authority.at_merge_base.read(&change.path)?.unwrap_or_default());
    let new = String::from_utf8(authority.subject.read(&change.path)?.unwrap_or_default());
    Ok(old.ok().zip(new.ok()).and_then(|(old, new)| action_versions::bumps(&old, &new)))
}

/// `refs` are those of the action's repository, if it was asked and answered. GitHub serves the commits of
/// every fork under the original's name, so only a tag shows that a commit is the action's own.
fn judge(bump: &Bump, refs: Option<&[(Oid, String)]>) -> Finding {
    let Bump { action, repository, target, .. } = bump;
    let moved = format!("the action {action} was moved to {target}");
    let is_published = |(commit, name): &(Oid, String)| {
        if bump.is_to_commit {
            target.parse().ok() == Some(*commit) && bump.may_come_from(name)
        } else {
            name.strip_prefix("refs/tags/") == Some(target)
        }
    };
    match refs {
        Some(refs) if refs.iter().any(is_published) => {
            let message = format!("{moved}, which {repository} has published");
            Finding::new(Code::LawAmended, message, "read its release notes before you merge").into_warning()
        }
        Some(_) => Finding::new(
            Code::LawTampered,
            format!("{moved}, which is no newer release of {repository}"),
            "use the commit of a release's tag; a Planner may commit any other, in a commit that holds nothing else",
        ),
        None => Finding::new(
            Code::LawAmended,
            format!("{moved}, and nothing has confirmed that {repository} published it"),
            "`gantry verify --fetch` asks github.com; if that cannot read the repository, compare with its releases yourself",
        )
        .into_warning(),
    }
}
