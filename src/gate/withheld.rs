//! What the gates that decide on a run's commit must do without, although its work tree has it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::origin::is_installers_note;
use crate::files;

/// Paths count from the top of the work tree.
#[derive(Debug, Default)]
pub struct Withheld {
    /// What agents and gates have made.
    pub paths: Vec<PathBuf>,
    /// What a temporary checkout gets anew from a loan, an install or `setup`, and so not from the work tree.
    pub made_anew: Vec<PathBuf>,
    /// An agent has changed the work tree's packages.
    pub has_changed_packages: bool,
    /// The checkout that lends packages in place of the work tree.
    pub lender: Option<PathBuf>,
    /// The files of agents that no temporary checkout has come to hold by itself.
    pub unique: Mutex<BTreeSet<PathBuf>>,
}

impl Withheld {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && !self.has_changed_packages
    }

    /// Strikes off the files of `work_tree` that an install or a build has made just the same in `checkout`.
    pub(super) fn compare(&self, work_tree: &Path, checkout: &Path) {
        let mut unique = self.unique.lock().unwrap_or_else(PoisonError::into_inner);
        unique.retain(|path| match (content(work_tree, path), content(checkout, path)) {
            (Some(old), Some(new)) => old != new && !is_installers_note(path),
            _ => true,
        });
    }
}

/// Without the checkout's own path and a script's interpreter, which installers write into launchers and links.
fn content(top: &Path, path: &Path) -> Option<Vec<u8>> {
    const LARGEST: u64 = 256 << 20;
    let file = top.join(path);
    let bytes = match file.read_link() {
        Ok(target) => crate::os::bytes_of_path(&target).to_vec(),
        Err(_) => files::read_at_most(&file, LARGEST).ok()?,
    };
    Some(match String::from_utf8(bytes) {
        Ok(text) if text.starts_with("#!") && path.parent().is_some_and(|folder| folder.ends_with("bin")) => {
            text.split_once('\n').unwrap_or_default().1.replace(&*top.to_string_lossy(), "").into_bytes()
        }
        Ok(text) => text.replace(&*top.to_string_lossy(), "").into_bytes(),
        Err(other) => other.into_bytes(),
    })
}
