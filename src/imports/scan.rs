//! Goes through files, and shows their imports to a judge.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;

use super::js::script::isolate::Parsers;
use super::language::{Resolve, Search};
use super::source::{FileSyntax, LANGUAGES};
use super::{Depth, Language, Resolution, ScanCache, Specifier};
use crate::finding::{LineCounter, Location, Result};
use crate::git::{EntryKind, File, Snapshot};
use crate::law::module_entry;
use crate::text;

pub struct Scanner<'a> {
    pub snapshot: &'a Snapshot<'a>,
    /// In the order of `LANGUAGES`.
    resolvers: Vec<Box<dyn Resolve + 'a>>,
    parsers: Parsers,
    pub(super) memory: Option<&'a ScanCache>,
}

/// What may be an import. A judge also sees some that turn out to lie in a comment or a string.
pub struct Import<'a> {
    pub language: &'static dyn Language,
    /// The path of the importing file, with links followed.
    pub importer: &'a str,
    pub specifier: &'a Specifier<'a>,
    resolver: &'a dyn Resolve,
}

/// A real import that the judge had something to say about.
#[derive(Debug, Clone)]
pub struct Found<T> {
    pub verdict: T,
    /// As written, with escapes decoded. For a computed one, its source text. For a file that is too
    /// large to read, the id of its content, so that an edited file never counts as what the base had.
    pub specifier: String,
    pub location: Location,
    /// Such a file may import anything, and counts as one import that is [`Specifier::Unreadable`].
    pub is_too_large: bool,
}

pub type ImportJudge<'a, T> = dyn Fn(&Import) -> Result<Option<T>> + Sync + 'a;

impl Import<'_> {
    pub(super) fn with<'b>(&'b self, specifier: &'b Specifier<'b>) -> Import<'b> {
        Import { specifier, ..*self }
    }

    pub fn resolve(&self, name: &str, depth: Depth) -> Result<Resolution> {
        self.resolver.resolve(self.importer, name, depth)
    }

    /// The package that `name` belongs to, without its language.
    pub fn package(&self, name: &str) -> Result<String> {
        self.resolver.package_of(self.importer, name)
    }

    /// The entry with which an allowlist would allow `name`.
    pub fn entry(&self, name: &str) -> Result<String> {
        Ok(module_entry::of(self.language.name(), &self.package(name)?))
    }
}

