//! Whether a repository is set up so that verify can prove something.

use crate::authority::emergencies;
use crate::file_path::is_under;
use crate::finding::{Finding, Result, planner_only};
use crate::git::{self, Repo, Snapshot};
use crate::hooks::agent::settings;
use crate::hooks::install::{self, HookState};
use crate::law::catalog::{self, Catalog};
use crate::law::config::{EvidenceLogs, Requirement};
use crate::law::planners::Planners;
use crate::law::{Law, break_glass, layout, mistakes};
use crate::legislate::{ci, gitlab_entry, team};
use crate::text::{self, count};
use crate::verify::policy_problems;

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// Verify works, but proves less than it could.
    Warning,
    Problem,
}

#[derive(serde::Serialize)]
pub struct Line {
    pub name: &'static str,
    pub status: Health,
    pub message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cure: String,
}

impl Line {
    fn new(name: &'static str, status: Health, message: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { name, status, message: message.into(), cure: cure.into() }
    }

    fn ok(name: &'static str, message: impl Into<String>) -> Self {
        Self::new(name, Health::Ok, message, "")
    }

    fn of(name: &'static str, problem: Finding) -> Self {
        Self::new(name, Health::Problem, problem.message, problem.hint)
    }
}

/// `planner_emails` is the environment's list of Planners.
pub fn examine(repo: &Repo, planner_emails: Option<&str>) -> Result<Vec<Line>> {
    let (files, _) = repo.work_tree()?;
    let mut lines = Vec::from_iter(git::require_supported_version().err().map(|old| Line::of("git", *old)));
    match Law::read(&files) {
        Ok(law) => {
            lines.extend(law_files(&files, &law)?);
            lines.extend(ineffective_rules(&files, &law)?);
            lines.extend(team_settings(&files)?);
            lines.extend(planner(&files, &law, planner_emails)?);
            lines.extend(break_glass(repo, planner_emails));
        }
        Err(problem) => lines.push(Line::of("law", *problem)),
    }
    lines.push(hooks(repo)?);
    if let Some(shim) = install::opengantry_shim(repo)? {
        lines.push(Line::new("hooks", Health::Warning, shim, install::OPENGANTRY_SHIM_CURE));
    }
    lines.push(ci(&files)?);
    if files.entry(layout::GITHUB_RUN_JOB)?.is_some() {
        // Whether the secret exists cannot be seen from here.
        lines.push(Line::ok("runs", format!("{}. {}", ci::JOB_TOKEN_LIMITS, ci::JOB_TOKEN_CURE)));
    }
    lines.extend(agents(&files)?);
    Ok(lines)
}

/// What has no effect in the law, or in a mission that is still open.
fn ineffective_rules(files: &Snapshot, law: &Law) -> Result<Vec<Line>> {
    let mut found = mistakes::in_law(files, law)?;
    for (path, _) in Catalog::default().list(files)? {
        if let Some(file) = catalog::read_if_valid(files, &path)?
            && !catalog::is_complete(files, &path)?
        {
            found.extend(mistakes::in_mission(&file));
            found.extend(mistakes::missed_zones(&file, files)?);
        }
    }
    Ok(found
        .into_iter()
        .map(|mistake| Line::new("rules", Health::Warning, mistake.message, mistake.hint))
        .collect())
}

