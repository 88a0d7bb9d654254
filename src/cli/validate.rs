//! `gantry mission validate`.

use serde_json::json;

use super::{Exit, context, output};
use crate::file_path::is_under;
use crate::finding::Result;
use crate::law::catalog::Catalog;
use crate::law::validation::{self, Validated};
use crate::law::{disk, layout};
use crate::report::json::FindingJson;
use crate::report::text::{self as render, GREEN, RED};
use crate::text::printable;

pub fn run(names: &[String], as_json: bool) -> Result<Exit> {
    let repo = context::repo();
    let is_foreign = |name: &&String| {
        let inside = repo.as_ref().ok().and_then(|repo| context::repository_path(repo, name).ok());
        std::path::Path::new(name).is_file() && !inside.is_some_and(|path| is_under(&path, layout::MISSIONS))
    };
    let (foreign, own): (Vec<&String>, Vec<&String>) = names.iter().partition(is_foreign);
    let mut results = Vec::new();
    for name in foreign {
        results.push(Validated::on_its_own(name, disk::read_small(name.as_ref())?)?);
    }
    if names.is_empty() || !own.is_empty() {
        let (repo, catalog) = (repo?, Catalog::default());
        let (files, _) = repo.work_tree()?;
        let paths: Vec<String> = match names {
            [] => catalog.list(&files)?.into_iter().map(|(path, _)| path).collect(),
            _ => (own.iter().map(|name| catalog.find(&files, &context::mission_name(&repo, name)?)))
                .collect::<Result<_>>()?,
        };
        results.extend(validation::validate(&files, &paths)?);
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
