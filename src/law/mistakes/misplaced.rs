//! Law files under a name, or in a folder, where Gantry does not look.

use crate::file_path::{file_name, folder_of};
use crate::finding::{Code, Finding, Result};
use crate::git::Snapshot;
use crate::law::{document, layout};

pub fn find(files: &Snapshot) -> Result<Vec<Finding>> {
    let is_searched = |folder: &str| [layout::OWN_FOLDER, layout::FOREMAN].contains(&folder);
    let nearby = files.files(is_searched, |path| is_searched(folder_of(path)))?;
    let mut found = Vec::new();
    for stem in [layout::CONFIG, layout::POLICY_POINTER] {
        if document::find_pair(files, stem)?.is_none() {
            let meant = format!("{stem}.yaml");
            found.extend(nearby.iter().filter_map(|file| warning(&file.path, stem, &meant)));
        }
    }
    if files.entry(layout::ALLOWLIST)?.is_none() {
        let list = layout::ALLOWLIST;
        found.extend(nearby.iter().filter_map(|file| warning(&file.path, list, list)));
    }
    Ok(found)
}

/// A warning if `path` has the name of `stem`, in any letter case, and at most one ending after it.
fn warning(path: &str, stem: &str, meant: &str) -> Option<Finding> {
    let name_of = |path: &str| file_name(path).to_lowercase();
    let (name, wanted) = (name_of(path), name_of(stem));
    let has_name = name == wanted || name.rsplit_once('.').is_some_and(|(start, _)| start == wanted);
    let is_kept_aside = [".local", ".example", ".sample", ".template"].iter().any(|end| name.ends_with(end));
    if !has_name || is_kept_aside {
        return None;
    }
    let message = format!("{path} is not a file that Gantry reads, so it has no effect");
    let finding = Finding::new(Code::RuleIneffective, message, format!("did you mean {meant}?"));
    Some(finding.in_file(path).into_warning())
}