fn law_files(files: &Snapshot, law: &Law) -> Result<Vec<Line>> {
    let is_loose = |path: &&str| law.protects(path) && !is_under(path, layout::MISSIONS);
    let mut lines = vec![match text::list(files.uncommitted().filter(is_loose)) {
        loose if loose.is_empty() => {
            Line::ok("law", format!("a manifest with {}", count(law.manifest.skills.len(), "skill")))
        }
        loose => Line::new(
            "law",
            Health::Problem,
            format!("only committed law counts, and this is not: {loose}"),
            "a Planner commits it, in a commit that holds nothing else",
        ),
    }];
    let missions = Catalog::default().list(files)?;
    lines.push(match missions.iter().find_map(|(path, _)| catalog::read(files, path).err()) {
        Some(problem) => {
            Line::new("missions", Health::Problem, problem.message, "`gantry mission validate` shows where")
        }
        None => Line::ok("missions", count(missions.len(), "mission")),
    });
    if law.pointer.is_some() {
        let problems: Vec<Line> =
            policy_problems(law).into_iter().map(|problem| Line::of("policy", problem)).collect();
        if problems.is_empty() {
            lines.push(Line::ok("policy", format!("{} {}", law.policy.policy_id, law.policy.version)));
        }
        lines.extend(problems);
    }
    lines.push(match files.repo.default_branch()? {
        Some(branch) if branch.remote.is_some() => Line::ok("base", branch.label),
        Some(branch) => Line::new(
            "base",
            Health::Warning,
            format!("{} has no remote copy, so anything committed there is trusted", branch.name),
            "push it, and work on branches",
        ),
        None => Line::new(
            "base",
            Health::Problem,
            "there is no origin/HEAD, main or master",
            "run `git remote set-head origin <branch>`",
        ),
    });
    if law.config.evidence == EvidenceLogs::Shared
        && files.entry(layout::LOG)?.is_some()
        && !files.read_text(layout::ATTRIBUTES)?.unwrap_or_default().contains(layout::LOG)
    {
        lines.push(Line::new(
            "log",
            Health::Warning,
            "parallel branches will conflict in the log",
            "`gantry init` adds the merge attribute, and overwrites nothing",
        ));
    }
    Ok(lines)
}

/// A setting to which the config gives a value of its own is someone's choice, and gets no advice.
fn team_settings(files: &Snapshot) -> Result<Option<Line>> {
    if !team::is_hosted(files.repo)? {
        return Ok(None);
    }
    let missing = team::compare(files)?.missing;
    if missing.is_empty() {
        return Ok(Some(Line::ok("team", "the config has the settings for pull requests")));
    }
    let keys = text::list(missing.iter().map(|(key, _)| key));
    let message = format!("the remote is hosted, and the config lacks settings for pull requests: {keys}");
    Ok(Some(Line::new("team", Health::Warning, message, "run `gantry init --team`, which adds only those")))
}

fn planner(files: &Snapshot, law: &Law, planner_emails: Option<&str>) -> Result<Vec<Line>> {
    let planners = Planners::read(files, Requirement::Off, planner_emails)?;
    let (name, email) = files.repo.author()?.unwrap_or_default();
    let is_planner = planners.lists(&name, &email);
    let track = format!("commit the Planners' email addresses in {}", layout::ALLOWLIST);
    let identity = match planners.untracked_source {
        _ if planners.is_empty() => Line::new("planner", Health::Problem, "nobody is a Planner", track),
        Some(source) => Line::new(
            "planner",
            Health::Warning,
            format!("the Planners are named in {source}, which CI does not have"),
            track,
        ),
        None if email.is_empty() => Line::new(
            "planner",
            Health::Warning,
            "git does not know who you are",
            "set `git config user.name` and `user.email`",
        ),
        None => Line::ok("planner", format!("{email} is {}a Planner", if is_planner { "" } else { "not " })),
    };
    let keys = format!("commit the Planners' public keys in {}pub", layout::SIGNING_KEYS);
    let signing = if law.config.planner_signature != Requirement::Require {
        Line::new(
            "signing",
            Health::Warning,
            "a stamp rests on an email address, which anyone can claim",
            format!("{keys}, and set `planner_signature: require`"),
        )
    } else if planners.keyring()?.is_none() {
        Line::new("signing", Health::Problem, "signatures are required, and no key is tracked", keys)
    } else if is_planner && files.repo.config("user.signingKey")?.is_none() {
        Line::new(
            "signing",
            Health::Problem,
            "signatures are required, and git has no key of yours",
            "set `git config user.signingKey`, and for an SSH key `git config gpg.format ssh`",
        )
    } else {
        Line::ok("signing", "stamps must be signed")
    };
    Ok(vec![identity, signing])
}

fn break_glass(repo: &Repo, planner_emails: Option<&str>) -> Vec<Line> {
    let line = |emergency| {
        let cure = format!("a Planner runs {}", planner_only(break_glass::AUDIT_COMMAND));
        Line::new("emergency", Health::Warning, format!("an unaudited break-glass commit, {emergency}"), cure)
    };
    match emergencies::unaudited(repo, planner_emails) {
        Ok(emergencies) => emergencies.into_iter().map(line).collect(),
        Err(problem) => vec![Line::of("emergency", *problem)],
    }
}

