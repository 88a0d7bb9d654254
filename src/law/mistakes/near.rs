//! For a path that does not exist, the existing one that its author probably meant.

use std::cell::OnceCell;

use crate::file_path::file_name;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::paths::PathSet;

pub fn exists(files: &Snapshot, path: &str) -> Result<bool> {
    Ok(files.entry(path)?.is_some() || files.has_directory(path)?)
}

/// The same path in other letter case.
pub fn in_other_case(files: &Snapshot, path: &str) -> Result<Option<String>> {
    let folded = PathSet::ignoring_case(&[path.to_owned()])?;
    let found = files.files(|folder| folded.reaches_into(folder), |file| folded.covers(file))?;
    let depth = path.split('/').count();
    Ok(found.first().map(|file| file.path.split('/').take(depth).collect::<Vec<_>>().join("/")))
}

pub fn probably_meant(files: &Snapshot, path: &str) -> Result<Option<String>> {
    let one_down = files.top_folders()?.into_iter().map(|folder| format!("{folder}/{path}"));
    for candidate in rewritten(path).into_iter().chain(one_down) {
        if files.stored(&candidate)?.is_some() {
            return Ok(Some(candidate));
        }
    }
    respelt(files, path)
}

/// The first file or folder, at any depth, that is called `name`.
pub fn with_name(files: &Snapshot, name: &str) -> Result<Option<String>> {
    let found = OnceCell::new();
    let look_at = |path: &str| {
        if path.ends_with(name) && file_name(path) == name {
            found.get_or_init(|| path.to_owned());
        }
        found.get().is_none()
    };
    files.visit_files(look_at, |path, _| _ = look_at(path))?;
    Ok(found.into_inner())
}

/// What `path` would be, had it been written in some other notation.
fn rewritten(path: &str) -> Vec<String> {
    let mut candidates =
        vec![path.replace(['{', '}', '[', ']'], ""), path.trim_end_matches([':', '/']).to_owned()];
    // Two paths with only a space between them.
    if let Some((first, _)) = path.split_once(' ').filter(|(first, _)| first.contains('/')) {
        candidates.push(first.to_owned());
    }
    match path.split_once('/') {
        // A module's name, such as `app.core`.
        None => candidates.push(path.replace('.', "/")),
        // A bundler's alias.
        Some(("@", rest)) => candidates.extend([format!("src/{rest}"), rest.to_owned()]),
        // The repository's own folder.
        Some((_, rest)) if rest.contains('/') => candidates.push(rest.to_owned()),
        Some(_) => {}
    }
    candidates
}

/// An existing path that differs from `path` by one letter of one name.
fn respelt(files: &Snapshot, path: &str) -> Result<Option<String>> {
    let mut start = 0;
    for name in path.split('/') {
        let (before, after) = (&path[..start], &path[start + name.len()..]);
        start += name.len() + 1;
        let siblings = match before.strip_suffix('/') {
            Some(folder) => files.names_in(folder)?,
            None => files.top_folders()?,
        };
        if siblings.iter().any(|sibling| sibling == name) {
            continue;
        }
        for sibling in siblings.iter().filter(|sibling| is_one_slip_apart(name, sibling)) {
            let candidate = format!("{before}{sibling}{after}");
            if files.stored(&candidate)?.is_some() {
                return Ok(Some(candidate));
            }
        }
        break;
    }
    Ok(None)
}

/// Short names, numbers and endings differ by one character on purpose: `v1` and `v2`, `a.js` and `a.ts`.
fn is_one_slip_apart(written: &str, existing: &str) -> bool {
    const SHORTEST: usize = 4;
    let stem = |name: &str| name.split('.').next().unwrap_or(name).replace(char::is_numeric, "");
    let existing_stem = stem(existing);
    existing_stem.len() >= SHORTEST
        && written.len().abs_diff(existing.len()) <= 1
        && stem(written) != existing_stem
        && strsim::osa_distance(written, existing) == 1
}
