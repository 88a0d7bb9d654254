use serde_json::json;

use super::{Exit, context, output};
use crate::finding::{Attempt, Finding, Result};
use crate::git::{Repo, Snapshot};
use crate::law::catalog::{self, Catalog};
use crate::law::mission::MissionFile;
use crate::law::scope::Scope;
use crate::law::{Law, layout, pin, sealed};
use crate::report::json::FindingJson;
use crate::report::text::{self as render, GREEN, RED};
use crate::text::{self, printable};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a mission the default of every command in this checkout
    Pin {
        #[arg(value_name = "FILE|MSN-ID")]
        mission: String,
    },
    /// Clear the pin
    Unpin,
    /// List the missions, and how far each has come
    List {
        /// Print only the ids of open missions that have changed since REV, a push's old tip; if there is no such commit, since the default branch
        #[arg(long, value_name = "REV", conflicts_with = "json")]
        handed_off: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Check missions against the schema, their digests and the manifest
    Validate {
        /// [default: all]
        #[arg(value_name = "FILE|MSN-ID")]
        missions: Vec<String>,
        /// The same, as a flag
        #[arg(long, alias = "file", value_name = "FILE|MSN-ID")]
        mission: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Pin { mission } => pin(&context::repo()?, &mission),
        Command::Unpin => unpin(&context::repo()?),
        Command::List { handed_off: Some(since), .. } => handed_off(&context::repo()?, &since),
        Command::List { json, .. } => list(&context::repo()?, json),
        Command::Validate { missions, mission, json } => validate(&[missions, mission].concat(), json),
    }
}

fn pin(repo: &Repo, name: &str) -> Result<Exit> {
    let file = Catalog::default().load(&repo.work_tree()?.0, &context::mission_name(repo, name)?)?;
    pin::write(repo, &file.path)?;
    say!("Pinned {}: {}", file.id(), printable(&file.path));
    Ok(0)
}

fn unpin(repo: &Repo) -> Result<Exit> {
    match std::fs::remove_file(repo.root()?.join(layout::PIN)) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => say!("No mission was pinned."),
        result => result.trying_to("remove the pin").map(|()| say!("Unpinned."))?,
    }
    Ok(0)
}

fn handed_off(repo: &Repo, since: &str) -> Result<Exit> {
    let head = repo.head()?;
    // What came along with a merge of the default branch was handed off there.
    let current = repo.current_branch()?;
    let default = repo
        .default_branch()?
        .filter(|default| Some(&default.name) != current.as_ref())
        .map(|default| default.id);
    let earlier = repo.resolve(since)?.into_iter().chain(default).map(|commit| repo.snapshot(commit));
    let (files, earlier) = (repo.snapshot(head)?, earlier.collect::<Result<Vec<_>>>()?);
    for (path, id) in Catalog::default().list(&files)? {
        let versions = earlier.iter().map(|snapshot| snapshot.entry(&path)).collect::<Result<Vec<_>>>()?;
        if let Some(id) = id
            && !versions.contains(&files.entry(&path)?)
            && !catalog::is_complete(&files, &path)?
        {
            say!("{id}");
        }
    }
    Ok(0)
}

fn list(repo: &Repo, as_json: bool) -> Result<Exit> {
    let (files, head) = repo.work_tree()?;
    let committed = head.map_or(Ok(repo.empty_snapshot()), |head| repo.snapshot(head))?;
    let landed = match repo.default_branch()? {
        Some(default) if default.remote.is_some() || !default.is_checked_out => repo.snapshot(default.id)?,
        _ => repo.empty_snapshot(),
    };
    let pin = pin::read(repo);
    let mut rows = Vec::new();
    for (path, id) in Catalog::default().list(&files)? {
        let file = catalog::read_if_valid(&files, &path)?;
        let state = match &file {
            None => "invalid",
            Some(_) if committed.entry(&path)?.is_none() => "draft",
            Some(_) if !catalog::is_complete(&files, &path)? => "open",
            Some(_) if catalog::is_complete(&landed, &path)? => "closed",
            Some(_) => "recorded",
        };
        let skill = file.as_ref().map(|file| &*file.mission.skill_key);
        let intent = file.as_ref().and_then(MissionFile::intent);
        let pinned = pin.as_ref() == Some(&path);
        if as_json {
            rows.push(json!({"msn_id": id, "path": path, "state": state, "skill_key": skill, "intent": intent, "pinned": pinned}));
        } else {
            let id = id.map_or("?".to_owned(), |id| id.to_string());
            let about = text::shorten(intent.unwrap_or(&path), 80);
            let line = format!(
                "{} {id:8}  {state:8}  {:10}  {about}",
                if pinned { "*" } else { " " },
                skill.unwrap_or("-")
            );
            rows.push(printable(&line).into());
        }
    }
    match &rows[..] {
        _ if as_json => output::json(&json!({"missions": rows})),
        [] => say!("There are no missions. `gantry legislate \"<what the work is>\"` writes one."),
        lines => lines.iter().filter_map(|line| line.as_str()).for_each(|line| say!("{line}")),
    }
    Ok(0)
}

