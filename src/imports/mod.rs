//! Finds import sites, works out where they lead, and holds them to a scope.

mod builtins;
pub mod component;
mod names;
mod resolve;
mod rules;
pub mod script;

use rayon::prelude::*;

use crate::finding::{Code, Lines, Location, Result};
use crate::git::{File, Kind, Oid, Snapshot};
use crate::law::scope::Scope;
use crate::text;
pub use names::NameSet;
use rules::Rules;
pub use script::Specifier;
use script::isolate::Parsers;
use script::{Dialect, Site};

/// An import site that the scope does not allow.
#[derive(Debug, Clone)]
pub struct Violation {
    pub code: Code,
    /// As written, with escapes decoded. For a computed one, its source text. For a file that is too
    /// large to read, the id of its content.
    pub specifier: String,
    pub detail: String,
    pub location: Location,
    /// Whether it is one for where the import leads, not for how it is written.
    pub depends_on_other_files: bool,
}

enum Language {
    Script(Dialect),
    /// Vue and Svelte: markup with script blocks.
    Component,
}

fn ending(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').unwrap_or_default().1.to_ascii_lowercase()
}

fn language(path: &str) -> Option<Language> {
    match ending(path).as_str() {
        "ts" | "mts" | "cts" => Some(Language::Script(Dialect::TypeScript)),
        "tsx" => Some(Language::Script(Dialect::Tsx)),
        "js" | "jsx" | "mjs" | "cjs" => Some(Language::Script(Dialect::JavaScript)),
        "vue" | "svelte" => Some(Language::Component),
        _ => None,
    }
}

pub fn is_scanned(path: &str) -> bool {
    language(path).is_some()
}

/// Whether `path` is source code whose imports Gantry cannot read.
pub fn is_unscanned_source(path: &str) -> bool {
    const ENDINGS: &str = "astro c cc coffee cpp cs dart erl ex exs go h hpp hs html java kt lua m mdx \
        php pl py rb rs scala sh swift zig";
    let ending = ending(path);
    ENDINGS.split_whitespace().any(|known| known == ending)
}

/// Whether any import at all could break `scope`.
pub fn is_restricted(scope: &Scope) -> bool {
    scope.has_contract || !scope.limits.banned_imports.is_empty()
}

/// The violations in `files`, in order of file and position.
pub fn violations(snapshot: &Snapshot, files: &[File], scope: &Scope) -> Result<Vec<Violation>> {
    violations_by(snapshot, files, Rules::new(resolve::Resolver::new(snapshot), scope)?)
}

/// Like [`violations`], in a time that does not grow with the repository. It follows a package's name only
/// within a workspace that holds one of `files`.
pub fn violations_nearby(snapshot: &Snapshot, files: &[File], scope: &Scope) -> Result<Vec<Violation>> {
    violations_by(snapshot, files, Rules::new(resolve::Resolver::around(snapshot, files), scope)?)
}

fn violations_by(snapshot: &Snapshot, files: &[File], rules: Rules) -> Result<Vec<Violation>> {
    /// Files differ much in cost, and one long batch would leave the other cores idle.
    const FILES_A_BATCH: usize = 16;
    let parsers = Parsers::default();
    snapshot.prefetch(files.iter())?;
    let per_file: Vec<Vec<Violation>> = (files.par_iter().with_max_len(FILES_A_BATCH))
        .map(|file| violations_in(snapshot, file, &rules, &parsers))
        .collect::<Result<_>>()?;
    Ok(per_file.into_iter().flatten().collect())
}

/// The packages that `files` import, built-in ones aside, each with the importing file. In order.
pub fn packages(snapshot: &Snapshot, files: &[File]) -> Result<Vec<(String, String)>> {
    let (resolver, parsers) = (resolve::Resolver::new(snapshot), Parsers::default());
    let in_file = |file: &File| {
        let is_package = |specifier: &Specifier| match specifier {
            Specifier::Literal(name) if !resolve::is_path(name) && !builtins::is_builtin(name) => resolver
                .resolve(&file.path, name, false)
                .map(|found| found.is_package || !found.packages.is_empty()),
            _ => Ok(false),
        };
        // A proposal can do without a file past the limit, which `violations` reports.
        if snapshot.size_of(&file.path)? > Some(Snapshot::MAX_FILE_BYTES) {
            return Ok(Vec::new());
        }
        let bytes = snapshot.read_source(file)?;
        let mut packages = Vec::new();
        for site in sites(&file.path, &text::decode(&bytes), &is_package, &parsers)? {
            if let (true, Specifier::Literal(name)) = (is_package(&site.specifier)?, site.specifier) {
                packages.push((package_of(&name), file.path.clone()));
            }
        }
        Ok(packages)
    };
    let regular = files.par_iter().filter(|file| file.entry.is_regular());
    Ok(regular.map(in_file).collect::<Result<Vec<_>>>()?.concat())
}

