//! Which language a file is written in.

use super::{Language, go, js, python, rust};
use crate::ecosystem;
use crate::file_path::{ending, file_name};
use crate::git::{EntryKind, File};

/// In the order in which they are asked whether a file is theirs.
pub const LANGUAGES: &[&dyn Language] = &[&js::JavaScript, &python::Python, &go::Go, &rust::Rust];

/// A language, and which of its kinds of file this is.
#[derive(Clone, Copy)]
pub struct FileSyntax {
    pub language: &'static dyn Language,
    pub ending: &'static str,
}

impl FileSyntax {
    pub fn of_path(path: &str) -> Option<Self> {
        Self::of_ending(ending(path)?)
    }

    pub fn of_ending(written: &str) -> Option<Self> {
        LANGUAGES.iter().find_map(|&language| {
            let ending = language.endings().iter().find(|known| known.eq_ignore_ascii_case(written))?;
            Some(Self { language, ending })
        })
    }

    /// The interpreter may follow `env -S`, `npx` or `uv run`, so each word of the line is tried.
    pub fn of_shebang(source: &str) -> Option<Self> {
        let line = source.strip_prefix("#!")?.lines().next()?;
        line.split_whitespace().map(file_name).find_map(|program| {
            LANGUAGES.iter().find_map(|&language| {
                Some(Self { language, ending: language.ending_for_interpreter(program)? })
            })
        })
    }
}

/// The language that the ending of `path` stands for.
pub fn language_of(path: &str) -> Option<&'static dyn Language> {
    FileSyntax::of_path(path).map(|syntax| syntax.language)
}

/// Whether `path` has the ending of a language, or no ending, so that its first line must tell.
pub fn may_be_scanned(path: &str) -> bool {
    ending(path).is_none() || FileSyntax::of_path(path).is_some()
}

/// Those of the `changed` files that are read. A changed program is read whatever its name, since `deploy.prod`
/// may start with `#!/usr/bin/env node`.
pub fn to_scan(changed: &[File]) -> Vec<File> {
    let is_read = |file: &&File| may_be_scanned(&file.path) || file.entry.kind == EntryKind::Executable;
    changed.iter().filter(is_read).cloned().collect()
}

/// Whether `path` is source code whose imports Gantry cannot read.
pub fn is_unscanned_source(path: &str) -> bool {
    const ENDINGS: &str = "c cc coffee cpp dart erl ex exs h hpp hs html lua m pl pyx swift zig";
    let is_known =
        |written: &str| ENDINGS.split_whitespace().any(|known| known.eq_ignore_ascii_case(written));
    ending(path).is_some_and(is_known)
        || (ecosystem::of_source(path).is_some() && language_of(path).is_none())
}

/// The names of the files that say where imports lead, in any language.
pub fn resolver_settings() -> impl Iterator<Item = &'static str> {
    LANGUAGES.iter().flat_map(|language| language.resolver_settings()).copied()
}

/// Some settings are source code too, as `svelte.config.js` is.
pub fn is_resolver_setting(path: &str) -> bool {
    resolver_settings().any(|setting| setting == file_name(path))
}
