//! `gantry mission validate`.

use serde_json::json;

use super::{Exit, context, output};
use crate::finding::{Finding, Result};
use crate::git::Snapshot;
use crate::law::catalog::{self, Catalog};
use crate::law::mission::MissionFile;
use crate::law::scope::Scope;
use crate::law::{Law, layout, sealed};
use crate::report::json::FindingJson;
use crate::report::text::{self as render, GREEN, RED};
use crate::text::printable;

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

pub fn run(names: &[String], as_json: bool) -> Result<Exit> {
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
