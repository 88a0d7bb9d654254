//! A change with no open mission passes only where the config asks for none.

use std::collections::HashMap;

use super::{ActiveMission, ChangeContext};
use crate::finding::{Code, Finding, Result};
use crate::git::{Change, Entry};
use crate::law::config::RequireMission;
use crate::law::paths::PathSet;
use crate::text;

/// The findings, and the paths that pass without a mission.
pub fn check(case: &ChangeContext, closed: &[&ActiveMission]) -> Result<(Vec<Finding>, Vec<String>)> {
    let skills = || case.law.manifest.skills.values();
    let roots = PathSet::new(&skills().flat_map(|skill| skill.tmvc_roots.clone()).collect::<Vec<_>>())?;
    let zones = PathSet::ignoring_case(
        &skills()
            .flat_map(|skill| skill.forbidden_zones.clone())
            .chain(case.law.policy.manifest_constraints.forbidden_zones_add.clone())
            .collect::<Vec<_>>(),
    )?;
    let exemptions = Exemptions::new(case)?;
    let why = why_none_is_open(case, closed);

    let (mut findings, mut ungoverned) = (Vec::new(), Vec::new());
    for change in &case.changes {
        let path = &change.path;
        if case.protects(path) || case.is_housekeeping(change)? {
            continue;
        }
        let governed = match case.law.config.require_mission {
            RequireMission::Governed => roots.covers(path) || zones.covers(path),
            RequireMission::All => true,
            RequireMission::None => false,
        };
        if governed && !exemptions.cover(change) {
            let message = format!("{path} was {}, and no open mission covers it{why}", change.verb());
            let hint = match closed {
                [] => {
                    "start the commits with the mission's id, such as [MSN-0001], or pass `--mission`; \
                    if there is no mission, ask a Planner for one"
                }
                _ => "ask a Planner for a new mission; `gantry mission list` shows those that are open",
            };
            findings.push(Finding::new(Code::MissionRequired, message, hint).in_file(path));
        } else {
            ungoverned.push(path.clone());
        }
    }
    Ok((findings, ungoverned))
}

fn why_none_is_open(case: &ChangeContext, closed: &[&ActiveMission]) -> String {
    let mut reasons: Vec<String> = (closed.iter())
        .filter_map(|mandate| Some(format!("{} {}", mandate.id(), mandate.closed.as_ref()?)))
        .collect();
    if case.request.mission.is_none() {
        let unknown = case.named_missions().into_iter().filter(|id| closed.iter().all(|m| m.id() != *id));
        reasons.extend(unknown.map(|id| format!("{id} has no file on this branch")));
    }
    if reasons.is_empty() { String::new() } else { format!(" ({})", text::list(reasons)) }
}

struct Exemptions {
    rules: Vec<(Vec<String>, PathSet)>,
    /// Per path, who changed it, and to what.
    edits: HashMap<String, Vec<(String, Option<Entry>)>>,
}

impl Exemptions {
    fn new(case: &ChangeContext) -> Result<Self> {
        let mut rules = Vec::new();
        for rule in &case.law.config.exempt {
            let authors: Vec<String> =
                rule.authors.iter().map(|author| author.trim().to_lowercase()).collect();
            let paths = PathSet::new(&rule.paths)?;
            if !authors.is_empty() || !paths.is_empty() {
                rules.push((authors, paths));
            }
        }
        let mut edits: HashMap<String, Vec<_>> = HashMap::new();
        if rules.iter().any(|(authors, _)| !authors.is_empty()) {
            let mailmap = &case.planners.mailmap;
            for commit in &case.fork.commits {
                for change in case.repo.touched(commit)? {
                    edits.entry(change.path).or_default().push((commit.email(mailmap), change.new));
                }
            }
            let (name, email) = case.repo.author()?.unwrap_or_default();
            for path in case.subject.uncommitted() {
                let edit = (mailmap.email(&name, &email), case.subject.entry(path)?);
                edits.entry(path.to_owned()).or_default().push(edit);
            }
        }
        Ok(Self { rules, edits })
    }

    /// Everyone who changed the path must be exempt there, and the result must be theirs.
    fn cover(&self, change: &Change) -> bool {
        let rules =
            || (self.rules.iter()).filter(|(_, paths)| paths.is_empty() || paths.covers(&change.path));
        let edits = self.edits.get(&change.path).map_or(&[][..], Vec::as_slice);
        rules().any(|(authors, _)| authors.is_empty())
            || (edits.iter().any(|(_, entry)| *entry == change.new)
                && (edits.iter()).all(|(author, _)| rules().any(|(authors, _)| authors.contains(author))))
    }
}