impl<'a> Scanner<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>) -> Self {
        Self::searching(snapshot, &Search::Everywhere)
    }

    /// Reads no file that `memory` shows to have nothing for a judge. `snapshot` comes from [`ScanCache::watch`].
    pub fn remembering(snapshot: &'a Snapshot<'a>, memory: &'a ScanCache) -> Self {
        Self { memory: Some(memory), ..Self::new(snapshot) }
    }

    /// Takes a time that does not grow with the repository. It follows a package's name only within a
    /// workspace that holds one of `files`.
    pub fn around(snapshot: &'a Snapshot<'a>, files: &[File]) -> Self {
        let folders = files.iter().flat_map(|file| Path::new(&file.path).ancestors().skip(1));
        let folders = folders.map(|folder| folder.to_string_lossy().into_owned()).collect();
        Self::searching(snapshot, &Search::From(folders))
    }

    fn searching(snapshot: &'a Snapshot<'a>, search: &Search) -> Self {
        let resolvers = LANGUAGES.iter().map(|language| language.resolver(snapshot, search)).collect();
        Self { snapshot, resolvers, parsers: Parsers::default(), memory: None }
    }

    /// The imports in `files` for which `judge` has a verdict, in order of file and position.
    pub fn find<T: Send>(&self, files: &[File], judge: &ImportJudge<T>) -> Result<Vec<Found<T>>> {
        /// Files differ much in cost, and one long batch would leave the other cores idle.
        const FILES_A_BATCH: usize = 16;
        self.snapshot.prefetch(files.iter())?;
        let per_file: Vec<Vec<Found<T>>> = (files.par_iter().with_max_len(FILES_A_BATCH))
            .map(|file| self.find_in(file, judge))
            .collect::<Result<_>>()?;
        Ok(per_file.into_iter().flatten().collect())
    }

    /// The packages that `files` import, built-in ones aside, each as an allowlist's entry.
    pub fn packages(&self, files: &[File]) -> Result<Vec<Found<String>>> {
        self.find_literal(files, &|import, name| {
            if import.language.is_relative(name) {
                return Ok(None);
            }
            let resolution = import.resolve(name, Depth::Names)?;
            let is_package = resolution.is_package || !resolution.packages.is_empty();
            let is_builtin = import.language.is_builtin(name) && !resolution.is_renamed;
            (is_package && !is_builtin).then(|| import.entry(name)).transpose()
        })
    }

    /// The imports in `files` that Gantry cannot follow, and that may therefore lead anywhere.
    pub fn unknown(&self, files: &[File]) -> Result<Vec<Found<()>>> {
        self.find_literal(files, &|import, name| {
            Ok(import.resolve(name, Depth::Files)?.is_unknown.then_some(()))
        })
    }

    /// Like [`Self::find`], for a judge of literal specifiers. An unreadable suspect may turn out to be one,
    /// so it must reach the parser.
    pub(super) fn find_literal<T: Send>(
        &self,
        files: &[File],
        judge: &(impl Fn(&Import, &str) -> Result<Option<T>> + Sync),
    ) -> Result<Vec<Found<T>>> {
        let found = self.find(files, &|import| match import.specifier {
            Specifier::Literal(name) => Ok(judge(import, name)?.map(Some)),
            Specifier::Unreadable => Ok(Some(None)),
            Specifier::Computed => Ok(None),
        })?;
        let judged = |Found { verdict, specifier, location, is_too_large }: Found<Option<T>>| {
            Some(Found { verdict: verdict?, specifier, location, is_too_large })
        };
        Ok(found.into_iter().filter_map(judged).collect())
    }

    /// See [`Resolve::broken_settings`].
    pub fn broken_settings(&self) -> Vec<String> {
        self.resolvers.iter().flat_map(|resolver| resolver.broken_settings()).collect()
    }

    fn find_in<T>(&self, file: &File, judge: &ImportJudge<T>) -> Result<Vec<Found<T>>> {
        let Some(real) = self.follow(file)? else {
            return Ok(Vec::new());
        };
        let by_name = FileSyntax::of_path(&file.path).or_else(|| FileSyntax::of_path(&real.path));
        let judge_as = |syntax: FileSyntax, specifier: &Specifier| {
            let language = syntax.language;
            judge(&Import { language, importer: &real.path, specifier, resolver: self.resolver(language) })
        };
        if let Some(known) = self.memory.and_then(|memory| memory.suspects(self.snapshot, &real, by_name)) {
            let Some(syntax) = known.syntax else { return Ok(Vec::new()) };
            if !any(known.specifiers.iter().map(|specifier| Ok(judge_as(syntax, specifier)?.is_some())))? {
                return Ok(Vec::new());
            }
        }
        let Some(content) = self.snapshot.source(&real, Snapshot::MAX_FILE_BYTES)? else {
            // The first bytes prove nothing, since a script can start like a video.
            let verdict = by_name.map(|syntax| judge_as(syntax, &Specifier::Unreadable)).transpose()?;
            return Ok(Vec::from_iter(verdict.flatten().map(|verdict| Found {
                verdict,
                specifier: real.entry.id.to_string(),
                location: Location::file(&file.path),
                is_too_large: true,
            })));
        };
        let source = text::decode(&content.bytes);
        let syntax = by_name.or_else(|| FileSyntax::of_shebang(&source));
        let suspects =
            syntax.map(|syntax| syntax.language.suspects(&source, syntax.ending)).unwrap_or_default();
        if let Some(memory) = self.memory {
            memory.learn(self.snapshot, (&real, &content), (by_name, syntax), &suspects);
        }
        let Some(syntax) = syntax else { return Ok(Vec::new()) };
        let wanted = |specifier: &Specifier| Ok(judge_as(syntax, specifier)?.is_some());
        if !any(suspects.iter().map(|suspect| wanted(&suspect.specifier)))? {
            return Ok(Vec::new());
        }

        let mut lines = LineCounter::new(&source);
        let mut found = Vec::new();
        for site in syntax.language.sites(&source, syntax.ending, &wanted, &self.parsers)? {
            let Some(verdict) = judge_as(syntax, &site.specifier)? else { continue };
            let specifier = match site.specifier {
                Specifier::Literal(name) => name.into_owned(),
                _ => text::shorten(&text::collapse_whitespace(&source[site.span.clone()]), 200),
            };
            let location = lines.locate(&file.path, site.span);
            found.push(Found { verdict, specifier, location, is_too_large: false });
        }
        Ok(found)
    }

    /// Like [`Scanner::find`], for [attributes](Language::attributes) in the files whose real paths are
    /// `importers`. A specifier is the attribute's full name.
    pub(super) fn find_attributes<T: Send>(
        &self,
        files: &[File],
        importers: &HashMap<String, &'static dyn Language>,
        is_followed: &(dyn Fn(&dyn Language, &str) -> bool + Sync),
        judge: &ImportJudge<T>,
    ) -> Result<Vec<Found<T>>> {
        let find_in = |file: &File| {
            let real = self.follow(file)?;
            let Some((&language, real)) = real.and_then(|real| Some((importers.get(&real.path)?, real)))
            else {
                return Ok(Vec::new());
            };
            let Some(content) = self.snapshot.source(&real, Snapshot::MAX_FILE_BYTES)? else {
                return Ok(Vec::new());
            };
            if let Some(memory) = self.memory {
                memory.note_reading(self.snapshot, &real, &content);
            }
            let source = text::decode(&content.bytes);
            let resolver = self.resolver(language);
            let verdict = |specifier: &Specifier| {
                judge(&Import { language, importer: &real.path, specifier, resolver })
            };
            let wanted = |specifier: &Specifier| Ok(verdict(specifier)?.is_some());
            let (mut lines, mut found) = (LineCounter::new(&source), Vec::new());
            for site in language.attributes(&source, &|name| is_followed(language, name), &wanted)? {
                if let Specifier::Literal(name) = &site.specifier
                    && let Some((member, verdict)) = language.member(name).zip(verdict(&site.specifier)?)
                {
                    let location = lines.locate(&file.path, site.span);
                    found.push(Found { verdict, specifier: member.full_name, location, is_too_large: false });
                }
            }
            Ok(found)
        };
        let per_file: Vec<_> = files.par_iter().map(find_in).collect::<Result<_>>()?;
        Ok(per_file.into_iter().flatten().collect())
    }

    fn resolver(&self, language: &dyn Language) -> &dyn Resolve {
        let index = LANGUAGES.iter().position(|known| known.name() == language.name());
        &*self.resolvers[index.expect("every language is listed")]
    }

    /// The regular file that `file` is, or that it links to.
    fn follow(&self, file: &File) -> Result<Option<File>> {
        if file.entry.kind != EntryKind::Symlink {
            return Ok(file.entry.is_regular().then(|| file.clone()));
        }
        let Some(path) = self.snapshot.real_path(&file.path)? else {
            return Ok(None);
        };
        let entry = self.snapshot.entry(&path)?.filter(|entry| entry.is_regular());
        Ok(entry.map(|entry| File { path, entry }))
    }
}

fn any(mut answers: impl Iterator<Item = Result<bool>>) -> Result<bool> {
    answers.find(|answer| !matches!(answer, Ok(false))).unwrap_or(Ok(false))
}
