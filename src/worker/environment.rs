//! The variables and the identity that an Executor works under.

use std::path::Path;

use crate::authority::{ActiveMission, Authority};
use crate::finding::Result;
use crate::git::Identity;
use crate::law::evidence::EvidenceLog;
use crate::law::{disk, layout, paths};

pub const ROLE_VARIABLE: &str = "GANTRY_ROLE";
pub const EXECUTOR_ROLE: &str = "executor";

/// An author whose commits are never stamps.
pub fn identity(authority: &Authority) -> Identity {
    const NAME: &str = "Gantry Executor";
    let mut email = "executor@gantry.invalid".to_owned();
    while authority.planners.lists(NAME, &email) {
        email.insert(0, '_');
    }
    Identity { name: NAME.into(), email: email.into() }
}

/// The mission's variables, then the role and the author.
pub fn environment(authority: &Authority, mission: &ActiveMission) -> Result<Vec<(String, String)>> {
    let root = authority.repo.root()?;
    let absolute = |path: &str| root.join(path).to_string_lossy().trim_end_matches('/').to_owned();
    let lines = |patterns: &[String]| {
        let paths: Vec<String> = patterns.iter().map(|pattern| absolute(&paths::clean(pattern))).collect();
        paths.join("\n")
    };
    let limits = &mission.scope.limits;
    let last_error = absolute(&format!("{}/.ignored-last-error.json", layout::HISTORY));
    let log = EvidenceLog::with_room(&authority.law.config, mission.id(), authority.repo).path();
    // A worker may append to the log by itself, which fails without the folder.
    disk::make_folder_for(root, &log)?;
    let Identity { name, email } = identity(authority);
    let variables = [
        ("GANTRY_REPO_ROOT", absolute("")),
        ("GANTRY_MISSION", mission.path().to_owned()),
        ("GANTRY_MISSION_FILE", mission.path().to_owned()),
        ("GANTRY_MSN_ID", mission.id().to_string()),
        ("GANTRY_MISSION_INTENT", super::intent(&mission.approved)),
        ("GANTRY_MISSION_CRITERIA", super::criteria(&mission.approved.mission)),
        ("GANTRY_SKILL_KEY", mission.approved.mission.skill_key.clone()),
        ("GANTRY_TMVC_ROOTS", limits.tmvc_roots.join(" ")),
        ("GANTRY_TMVC_ROOTS_ABSOLUTE", lines(&limits.tmvc_roots)),
        ("GANTRY_FORBIDDEN_ZONES", lines(&limits.forbidden_zones)),
        ("GANTRY_ALLOWED_IMPORTS", limits.allowed_imports.join("\n")),
        ("GANTRY_BANNED_IMPORTS", limits.banned_imports.join("\n")),
        ("GANTRY_EXECUTOR_LOG", absolute(&log)),
        ("GANTRY_LAST_ERROR_FILE", if Path::new(&last_error).exists() { last_error } else { String::new() }),
        (ROLE_VARIABLE, EXECUTOR_ROLE.to_owned()),
        // An amend or a cherry-pick keeps the author, so only the committer shows who made it.
        ("GIT_COMMITTER_NAME", name.to_string()),
        ("GIT_COMMITTER_EMAIL", email.to_string()),
        ("GIT_AUTHOR_NAME", name.into_owned()),
        ("GIT_AUTHOR_EMAIL", email.into_owned()),
    ];
    Ok(variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}