/// The package that a specifier names, as an allowlist would hold it.
pub fn package_of(specifier: &str) -> String {
    let name = specifier.split('?').next().unwrap_or(specifier);
    Vec::from_iter(name.split('/').take(if name.starts_with('@') { 2 } else { 1 })).join("/")
}

fn violations_in(
    snapshot: &Snapshot,
    file: &File,
    rules: &Rules,
    parsers: &Parsers,
) -> Result<Vec<Violation>> {
    let Some(real) = follow(snapshot, file)? else {
        return Ok(Vec::new());
    };
    let Some(bytes) = snapshot.read_source_within(&real, Snapshot::MAX_FILE_BYTES)? else {
        let matters = rules.breach(&real.path, &Specifier::Unreadable)?.is_some();
        return Ok(if matters { vec![too_large(&file.path, real.entry.id)] } else { Vec::new() });
    };
    let source = text::decode(&bytes);
    let breach = |specifier: &Specifier| rules.breach(&real.path, specifier);
    let mut lines = Lines::new(&source);
    let mut violations = Vec::new();
    for site in sites(&file.path, &source, &|specifier| Ok(breach(specifier)?.is_some()), parsers)? {
        if let Some((code, detail)) = breach(&site.specifier)? {
            violations.push(Violation {
                code,
                detail,
                depends_on_other_files: matches!(&site.specifier, Specifier::Literal(name) if rules.ban(name).is_none()),
                specifier: match site.specifier {
                    Specifier::Literal(name) => name.into_owned(),
                    _ => text::shorten(&text::collapse_whitespace(&source[site.span.clone()]), 200),
                },
                location: lines.locate(&file.path, site.span),
            });
        }
    }
    Ok(violations)
}

/// A file that is too large to read may import anything. Its first bytes prove nothing, since a script
/// can start like a video.
fn too_large(path: &str, content: Oid) -> Violation {
    Violation {
        code: Code::ImportDynamic,
        // With the content's id here, an edited file never counts as the violation that the base had.
        specifier: content.to_string(),
        detail: format!(
            "{path} is larger than the limit of {} MiB, so its imports cannot be checked; split it, or if it \
            is no script, give it another ending or store it with Git LFS",
            Snapshot::MAX_FILE_BYTES >> 20
        ),
        location: Location::file(path),
        depends_on_other_files: false,
    }
}

/// The regular file that `file` is, or that it links to.
fn follow(snapshot: &Snapshot, file: &File) -> Result<Option<File>> {
    if file.entry.kind != Kind::Symlink {
        return Ok(file.entry.is_regular().then(|| file.clone()));
    }
    let Some(path) = snapshot.real_path(&file.path)? else {
        return Ok(None);
    };
    let entry = snapshot.entry(&path)?.filter(|entry| entry.is_regular());
    Ok(entry.map(|entry| File { path, entry }))
}

/// At least the sites whose specifier is `wanted`, in order. The others may be left out unparsed.
fn sites<'s>(
    path: &str,
    source: &'s str,
    wanted: &script::Wanted,
    parsers: &Parsers,
) -> Result<Vec<Site<'s>>> {
    let blocks = match language(path) {
        Some(Language::Script(dialect)) => vec![component::Part::Script(0..source.len(), dialect)],
        Some(Language::Component) => component::parts(source),
        None => Vec::new(),
    };
    let mut sites = Vec::new();
    for block in blocks {
        match block {
            component::Part::Script(range, dialect) => {
                let script = &source[range.clone()];
                let found = script::sites(script, dialect, wanted, || parsers.sites(script, dialect))?;
                sites.extend(found.into_iter().map(|site| Site {
                    span: range.start + site.span.start..range.start + site.span.end,
                    ..site
                }));
            }
            component::Part::External(span) => {
                sites.push(Site { specifier: Specifier::Literal(source[span.clone()].into()), span })
            }
        }
    }
    Ok(sites)
}
