//! An Executor's environment, and the judging of what one worker changed.

use std::collections::HashSet;
use std::path::Path;

use super::{ActiveMission, ChangeContext, Request, freshness, imports, law, scope, seal};
use crate::finding::{Code, Finding, Result};
use crate::git::Identity;
use crate::law::evidence::Binding;
use crate::law::mission::MissionFile;
use crate::law::{layout, paths};

pub const ROLE_VARIABLE: &str = "GANTRY_ROLE";
pub const EXECUTOR_ROLE: &str = "executor";

/// An author whose commits are never stamps.
pub fn identity(case: &ChangeContext) -> Identity {
    const NAME: &str = "Gantry Executor";
    let mut email = "executor@gantry.invalid".to_owned();
    while case.planners.lists(NAME, &email) {
        email.insert(0, '_');
    }
    Identity { name: NAME.into(), email: email.into() }
}

/// OpenGantry's variables, then the role and the author.
pub fn environment(case: &ChangeContext, mandate: &ActiveMission) -> Result<Vec<(String, String)>> {
    let root = case.repo.root()?;
    let absolute = |path: &str| root.join(path).to_string_lossy().trim_end_matches('/').to_owned();
    let lines = |patterns: &[String]| {
        let paths: Vec<String> = patterns.iter().map(|pattern| absolute(&paths::clean(pattern))).collect();
        paths.join("\n")
    };
    let limits = &mandate.scope.limits;
    let last_error = absolute(&format!("{}/.ignored-last-error.json", layout::HISTORY));
    let Identity { name, email } = identity(case);
    let variables = [
        ("GANTRY_REPO_ROOT", absolute("")),
        ("GANTRY_MISSION", mandate.path().to_owned()),
        ("GANTRY_MISSION_FILE", mandate.path().to_owned()),
        ("GANTRY_MSN_ID", mandate.id().to_string()),
        ("GANTRY_MISSION_INTENT", mandate.approved.intent().unwrap_or("Carry out the mission").to_owned()),
        ("GANTRY_SKILL_KEY", mandate.approved.mission.skill_key.clone()),
        ("GANTRY_TMVC_ROOTS", limits.tmvc_roots.join(" ")),
        ("GANTRY_TMVC_ROOTS_ABSOLUTE", lines(&limits.tmvc_roots)),
        ("GANTRY_FORBIDDEN_ZONES", lines(&limits.forbidden_zones)),
        ("GANTRY_ALLOWED_IMPORTS", limits.allowed_imports.join("\n")),
        ("GANTRY_BANNED_IMPORTS", limits.banned_imports.join("\n")),
        ("GANTRY_EXECUTOR_LOG", absolute(layout::LOG)),
        ("GANTRY_LAST_ERROR_FILE", if Path::new(&last_error).exists() { last_error } else { String::new() }),
        (ROLE_VARIABLE, EXECUTOR_ROLE.to_owned()),
        ("GIT_AUTHOR_NAME", name.into_owned()),
        ("GIT_AUTHOR_EMAIL", email.into_owned()),
    ];
    // OpenGantry 3 had another prefix, and only the absolute form of the roots.
    let older = [
        "REPO_ROOT",
        "MISSION_FILE",
        "MSN_ID",
        "SKILL_KEY",
        "TMVC_ROOTS_ABSOLUTE",
        "FORBIDDEN_ZONES",
        "EXECUTOR_LOG",
        "LAST_ERROR_FILE",
    ];
    let older = variables.iter().filter_map(|(name, value)| {
        let name = name.strip_prefix("GANTRY_").filter(|name| older.contains(name))?;
        Some((format!("GXT_{}", name.trim_end_matches("_ABSOLUTE")), value.clone()))
    });
    Ok(variables.iter().map(|(name, value)| ((*name).to_owned(), value.clone())).chain(older).collect())
}

/// The state of the work tree before a worker starts, so that it answers only for its own edits.
pub struct WorkerBaseline<'a, 'r> {
    before: &'a ChangeContext<'r>,
    mandate: &'a ActiveMission,
    import_findings: Vec<Finding>,
}

pub struct Judgement {
    pub findings: Vec<Finding>,
    pub changed: Vec<String>,
    /// The worker recorded its own evidence, and committed everything.
    pub is_wrapped_up: bool,
    /// For the log, once the caller knows whether the worker passed.
    pub binding: Binding,
}

impl<'a, 'r> WorkerBaseline<'a, 'r> {
    pub fn begin(before: &'a ChangeContext<'r>, mandate: &'a ActiveMission) -> Result<Self> {
        let import_findings = imports::scan(before, &mandate.scope)?.findings(&mandate.scope, false);
        Ok(Self { before, mandate, import_findings })
    }

    /// Judges by the mission and the base as they were before the worker could touch them.
    pub fn end(mut self) -> Result<Judgement> {
        let (before, mandate) = (self.before, self.mandate);
        let request = Request { base: Some(before.base.clone()), ..before.request.clone() };
        let after = ChangeContext::open(before.repo, request)?;
        let mut changed: Vec<String> =
            after.subject.changes_since(&before.subject)?.into_iter().map(|c| c.path).collect();
        changed.retain(|path| !layout::is_scratch(path));
        let touched: HashSet<&str> = changed.iter().map(String::as_str).collect();

        let mut findings = scope::check(&after, &after.changes, &[mandate])?;
        findings.extend(law::check(&after, &[mandate])?);
        findings.extend(self.seal_findings(&after)?);
        findings.retain(|finding| finding.location.as_ref().is_some_and(|at| touched.contains(&*at.path)));
        for finding in imports::scan(&after, &mandate.scope)?.findings(&mandate.scope, false) {
            let path = |finding: &Finding| finding.location.as_ref().map(|at| at.path.clone());
            let same = |old: &Finding| old.message == finding.message && path(old) == path(&finding);
            match self.import_findings.iter().position(same) {
                Some(index) => drop(self.import_findings.swap_remove(index)),
                None => findings.push(finding),
            }
        }
        findings.retain(Finding::is_error);
        let binding = Binding {
            mission: mandate.id(),
            passed: findings.is_empty(),
            merge_base: after.merge_base,
            roots: freshness::digest(&after.subject, &mandate.scope)?,
        };
        let is_wrapped_up = touched.contains(layout::LOG) && after.require_committed("").is_ok();
        Ok(Judgement { findings, changed, is_wrapped_up, binding })
    }

    fn seal_findings(&self, after: &ChangeContext) -> Result<Vec<Finding>> {
        let (path, approved) = (self.mandate.path(), &self.mandate.approved);
        let text = after.subject.read_text(path)?;
        Ok(match text.and_then(|text| MissionFile::parse(path, text).ok()) {
            Some(file) => seal::compare(&[self.mandate.as_seen.as_ref().unwrap_or(approved)], &file),
            None => {
                let message = format!("{path} was deleted, or is no longer a valid mission");
                vec![Finding::new(Code::MissionTampered, message, "restore the file").in_file(path)]
            }
        })
    }
}
