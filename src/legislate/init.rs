//! The handful of files that put a repository under Gantry. None is ever overwritten, though lines
//! may be added.

use indexmap::{IndexMap, IndexSet};

use super::{ci, team};
use crate::finding::{Code, Result, fail};
use crate::git::{Repo, Snapshot};
use crate::law::config::{EvidenceLogs, LawConfig, RequireMission};
use crate::law::manifest::{Manifest, Skill, Tier};
use crate::law::paths::PathSet;
use crate::law::{disk, document, evidence, layout, naming};
use crate::text;

const IGNORED: &str = "/tmp/\n/history/\n/missions/.active-mission\n/foreman/PLANNER.allowlist.local\n";

/// For rules that were written before there was a trailer.
const TRAILER_RULE: &str = "
If you commit under a Planner's name and email address, or if the project has its own rules for subjects, do not
start the subject with the mission's id. End the message with a trailer instead, as
`git commit --trailer 'Mission: MSN-0001'` does.
";

#[derive(Clone, Copy, PartialEq)]
pub enum Workflow {
    Plain,
    /// Through pull requests.
    Team,
}

pub struct Setup {
    /// Roots by skill.
    pub skills: IndexMap<String, Vec<String>>,
    pub gate: Option<String>,
    /// The gate is only a guess, so missions may name another.
    pub any_gate: bool,
    /// Installs what the gate needs in a run's work tree.
    pub install: Option<String>,
    pub require_mission: RequireMission,
    /// Only the standing checks are wanted, so the files that serve missions are left out.
    pub without_missions: bool,
    pub workflow: Workflow,
    pub ci: Option<ci::CiJob>,
}

/// A path, and whether this run wrote to it.
pub type Written = (String, bool);

pub fn write(files: &Snapshot, setup: &Setup) -> Result<Vec<Written>> {
    crate::git::require_supported_version()?;
    let root = files.repo.root()?;
    let exists = |path: &str| root.join(path).symlink_metadata().is_ok();
    let yaml_or_existing =
        |stem: &str| document::find_pair(files, stem).map(|found| found.unwrap_or(format!("{stem}.yaml")));
    let email = files.repo.author()?.map(|(_, email)| email).filter(|email| email.contains('@'));
    if email.is_none() && !exists(layout::ALLOWLIST) {
        return fail(
            Code::InvalidArgument,
            "git does not know your name and email address, and the first Planner is named by them",
            "run `git config user.name <name>` and `git config user.email <address>`, then `gantry init` again",
        );
    }

    let allowlist = format!(
        "# Authors whose commits may stamp missions and change law.\n{}\n",
        email.unwrap_or_default()
    );
    let ci_files = setup.ci.as_ref().map(|job| job.files(files)).transpose()?.unwrap_or_default();
    let perimeter = ci_files.iter().map(|(path, _)| path.clone()).collect();
    let mut contents = vec![
        (yaml_or_existing(layout::MANIFEST)?, manifest(setup, perimeter)?),
        (layout::ALLOWLIST.to_owned(), allowlist),
        (layout::RULES.to_owned(), include_str!("RULES.md").to_owned()),
        (layout::IGNORE.to_owned(), IGNORED.to_owned()),
    ];
    contents.retain(|(path, _)| !setup.without_missions || path != layout::RULES);
    let settings = match setup.workflow {
        Workflow::Plain => Vec::new(),
        Workflow::Team => team::compare(files)?.missing,
    };
    let has_shared_log = !setup.without_missions
        && !settings.contains(&team::PER_MISSION)
        && document::read_pair::<LawConfig>(files, layout::CONFIG)?.unwrap_or_default().evidence
            == EvidenceLogs::Shared;
    if has_shared_log {
        contents.push((layout::LOG.to_owned(), evidence::LOG_HEADER.to_owned()));
    }
    let mut config = team::as_yaml(&settings);
    if setup.require_mission != RequireMission::default() {
        config += &format!("require_mission: {}\n", setup.require_mission);
    }
    if let Some(gate) = setup.gate.as_ref().filter(|_| setup.without_missions) {
        config += &format!("gate_command: {}\n", document::quoted(gate));
    }
    if !config.is_empty() || setup.workflow == Workflow::Team {
        contents.push((yaml_or_existing(layout::CONFIG)?, config));
    }
    if let Some(install) = &setup.install {
        let command = toml::Value::from(install.as_str());
        let about = "# Runs once in each run's work tree, before the first step.";
        contents.push((layout::RUN_CONFIG.to_owned(), format!("{about}\nsetup = {command}\n")));
    }
    contents.extend(ci_files);
    let paths = contents.iter().map(|(path, _)| path.as_str());
    refuse_ignored(files.repo, paths.chain(has_shared_log.then_some(layout::ATTRIBUTES)))?;
    let mut added_to = team::add_to_config(files, &settings)?;
    let lacks_trailer = files
        .read_text(layout::RULES)?
        .is_some_and(|rules| !rules.contains(&format!("{} MSN-", naming::TRAILER)));
    if setup.workflow == Workflow::Team && lacks_trailer {
        disk::append(root, layout::RULES, "", TRAILER_RULE)?;
        added_to.push(layout::RULES.to_owned());
    }
    let mut written = Vec::new();
    for (path, content) in contents {
        let is_new = !exists(&path);
        if is_new {
            disk::write(root, &path, content)?;
        }
        let is_written = is_new || added_to.contains(&path);
        written.push((path, is_written));
    }
    if has_shared_log {
        written.push((layout::ATTRIBUTES.to_owned(), mark_log_for_union(files)?));
    }
    Ok(written)
}