struct Validated {
    path: String,
    file: Option<MissionFile>,
    findings: Vec<Finding>,
}

impl Validated {
    fn new(path: String, text: String, law: Option<&Law>) -> Result<Self> {
        let file = match MissionFile::parse(&path, text) {
            Ok(file) => file,
            Err(error) => return Ok(Self { path, file: None, findings: vec![*error] }),
        };
        let mut findings = Vec::from_iter(sealed::contract_digest_problem(&file));
        findings.extend(sealed::interrogation_problems(&file));
        if let Some(law) = law {
            // Skills come and go, and a finished mission outlives them.
            let is_history = file.mission.rows_are_complete();
            let problems = Scope::of(&file, law)?.problems.into_iter();
            findings
                .extend(problems.map(|problem| if is_history { problem.into_warning() } else { problem }));
        }
        Ok(Self { path, file: Some(file), findings })
    }

    fn is_valid(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
    }

    fn unchecked(&self) -> Vec<&'static str> {
        self.file.iter().flat_map(|file| file.mission.unchecked_keys()).collect()
    }
}

fn validate_in(files: &Snapshot, paths: Vec<String>) -> Result<Vec<Validated>> {
    let law = Law::is_in(files)?.then(|| Law::read(files)).transpose()?;
    let missions = Catalog::default().list(files)?;
    let mut results = Vec::new();
    for path in paths {
        let text = files.read_text(&path)?.unwrap_or_default();
        let mut result = Validated::new(path, text, law.as_ref())?;
        if let Some(id) = result.file.as_ref().map(MissionFile::id) {
            let same: Vec<String> = missions
                .iter()
                .filter(|(_, other)| *other == Some(id))
                .map(|(path, _)| path.clone())
                .collect();
            if same.len() > 1 {
                result.findings.push(catalog::duplicate(id, &same).in_file(&result.path));
            }
        }
        results.push(result);
    }
    Ok(results)
}

fn validate(names: &[String], as_json: bool) -> Result<Exit> {
    let repo = context::repo();
    let is_foreign = |name: &&String| {
        let inside = repo.as_ref().ok().and_then(|repo| context::repository_path(repo, name).ok());
        std::path::Path::new(name).is_file()
            && !inside.is_some_and(|path| layout::is_under(&path, layout::MISSIONS))
    };
    // A file from elsewhere is held to its own format, not to this repository's manifest.
    let (foreign, own): (Vec<&String>, Vec<&String>) = names.iter().partition(is_foreign);
    let mut results = Vec::new();
    for name in foreign {
        results.push(Validated::new(name.clone(), context::read_file(name.as_ref())?, None)?);
    }
    if names.is_empty() || !own.is_empty() {
        let (repo, catalog) = (repo?, Catalog::default());
        let (files, _) = repo.work_tree()?;
        let paths = match names {
            [] => catalog.list(&files)?.into_iter().map(|(path, _)| path).collect(),
            _ => (own.iter().map(|name| catalog.find(&files, &context::mission_name(&repo, name)?)))
                .collect::<Result<_>>()?,
        };
        results.extend(validate_in(&files, paths)?);
    }

    let ok = results.iter().all(Validated::is_valid);
    if as_json {
        let describe = |result: &Validated| {
            let mission = result.file.as_ref().map(|file| &file.mission);
            json!({
                "path": result.path,
                "ok": result.is_valid(),
                "msn_id": mission.map(|mission| mission.msn_id),
                "contract_sha256": mission.and_then(|mission| mission.contract_digest()),
                "interrogation_sha256": mission.and_then(|mission| mission.interrogation_digest()),
                "unchecked": result.unchecked(),
                "findings": result.findings.iter().map(|f| FindingJson::new(f, "init")).collect::<Vec<_>>(),
            })
        };
        output::json(&json!({"ok": ok, "missions": results.iter().map(describe).collect::<Vec<_>>()}));
    } else {
        output::out(&render::findings(results.iter().flat_map(|result| &result.findings)));
        for result in &results {
            let (style, word) = if result.is_valid() { (GREEN, "valid  ") } else { (RED, "invalid") };
            let unchecked = match &result.unchecked()[..] {
                [] => String::new(),
                keys => format!(" (unchecked: {})", keys.join(", ")),
            };
            say!("{style}{word}{style:#} {}{unchecked}", printable(&result.path));
        }
    }
    // As in verify, a file that cannot be read cannot be judged.
    Ok(if results.iter().any(|result| result.file.is_none()) { 2 } else { u8::from(!ok) })
}
