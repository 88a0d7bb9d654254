//! The files that git ignored when the run began, such as `.env`. They are the operator's, whatever a
//! step does to the ignore rules later, so no boundary holds them.
//!
//! The list lies in the run directory's `.git`, which is never pushed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::finding::{Context, Result};
use crate::git::{ExactPaths, Oid, Repo, is_env_file};
use crate::run::context::RunContext;
use crate::run::directory::{RunDir, RunManifest, RunProgress};
use crate::{files, os, secrets, text};

const FILE: &str = ".git/protected";
/// The id of each file's content, and its path. By these a file is known after a step has renamed it.
const CONTENTS: &str = ".git/protected-contents";

/// What the protected files hold. Those in a folder that is ignored as a whole, such as packages, are not read.
pub struct PrivateFiles {
    pub originals: BTreeMap<Oid, PathBuf>,
    /// The passwords and keys of the `.env` files, each with its variable and file.
    pub values: BTreeMap<String, String>,
}

impl PrivateFiles {
    pub fn read(run_dir: &RunDir, manifest: &RunManifest) -> Result<Self> {
        let mut values = BTreeMap::new();
        for path in read(run_dir)?.iter().filter(|path| is_env_file(os::bytes_of_path(path))) {
            let roots = [&run_dir.project, &run_dir.checkout(manifest)];
            for content in roots.iter().filter_map(|root| small_file(&root.join(path))) {
                for (name, value) in secrets::named_in_dotenv(&text::decode(&content)) {
                    values.insert(value, format!("{name} in {}", path.display()));
                }
            }
        }
        Ok(Self { originals: originals(run_dir)?, values })
    }
}

fn small_file(file: &Path) -> Option<Vec<u8>> {
    // To open a pipe would wait for a writer.
    file.is_file().then(|| files::read_at_most(file, 1 << 20).ok())?
}

fn originals(run_dir: &RunDir) -> Result<BTreeMap<Oid, PathBuf>> {
    let listing = files::empty_if_missing(files::read(&run_dir.folder.join(CONTENTS)));
    let listing = listing.trying_to("read the list of ignored files")?;
    let entry =
        |line: &str| line.split_once(' ').and_then(|(id, path)| Some((id.parse().ok()?, path.into())));
    Ok(text::decode(&listing).split('\0').filter_map(entry).collect())
}

fn note_contents(context: &RunContext, protected: &ExactPaths) -> Result<()> {
    /// In bytes. Two shorter files may be the same by chance, as those that name a version are.
    const SHORTEST: usize = 32;
    let RunContext { project, run_dir, root, .. } = context;
    let before = originals(run_dir)?;
    let mut all = before.clone();
    for path in protected.iter() {
        for content in [&run_dir.project, root].iter().filter_map(|root| small_file(&root.join(path))) {
            // A `.env` file of plain settings may well serve as the example.
            let is_private = match is_env_file(os::bytes_of_path(path)) {
                true => secrets::is_in_dotenv(&text::decode(&content)),
                false => content.len() >= SHORTEST,
            };
            if is_private {
                all.entry(project.blob_id(&content)?).or_insert_with(|| path.to_owned());
            }
        }
    }
    if all == before {
        return Ok(());
    }
    let listing: String = all.iter().map(|(id, path)| format!("{id} {}\0", path.display())).collect();
    crate::atomic::write(&run_dir.folder.join(CONTENTS), listing.as_bytes())
        .trying_to("write the list of ignored files")
}

pub(super) fn read(run_dir: &RunDir) -> Result<ExactPaths> {
    let listing = files::empty_if_missing(files::read_at_most(&run_dir.folder.join(FILE), 1 << 30));
    Ok(ExactPaths::from_listing(&listing.trying_to("read the list of ignored files")?))
}

/// Adds what is ignored now, and returns the whole list. The operator's checkout counts too, since a step
/// may copy a file from there. Once a step has run, only the rules of the starting commit count, so that a
/// file which an agent has hidden can still be brought back.
pub(super) fn update(context: &RunContext, repo: &Repo, progress: &RunProgress) -> Result<ExactPaths> {
    let RunContext { project, run_dir, manifest, .. } = context;
    let before = read(run_dir)?;
    let mut protected = before.clone();
    let operators = (!manifest.in_place).then_some(*project);
    for checkout in [repo].into_iter().chain(operators) {
        let mut new = checkout.ignored()?;
        new.retain(|path| !protected.covers(path));
        if progress.tally.steps > 0 {
            new = checkout.snapshot(manifest.start_commit.0)?.ignores(&new)?.into_iter().collect();
        }
        protected.extend(new);
    }
    if let Some(operators) = operators {
        // A `.env` file that nobody has told git to ignore is as private as any other.
        let (files, start) = (operators.work_tree()?.0, operators.snapshot(manifest.start_commit.0)?);
        for path in files.uncommitted().filter(|path| is_env_file(path.as_bytes())) {
            protected.extend(start.entry(path)?.is_none().then(|| path.into()));
        }
    }
    if protected != before {
        write(run_dir, &protected)?;
    }
    note_contents(context, &protected)?;
    Ok(protected)
}

/// Adds `paths`, and returns the whole list.
pub(super) fn add(run_dir: &RunDir, paths: Vec<PathBuf>) -> Result<ExactPaths> {
    let mut protected = read(run_dir)?;
    protected.extend(paths);
    write(run_dir, &protected).map(|()| protected)
}

fn write(run_dir: &RunDir, protected: &ExactPaths) -> Result<()> {
    crate::atomic::write(&run_dir.folder.join(FILE), &protected.to_listing())
        .trying_to("write the list of ignored files")
}
