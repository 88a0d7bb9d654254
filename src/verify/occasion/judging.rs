//! What every occasion ends in: one request is judged, and its report is explained.

use super::destination::{Destination, Plan, RefUpdate};
use super::{doubt, fetch, series};
use crate::authority::Request;
use crate::finding::{Code, Finding, Result, planner_only};
use crate::git::{Oid, Repo};
use crate::law::Law;
use crate::verify::{ChangeContext, Checks, Network, Options, Report, verify};

pub struct JudgedChange<'r> {
    pub change: ChangeContext<'r>,
    pub report: Report,
}

/// What a hook has to tell its user, as it happens.
pub enum HookProgress<'a> {
    Exempt { name: &'a str, reason: &'a str },
    Judging { name: &'a str },
    Judged(&'a Report),
    Refused(&'a Finding),
}

/// Whether the change may be several that landed one after another.
#[derive(Clone, Copy)]
pub enum Parts {
    One,
    Several,
}

pub fn judge_request<'r>(
    repo: &'r Repo,
    request: Request,
    options: &Options,
    parts: Parts,
) -> Result<JudgedChange<'r>> {
    let base = request.base.as_ref().map(|base| base.id);
    let explain = |error| explain_removal(repo, base, error);
    let unfetched = match options.network {
        Network::Fetch => fetch::everything(repo, &request).map_err(explain)?,
        Network::Offline => Vec::new(),
    };
    let change = match parts {
        Parts::One => ChangeContext::open_for(Checks::All, repo, request, options.cache),
        Parts::Several => series::open_last_part(repo, request, options),
    }
    .map_err(explain)?;
    let mut report = verify(&change, options)?;
    report.warnings.extend(unfetched);
    doubt::explain(&change.authority, &mut report)?;
    Ok(JudgedChange { change, report })
}

/// Where the base has a manifest, only a change that deletes it can lack one. Its author means to leave, not to begin.
fn explain_removal(repo: &Repo, base: Option<Oid>, mut error: Box<Finding>) -> Box<Finding> {
    let base_has_law = || {
        let base = base.or_else(|| Some(repo.branches().ok()?.default()?.id));
        base.is_some_and(|base| repo.snapshot(base).and_then(|files| Law::is_in(&files)).unwrap_or(false))
    };
    if error.code == Code::NotGoverned && base_has_law() {
        error.message =
            "the change deletes Gantry's manifest, so there are no rules to judge it by".to_owned();
        error.hint = format!(
            "put it back; to remove Gantry, stop requiring its CI job, and take git's hooks out of each clone with {}",
            planner_only("gantry hook uninstall")
        );
    }
    error
}

/// Judges a commit on its way to a ref, as the hooks do. Returns whether it passed.
pub fn judge_update(
    destination: &Destination,
    update: &RefUpdate,
    name: &str,
    request: &Request,
    options: &Options,
    tell: &mut dyn FnMut(HookProgress),
) -> Result<bool> {
    match destination.plan(update, Request { head: Some(update.commit), ..request.clone() })? {
        Plan::Pass(reason) => {
            tell(HookProgress::Exempt { name, reason: &reason });
            Ok(true)
        }
        Plan::Judge(request) => {
            tell(HookProgress::Judging { name });
            let report = judge_request(destination.repo, *request, options, Parts::Several)?.report;
            tell(HookProgress::Judged(&report));
            Ok(report.passed())
        }
    }
}