fn hooks(repo: &Repo) -> Result<Line> {
    let slots = install::slots(repo, false)?;
    let missing: indexmap::IndexSet<&str> =
        slots.iter().filter(|slot| slot.state() == HookState::Missing).map(|slot| slot.hook.name).collect();
    if repo.is_shared_with_jujutsu() {
        return Ok(Line::new("hooks", Health::Warning, install::JUJUTSU, install::JUJUTSU_CURE));
    }
    if missing.is_empty() && repo.hooks_setting()?.is_off_here {
        return Ok(Line::new("hooks", Health::Warning, install::OFF_HERE, install::OFF_HERE_CURE));
    }
    if missing.is_empty() {
        return Ok(Line::ok("hooks", "pushes and merges are verified"));
    }
    let message = format!("not calling Gantry: {}", text::list(missing));
    Ok(Line::new("hooks", Health::Warning, message, "run `gantry hook install`"))
}

/// One line for each coding agent whose settings call Gantry.
fn agents(files: &Snapshot) -> Result<Vec<Line>> {
    let line = |(program, state): (crate::hooks::agent::Program, settings::State)| {
        let message = format!("{program}: the hooks in {} are {state}", program.file());
        match state.cure(program) {
            Some(cure) => Line::new("agent", Health::Warning, message, cure),
            None if files.is_uncommitted(program.file()) => {
                let cure =
                    "a Planner commits changes to Gantry's entries, in a commit that holds nothing else";
                Line::new("agent", Health::Warning, format!("{message}, but the file is not committed"), cure)
            }
            None => Line::ok("agent", message),
        }
    };
    Ok(settings::present(files.repo.root()?).into_iter().map(line).collect())
}

fn ci(files: &Snapshot) -> Result<Line> {
    let workflows = files.files_under(".github/workflows")?.into_iter().map(|file| file.path);
    for path in workflows.chain([layout::GITLAB_ENTRY.to_owned()]) {
        let text = files.read_text(&path)?.unwrap_or_default();
        let runs_gantry = |line: &str| {
            let line = line.split('#').next().unwrap_or_default().to_lowercase();
            line.contains("gantry")
                && [" verify", "uses:", "local:", "file:", "component:"]
                    .iter()
                    .any(|word| line.contains(word))
        };
        if text.lines().any(runs_gantry) {
            if path == layout::GITLAB_ENTRY
                && let Some(problem) = gitlab_problem(files, &text)?
            {
                return Ok(problem);
            }
            return Ok(Line::ok("ci", format!("{path}; make sure that it is a required check")));
        }
    }
    Ok(Line::new(
        "ci",
        Health::Warning,
        "no job runs Gantry, and hooks can be skipped",
        "run `gantry init --ci github`, or `--ci gitlab`",
    ))
}

/// Why a merge on GitLab may not wait for both Gantry and the project's own jobs.
fn gitlab_problem(files: &Snapshot, entry: &str) -> Result<Option<Line>> {
    let Some(job) = files.read_text(layout::GITLAB_JOB)? else { return Ok(None) };
    let entry = gitlab_entry::GitlabEntry::parse(entry);
    let joins_pipelines = job.contains("stage: .post");
    let (message, cure) = if joins_pipelines && !entry.may_start_a_pipeline() {
        (
            format!("no job in {} starts a pipeline, so Gantry's never run", layout::GITLAB_ENTRY),
            "`gantry init --ci gitlab` prints the lines to add".to_owned(),
        )
    } else if !joins_pipelines && entry.may_start_a_pipeline() && !entry.has_workflow_rules() {
        (
            "Gantry's jobs start a merge request pipeline, so a merge does not wait for jobs without `rules`"
                .to_owned(),
            format!(
                "note your settings in {}, delete it, and run `gantry init --ci gitlab`",
                layout::GITLAB_JOB
            ),
        )
    } else {
        return Ok(None);
    };
    Ok(Some(Line::new("ci", Health::Warning, message, cure)))
}
