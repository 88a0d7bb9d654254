//! pnpm installs a `file:` or injected dependency as a copy, which would go on holding the user's code.

use std::io;
use std::path::{Path, PathBuf};

use super::package_json;
use crate::files;
use crate::finding::{Context, Result};
use crate::git::Snapshot;
use crate::loan::Moves;
use crate::loan::copy::{self, CopyRules, names_in};

/// Makes each such copy that of the checkout's own package.
pub fn refresh(files: &Snapshot, checkout: &Path) -> Result<()> {
    let copies = copies(checkout);
    if copies.is_empty() {
        return Ok(());
    }
    for file in files.files(|_| true, |path| Path::new(path).ends_with("package.json"))? {
        let manifest = checkout.join(&file.path);
        let package = package_json::on_disk(&manifest);
        for (name, copy) in copies.iter().filter(|(name, _)| package["name"] == **name) {
            replace(&manifest.with_file_name(""), copy)
                .trying_to(format_args!("update pnpm's copy of {name}"))?;
        }
    }
    Ok(())
}

/// Each package's name and folder. pnpm calls these `@shop+money@file+packages+money`.
fn copies(checkout: &Path) -> Vec<(String, PathBuf)> {
    let store = checkout.join("node_modules/.pnpm");
    let copy_in = |folder: PathBuf| {
        let name = folder.to_str()?.split_once("@file+")?.0.replace('+', "/");
        let copy = store.join(folder).join("node_modules").join(&name).canonicalize().ok()?;
        copy.starts_with(&store).then_some((name, copy))
    };
    names_in(&store).into_iter().filter_map(copy_in).collect()
}

fn replace(source: &Path, copy: &Path) -> io::Result<()> {
    let own = |folder| names_in(folder).into_iter().filter(|name| name != "node_modules" && name != ".git");
    own(copy).try_for_each(|name| files::remove(&copy.join(name)))?;
    own(source).filter(|name| source.join(name).exists()).try_for_each(|name| {
        copy::packages(&source.join(&name), &copy.join(&name), &Moves::default(), &CopyRules::PLAIN)
    })
}
