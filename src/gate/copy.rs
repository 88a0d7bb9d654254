//! Copies installed packages, with the links and paths in them pointed at the new checkout.
//!
//! Links to the user's files would be quicker, but installers, patchers and caches write through both
//! symbolic and hard links. Where the file system can share blocks, a copy does.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use super::moves::{Moves, normalise};

/// What tools in `node_modules` remember about the user's own code.
const CACHES: [&str; 5] = [".cache", ".vite", ".vite-temp", ".vitest", ".tmp"];
const LARGEST_SCRIPT: u64 = 4 << 20;

pub fn packages(source: &Path, copy: &Path, moves: &Moves) -> io::Result<()> {
    let source = source.canonicalize()?;
    Copier { top: &source, moves }.entry(&source, copy)
}

struct Copier<'a> {
    top: &'a Path,
    moves: &'a Moves,
}

impl Copier<'_> {
    fn entry(&self, source: &Path, copy: &Path) -> io::Result<()> {
        let meta = source.symlink_metadata()?;
        if meta.is_symlink() {
            symlink(self.link_target(source, copy)?, copy)
        } else if meta.is_dir() {
            fs::create_dir(copy)?;
            let mut names = names_in(source);
            if source.ends_with("node_modules") {
                names.retain(|name| !CACHES.contains(&&*name.to_string_lossy()));
            }
            names.par_iter().try_for_each(|name| self.entry(&source.join(name), &copy.join(name)))
        } else if meta.is_file() {
            self.file(source, copy, &meta)
        } else {
            Ok(())
        }
    }

    fn file(&self, source: &Path, copy: &Path, meta: &fs::Metadata) -> io::Result<()> {
        if meta.len() <= LARGEST_SCRIPT
            && self.may_name_paths(source)
            && let Ok(text) = fs::read_to_string(source)
            && let moved = self.moves.in_text(&text)
            && moved != text
        {
            fs::write(copy, with_usable_shebang(moved))?;
            return fs::set_permissions(copy, fs::Permissions::from_mode(meta.permissions().mode() | 0o200));
        }
        fs::copy(source, copy)?;
        // Python's compiled files hold their source's time, and are of no use if it differs.
        fs::File::open(copy)?.set_modified(meta.modified()?)
    }

    /// Installers write absolute paths into launchers, their own state, and the hooks of editable installs.
    fn may_name_paths(&self, file: &Path) -> bool {
        let folder = file.parent().unwrap_or(file);
        file == self.top
            || ["bin", ".bin", "site-packages", "node_modules"].iter().any(|name| folder.ends_with(name))
            || file.ends_with("direct_url.json")
    }

    fn link_target(&self, link: &Path, copy: &Path) -> io::Result<PathBuf> {
        let written = link.read_link()?;
        let from = |link: &Path| normalise(&link.with_file_name("").join(&written));
        let target = from(link);
        if written.is_relative() && target.starts_with(self.top) {
            return Ok(written);
        }
        // The interpreter is not the project's code, wherever it is installed.
        let is_interpreter = link.parent() == Some(&self.top.join("bin"));
        match self.moves.of(&target) {
            Some(moved) if moved == from(copy) => Ok(written),
            Some(moved) if !is_interpreter => Ok(moved),
            _ => Ok(target),
        }
    }
}

/// The kernel cuts a `#!` line at a space, and after 255 bytes. Both `sh` and Python read the other form.
fn with_usable_shebang(script: String) -> String {
    const LONGEST: usize = 250;
    let Some((python, body)) = script.strip_prefix("#!").and_then(|rest| rest.split_once('\n')) else {
        return script;
    };
    let is_python = python.rsplit_once("/bin/python").is_some_and(|(_, version)| !version.contains(' '));
    if !is_python || (python.len() <= LONGEST && !python.contains(' ')) {
        return script;
    }
    format!("#!/bin/sh\n'''exec' {} \"$0\" \"$@\"\n' '''\n{body}", crate::text::shell_word(python))
}

/// Empty if there is no such folder.
pub fn names_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name().into()).collect()
}
