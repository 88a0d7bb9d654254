//! Every changed path must be allowed by an open mission, or need none.

use super::law::undo_command;
use super::{Input, commit_classes};
use crate::authority::exemptions::Exemptions;
use crate::authority::handover::{Handovers, LaterWork};
use crate::authority::{ActiveMission, Authority, PathClass, PathRules};
use crate::ecosystem::{self, FileRole};
use crate::finding::{Code, Finding, Result, planner_only};
use crate::gate::GatePlan;
use crate::git::{self, Change, EntryKind};
use crate::law::{agent_settings, layout, mistakes, paths};
use crate::suite::Suite;
use crate::text;
use crate::verify::{Check, Detail, Outcome, widening};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    if input.mission.is_some() {
        return Ok(None);
    }
    let authority = input.authority;
    let exemptions = if input.open.is_empty() { Some(Exemptions::new(authority)?) } else { None };
    let waivers = authority.waivers()?;
    let without_mission = authority.rules(&[])?;
    let handovers = Handovers::among(authority, input.open)?;
    let current = handovers.current();
    let current =
        current.as_ref().map(|open| authority.rules(open).map(|rules| (open, rules))).transpose()?;
    let mut outcome = Outcome::of(Check::Scope, commit_classes::waiver_warnings(waivers));
    for change in &input.change.changes {
        if input.change.is_housekeeping(change)? || authority.is_planners_test(change)? {
            continue;
        }
        let target = match change.new {
            Some(entry) if entry.kind == EntryKind::Symlink => authority.subject.real_path(&change.path)?,
            _ => None,
        };
        // Neither a revert nor an emergency reaches into a zone of the org policy, even through a link.
        if authority.waives(change)?
            && !matches!(without_mission.classify_link(&change.path, target.as_deref()), PathClass::Zone(_))
        {
            continue;
        }
        let class = match input.rules.classify_link(&change.path, target.as_deref()) {
            PathClass::Free if waivers.broke_glass_on(&change.path) => PathClass::NeedsMission,
            PathClass::Evidence if change.new.is_some_and(|entry| !entry.is_regular()) => PathClass::Outside,
            PathClass::NeedsMission if exemptions.as_ref().is_some_and(|all| all.cover(change)) => {
                PathClass::Free
            }
            class => class,
        };
        if class == PathClass::Free {
            outcome.details.push(Detail::Ungoverned(change.path.clone()));
        }
        let refusal_by = |open: &[&ActiveMission], rules: &PathRules, later| {
            refusal(input, open, change, rules.classify_link(&change.path, target.as_deref()), later)
        };
        // The history of a path is read only if the missions that allow every commit would refuse it.
        let finding = if let (PathClass::InRoots(_), Some((open, rules))) = (&class, &current)
            && refusal_by(open, rules, None)?.is_some()
            && let Some(later) = handovers.later_work(&change.path)?
        {
            refusal_by(&later.answering, &authority.rules(&later.answering)?, Some(&later))?
        } else {
            refusal(input, input.open, change, class, None)?
        };
        outcome.findings.extend(finding.map(|finding| finding.in_file(&change.path)));
    }
    let catch_all = input.rules.catch_all_skills();
    if !outcome.details.is_empty() && !catch_all.is_empty() {
        let note = format!(
            "a skill with no roots ({}) makes no path need a mission; give it the root `.` for that",
            text::list(catch_all)
        );
        outcome.details.push(Detail::Unchecked(note));
    }
    Ok(Some(outcome))
}

/// A zone such as `package.json#tests` closes only the parts of that file that decide what a gate checks.
fn guarded_test_parts(
    authority: &Authority,
    open: &[&ActiveMission],
    change: &Change,
) -> Result<Option<Finding>> {
    let (path, zone) = (&change.path, paths::test_parts_of(&change.path));
    let mut may_edit = open.iter().filter(|it| it.scope.in_roots(path) && it.scope.zone_of(path).is_none());
    let Some(first) = may_edit.clone().next() else { return Ok(None) };
    if !may_edit.all(|mission| mission.scope.zone_of(&zone).is_some()) {
        return Ok(None);
    }
    let sides = [&authority.at_merge_base, &authority.subject];
    let gates = Vec::from_iter(first.approved.mission.commands());
    let suite = Suite::new(&[], &gates, sides)?;
    // A manifest in a folder of tests is a test file as a whole, and the checks of changed tests judge it.
    let touched = suite.touched_by(change, sides[0], sides[1])?.filter(|it| it.role != FileRole::Test);
    let Some(touched) = touched else { return Ok(None) };
    let (before, after) = (GatePlan::of_all(&gates, &[sides[0]])?, GatePlan::of_all(&gates, &[sides[1]])?);
    let parts = ecosystem::manifest_at(path).and_then(|manifest| manifest.test_parts);
    let is_other_task =
        |line: &String| parts.is_some_and(|it| it.is_other_task(line.trim_start_matches(['+', '-', ' '])));
    if touched.edit.iter().filter(|line| !line.starts_with(' ')).all(is_other_task)
        && before.commands_in(path) == after.commands_in(path)
    {
        return Ok(None);
    }
    let message = format!(
        "the parts of {path} that decide what the gate checks were changed, and {} forbids that",
        first.id()
    );
    let hint = "put those parts back, or ask a Planner to widen the mission";
    let finding = Finding::new(Code::ForbiddenZone, message, hint).in_file(path).with_detail(touched.edit);
    Ok(Some(finding.allowed_by(widening::for_path(authority, open, &zone))))
}

