//! A change adds no mission whose id another has. Two Planners take the same id if neither has pushed yet.

use super::Input;
use crate::authority::Authority;
use crate::finding::{Code, Finding, Result};
use crate::git::{Change, File};
use crate::law::catalog;
use crate::law::mission::MissionFile;
use crate::text;
use crate::verify::{Check, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    if input.mission.is_some() {
        return Ok(None);
    }
    let authority = input.authority;
    let mut findings = Vec::new();
    for change in &input.change.changes {
        let Some(file) = added_mission(authority, change)? else { continue };
        let others = others_with_its_id(authority, &file)?;
        let approved = authority.catalog.read_if_valid(&authority.legislation.in_force, &file.path)?;
        if others.is_empty() || approved.is_some_and(|approved| approved.mission.allow_duplicate) {
            continue;
        }
        let message =
            format!("{} adds {}, which is already the id of {}", file.path, file.id(), text::list(others));
        let path = text::shell_word(&file.path);
        let hint =
            format!("ask a Planner to give it the next free id, with `gantry mission renumber {path}`");
        findings.push(Finding::new(Code::DuplicateMission, message, hint).at(file.key("msn_id")));
    }
    Ok((!findings.is_empty()).then(|| Outcome::of(Check::Law, findings)))
}

/// The mission that `change` leaves, unless the base has it too, at that path or at another.
fn added_mission(authority: &Authority, change: &Change) -> Result<Option<MissionFile>> {
    if !catalog::is_mission_path(&change.path) || authority.legislation.archived.contains_key(&change.path) {
        return Ok(None);
    }
    let Some(file) = authority.catalog.read_if_valid(&authority.subject, &change.path)? else {
        return Ok(None);
    };
    for files in [&authority.at_merge_base, &authority.timeline.at_base] {
        if let Some(entry) = files.entry(&change.path)?
            && authority.catalog.id_in(files, &File { path: change.path.clone(), entry })? == Some(file.id())
        {
            return Ok(None);
        }
    }
    Ok((authority.path_at_base(&file)? == file.path).then_some(file))
}

/// Those in the subject, and those that the base has gained since the branch left it.
fn others_with_its_id(authority: &Authority, file: &MissionFile) -> Result<Vec<String>> {
    let mut paths = authority.catalog.paths_of(&authority.subject, file.id())?;
    for path in authority.catalog.paths_of(&authority.timeline.at_base, file.id())? {
        if !paths.contains(&path) && authority.at_merge_base.entry(&path)?.is_none() {
            paths.push(path);
        }
    }
    paths.retain(|path| *path != file.path);
    Ok(paths)
}