/// An ignored file would be left out of every commit without a word.
fn refuse_ignored<'a>(repo: &Repo, paths: impl Iterator<Item = &'a str>) -> Result<()> {
    let (mut ignored, mut exceptions) = (Vec::new(), IndexSet::new());
    for path in paths {
        if repo.ignores(path)? {
            ignored.push(path);
            match path.split_once('/') {
                Some((folder, _)) => exceptions.extend([format!("!/{folder}/"), format!("!/{folder}/**")]),
                None => exceptions.extend([format!("!/{path}")]),
            }
        }
    }
    if ignored.is_empty() {
        return Ok(());
    }
    let lines = Vec::from_iter(exceptions.iter().map(|line| format!("`{line}`"))).join(", ");
    fail(
        Code::InvalidArgument,
        format!("git ignores files that must be committed, so nothing was written: {}", ignored.join(", ")),
        format!("add these lines to the end of .gitignore, commit it, and run `gantry init` again: {lines}"),
    )
}

fn manifest(setup: &Setup, perimeter_protected: Vec<String>) -> Result<String> {
    let mut skills = IndexMap::new();
    for (key, roots) in &setup.skills {
        PathSet::new(roots)?;
        let skill = Skill {
            desc: None,
            trust_threshold: Tier::Two,
            tmvc_roots: roots.clone(),
            forbidden_zones: Vec::new(),
            gate_commands: Vec::from_iter(setup.gate.clone()),
            any_gate: setup.any_gate,
            banned_imports: Vec::new(),
        };
        skills.insert(key.clone(), skill);
    }
    let manifest = Manifest {
        schema_version: "0.5.0".to_owned(),
        skills,
        path_risks: IndexMap::new(),
        risk_keywords: Vec::new(),
        perimeter_protected,
        test_paths: Vec::new(),
    };
    let about = "# Each skill says where its missions may edit (tmvc_roots) and where they may not\n\
        # (forbidden_zones). Only a Planner changes this file, in a commit that holds nothing but law.\n";
    Ok(format!("{about}{}", document::to_yaml(&manifest)))
}

fn mark_log_for_union(files: &Snapshot) -> Result<bool> {
    let is_marked = |line: &str| line.contains(layout::LOG) && line.contains("merge=");
    let root = files.repo.root()?;
    let before = crate::files::read(&root.join(layout::ATTRIBUTES)).unwrap_or_default();
    if text::decode(&before).lines().any(is_marked) {
        return Ok(false);
    }
    disk::append(root, layout::ATTRIBUTES, "", &format!("{}\n", layout::UNION_ATTRIBUTE))?;
    Ok(true)
}
