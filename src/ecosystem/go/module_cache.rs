//! The modules that Go has unpacked for all of the user's projects. A build never checks them again.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::ecosystem::{installing, text_of};
use crate::finding::Result;
use crate::git::Snapshot;

/// Go dates each file by when it unpacked it. An edit this soon after that is taken for part of the unpacking.
const UNPACKING: Duration = Duration::from_secs(60);

pub fn edited(files: &Snapshot, since: SystemTime) -> Result<Vec<PathBuf>> {
    let usual = installing::folder("GOPATH", "go").join("pkg/mod");
    let cache = installing::folder("GOMODCACHE", &usual.to_string_lossy());
    let mut folders = Vec::new();
    for sums in files.files_named(&["go.sum"], |_| true)? {
        for line in text_of(files, &sums.path)?.lines() {
            if let [module, version, _] = line.split_whitespace().collect::<Vec<_>>()[..] {
                folders.push(cache.join(escaped(&format!("{module}@{version}"))));
            }
        }
    }
    folders.retain(|folder| {
        let unpacked = folder.metadata().and_then(|meta| meta.created());
        unpacked.is_ok_and(|at| {
            installing::has_newer_file(folder, "go", if at < since { since } else { at + UNPACKING })
        })
    });
    Ok(folders)
}

/// Go spells a capital as `!` and the small letter, for file systems that ignore case.
fn escaped(name: &str) -> String {
    name.chars()
        .map(|c| if c.is_ascii_uppercase() { format!("!{}", c.to_ascii_lowercase()) } else { c.into() })
        .collect()
}
