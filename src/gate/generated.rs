//! The ignored files of a work tree that are neither packages nor caches: generated code, builds, data and `.env`
//! files. A gate may need them, so a checkout in which it is compared gets copies.
//!
//! A link would be cheaper, but the gate could then write a build of the base's code into the user's folder.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::hidden::Ignored;
use super::origin::Surroundings;
use crate::finding::{Context, Result};
use crate::git::Snapshot;
use crate::loan::Loan;
use crate::loan::copy::{self, CopyRules, names_in};
use crate::{files, os};

const MOST_BYTES: u64 = 512 << 20;
const MOST_FILES: usize = 50_000;

/// A build folder names the project's path all over, and would otherwise go on building the user's files.
const LAYOUT: CopyRules = CopyRules { with_paths: "*", ..CopyRules::PLAIN };

#[derive(Default)]
pub struct GeneratedFiles {
    pub places: Vec<Place>,
    /// Those that are past the limits, or hold a repository.
    pub not_copied: Vec<PathBuf>,
}

/// An ignored file, or a folder that is ignored as a whole.
pub struct Place {
    pub path: PathBuf,
    pub last_written: SystemTime,
    bytes: u64,
    files: usize,
}

impl GeneratedFiles {
    /// Only what the rules of `before` ignore too counts, since no gate may see what a change hides.
    pub fn find(before: &Snapshot, left_out: &[PathBuf]) -> Result<Self> {
        let Ok(root) = before.repo.root() else { return Ok(Self::default()) };
        let (mut found, mut measured) = (Self::default(), Vec::new());
        for path in Ignored::read(before.repo, before)?.as_before {
            if !left_out.iter().any(|outer| path.starts_with(outer)) && is_generated(root, &path) {
                match Place::measure(root, &path) {
                    Some(place) => measured.push(place),
                    None => found.not_copied.push(path),
                }
            }
        }
        measured.sort_by_key(|place| place.bytes);
        let (mut bytes, mut files) = (0, 0);
        for place in measured {
            if bytes + place.bytes <= MOST_BYTES && files + place.files <= MOST_FILES {
                (bytes, files) = (bytes + place.bytes, files + place.files);
                found.places.push(place);
            } else {
                found.not_copied.push(place.path);
            }
        }
        Ok(found)
    }
}

/// The outermost paths of those in the work tree that a checkout can get a copy of, the smallest first.
pub fn paths(before: &Snapshot) -> Result<Vec<PathBuf>> {
    Ok(GeneratedFiles::find(before, &[])?.places.into_iter().map(|place| place.path).collect())
}

fn is_generated(root: &Path, path: &Path) -> bool {
    let (around, names) = (Surroundings::of(root, path), names_in(&root.join(path)));
    let holds_only_a_cache = !names.is_empty()
        && names.iter().all(|name| around.inside(root, &path.join(name)) == Surroundings::Cache);
    around == Surroundings::Plain && !holds_only_a_cache && !path.starts_with(".jj")
}

impl Place {
    fn measure(root: &Path, path: &Path) -> Option<Self> {
        let mut place =
            Self { path: path.to_owned(), last_written: SystemTime::UNIX_EPOCH, bytes: 0, files: 0 };
        let mut waiting = vec![root.join(path)];
        while let Some(next) = waiting.pop() {
            let Ok(meta) = next.symlink_metadata() else { continue };
            (place.bytes, place.files) = (place.bytes + meta.len(), place.files + 1);
            if place.bytes > MOST_BYTES || place.files > MOST_FILES || next.ends_with(".git") {
                return None;
            }
            place.last_written = place.last_written.max(meta.modified().ok()?);
            if meta.is_dir() {
                waiting.extend(names_in(&next).into_iter().map(|name| next.join(name)));
            }
        }
        Some(place)
    }

    /// A `.env` file belongs to no version of the code. Anything else may have been built from the files that were
    /// there when it was written.
    pub fn may_be_built_since(&self, time: SystemTime) -> bool {
        self.last_written >= time && !crate::git::is_env_file(self.path.as_os_str().as_encoded_bytes())
    }

    /// Says whether it was copied. It is not if the checkout has something in its place, or if it cannot be read.
    /// The copies keep their times, so that `make` finds the checkout's sources newer.
    pub(super) fn copy(&self, root: &Path, checkout: &Path) -> Result<bool> {
        if !super::dependencies::make_folders_for(checkout, &self.path) {
            return Ok(false);
        }
        let (source, target) = (root.join(&self.path), checkout.join(&self.path));
        let moves = Loan::read(checkout)?.unwrap_or_default().moves;
        let copied = match source.canonicalize() {
            Ok(real) if source.is_symlink() && real.is_dir() => {
                os::symlink(moves.of(&real).unwrap_or(real), &target)
            }
            _ => copy::packages(&source, &target, &moves, &LAYOUT),
        };
        if let Err(cause) = &copied {
            tracing::debug!(%cause, path = %self.path.display(), "an ignored file is not copied");
            files::remove(&target).trying_to(format_args!("copy {}", self.path.display()))?;
        }
        Ok(copied.is_ok())
    }
}