/// A mission's contract stays within its skill.
pub fn check_contract(input: &Input) -> Result<Option<Outcome>> {
    let Some((mission, _)) = input.mission else { return Ok(None) };
    let mut outcome = Outcome::of(Check::Scope, mission.scope.problems.clone());
    outcome.findings.extend(mistakes::missed_zones(&mission.approved, &input.authority.timeline.at_base)?);
    let keys = mission.approved.mission.unchecked_keys();
    if !keys.is_empty() {
        let note = format!("{} has keys that Gantry does not enforce: {}", mission.id(), keys.join(", "));
        outcome.details.push(Detail::Unchecked(note));
    }
    Ok(Some(outcome))
}

fn refusal(
    input: &Input,
    open: &[&ActiveMission],
    change: &Change,
    class: PathClass,
    later: Option<&LaterWork>,
) -> Result<Option<Finding>> {
    let happened = || format!("{} was {}", change.path, change.verb());
    let widen = || widening::for_path(input.authority, open, &change.path);
    let undo = || {
        if change.new.is_some() && agent_settings::is_shared(&change.path) {
            return "undo only what the work changed in it, since it holds the user's own settings"
                .to_owned();
        }
        let Some(LaterWork { parent, undone_in, .. }) = later else {
            let source = change.old.map(|_| input.authority.merge_base);
            return format!("undo it with `{}`", undo_command(&change.path, source));
        };
        format!(
            "if it is more work on {parent}, commit it with the trailer \"Mission: {parent}\"; else undo it with `{}`",
            undo_command(&change.path, *undone_in)
        )
    };
    Ok(Some(match class {
        // The law check and the seal answer for law and for missions.
        PathClass::Law(None) | PathClass::MissionFile(_) => return Ok(None),
        PathClass::Evidence | PathClass::Free => return Ok(None),
        PathClass::InRoots(_) => return guarded_test_parts(input.authority, open, change),
        PathClass::Scratch => {
            let message = format!("{}, and git must not track it: it belongs to one checkout", happened());
            let untrack =
                format!("git rm -q --cached -- {}", text::shell_word(&git::literal_pathspec(&change.path)));
            let hint =
                format!("run `{untrack}`, which keeps the file, and have {} ignore it", layout::IGNORE);
            Finding::new(Code::ScratchTracked, message, hint)
        }
        PathClass::Zone(zone) | PathClass::Law(Some(zone)) => {
            let message = format!("{}, and {}", happened(), zone.reason());
            Finding::new(Code::ForbiddenZone, message, undo()).allowed_by(widen())
        }
        PathClass::Outside => {
            let roots = open.iter().map(|m| format!("{} ({})", m.id(), text::list(m.scope.usable_roots())));
            let message = format!("{}, and lies outside the roots of {}", happened(), text::list(roots));
            Finding::new(Code::OutOfScope, message, format!("{}, or {}", undo(), other_way(input)))
                .allowed_by(widen())
        }
        PathClass::NeedsMission => {
            let message = format!("{}, and no open mission covers it{}", happened(), why_none_is_open(input));
            let hint = format!(
                "ask a Planner to approve a new mission with {}; if `gantry mission list` shows an open one for this work, \
                name it in a commit's trailer, as \"Mission: <id>\", or pass `--mission`",
                planner_only("gantry legislate --from-intent \"<what the work is>\" --commit")
            );
            Finding::new(Code::MissionRequired, message, hint)
        }
    }))
}

fn other_way(input: &Input) -> &'static str {
    let authority = input.authority;
    let is_left_out = |id| !input.open.iter().any(|mission| mission.id() == id);
    if authority.request.mission.is_some() && authority.named_missions.iter().copied().any(is_left_out) {
        "verify all of this branch's missions: `gantry verify --changed-missions`"
    } else {
        "ask a Planner to widen the mission"
    }
}

fn why_none_is_open(input: &Input) -> String {
    let closed = input.closed.iter();
    let mut reasons: Vec<String> =
        closed.filter_map(|mission| Some(format!("{} {}", mission.id(), mission.closed.as_ref()?))).collect();
    if input.authority.request.mission.is_none() {
        let named = input.authority.named_missions.iter().copied();
        let unknown = named.filter(|id| input.closed.iter().all(|mission| mission.id() != *id));
        reasons.extend(unknown.map(|id| format!("{id} has no file on this branch")));
    }
    if reasons.is_empty() { String::new() } else { format!(" ({})", text::list(reasons)) }
}
