//! The crates that Cargo has unpacked for all of the user's projects. It never checks them again.

use std::path::PathBuf;
use std::time::SystemTime;

use crate::ecosystem::{installing, text_of};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::loan::copy::names_in;

/// Cargo gives each file the time that it has in the archive, so a newer one has been edited.
pub fn edited(files: &Snapshot, since: SystemTime) -> Result<Vec<PathBuf>> {
    let sources = installing::folder("CARGO_HOME", ".cargo").join("registry/src");
    let mut folders = Vec::new();
    for lock in files.files_named(&["Cargo.lock"], |_| true)? {
        let lock: toml::Table = text_of(files, &lock.path)?.parse().unwrap_or_default();
        let name = |package: &toml::Value| {
            Some(format!("{}-{}", package.get("name")?.as_str()?, package.get("version")?.as_str()?))
        };
        let packages = lock.get("package").and_then(toml::Value::as_array).into_iter().flatten();
        for name in packages.filter_map(name) {
            folders.extend(names_in(&sources).iter().map(|registry| sources.join(registry).join(&name)));
        }
    }
    folders.retain(|folder| installing::has_newer_file(folder, "rs", since));
    Ok(folders)
}
