//! Copies installed packages, with the links and paths in them pointed at the new checkout.
//!
//! Links to the user's files would be quicker, but installers, patchers and caches write through both
//! symbolic and hard links. Where the file system can share blocks, a copy does.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;

use super::moves::{Moves, normalise};
use crate::os;
use crate::text::Words;

/// What must change when one kind of folder is copied. Each path stands for those that end in it.
#[derive(Clone, Copy)]
pub struct CopyRules {
    /// What tools remember there about the user's own code. It is left out.
    pub caches: Words,
    /// The files in which installers write absolute paths, or the folders that hold such files. Those in `bin`
    /// need not be named. `*` stands for all, which then keep their times.
    pub with_paths: Words,
    /// Mends a file in which paths were replaced.
    pub rewrite: fn(String) -> String,
    /// Gets the finished copy, and the checkout that it is for.
    pub finish: fn(&Path, &Path) -> io::Result<()>,
}

impl CopyRules {
    pub const PLAIN: Self = Self { caches: "", with_paths: "", rewrite: |text| text, finish: |_, _| Ok(()) };
}

const LARGEST_SCRIPT: u64 = 4 << 20;

pub fn packages(source: &Path, copy: &Path, moves: &Moves, layout: &CopyRules) -> io::Result<()> {
    let source = source.canonicalize()?;
    Copier { top: &source, moves, layout }.entry(&source, copy)
}

struct Copier<'a> {
    top: &'a Path,
    moves: &'a Moves,
    layout: &'a CopyRules,
}

impl Copier<'_> {
    fn entry(&self, source: &Path, copy: &Path) -> io::Result<()> {
        let meta = source.symlink_metadata()?;
        if meta.is_symlink() {
            os::symlink(self.link_target(source, copy)?, copy)
        } else if meta.is_dir() {
            fs::create_dir(copy)?;
            let mut names = names_in(source);
            let caches = self.layout.caches.split_whitespace().map(Path::new);
            for cache in caches.filter(|cache| cache.parent().is_some_and(|folder| source.ends_with(folder)))
            {
                names.retain(|name| !cache.ends_with(name));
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
            fs::write(copy, (self.layout.rewrite)(moved))?;
            if self.layout.with_paths == "*" {
                fs::File::open(copy)?.set_modified(meta.modified()?)?;
            }
            return fs::set_permissions(copy, os::with_owner_access(meta));
        }
        fs::copy(source, copy)?;
        // Python's compiled files hold their source's time, and are of no use if it differs.
        fs::File::open(copy)?.set_modified(meta.modified()?)
    }

    /// Installers write absolute paths into launchers, their own state, and the hooks of editable installs.
    fn may_name_paths(&self, file: &Path) -> bool {
        let folder = file.parent().unwrap_or(file);
        let mut places = self.layout.with_paths.split_whitespace();
        file == self.top
            || folder.ends_with("bin")
            || places.any(|end| end == "*" || folder.ends_with(end) || file.ends_with(end))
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

/// Empty if there is no such folder.
pub fn names_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name().into()).collect()
}
