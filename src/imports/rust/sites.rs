//! The import sites of a file, each with its full path as the specifier.

use std::collections::HashSet;
use std::ops::Range;

use super::meaning::{PathMeanings, Referent};
use super::names::{first_name, is_own_path};
use super::standard::is_capitalized;
use super::syntax::{PathId, Role, Start, Syntax};
use super::{confirm, reader};
use crate::finding::Result;
use crate::imports::Wanted;
use crate::imports::{Site, Specifier};

struct Suspect {
    site: Site<'static>,
    /// `None` for a name that stands alone.
    path: Option<PathId>,
    /// The import that gave the path its first name.
    through: Option<PathId>,
}

pub fn suspects(source: &str) -> Vec<Site<'static>> {
    match reader::read(source).and_then(|syntax| collect(&syntax)) {
        Some(suspects) => suspects.into_iter().map(|suspect| suspect.site).collect(),
        None => past_limit(source),
    }
}

/// The wanted sites, one for each place. Where an import is wanted, the later uses of its name are left out.
pub fn sites(source: &str, wanted: &Wanted) -> Result<Vec<Site<'static>>> {
    let Some(syntax) = reader::read(source) else { return Ok(past_limit(source)) };
    let Some(suspects) = collect(&syntax) else { return Ok(past_limit(source)) };
    let mut kept = Vec::new();
    for suspect in suspects {
        if wanted(&suspect.site.specifier)? {
            kept.push(suspect);
        }
    }
    let wanted_paths: HashSet<PathId> = kept.iter().filter_map(|suspect| suspect.path).collect();
    let is_repeat = |suspect: &Suspect| suspect.through.is_some_and(|import| wanted_paths.contains(&import));
    kept.retain(|suspect| !is_repeat(suspect));

    let is_doubtful =
        |suspect: &Suspect| suspect.path.is_some_and(|id| syntax.paths[id].start == Start::AfterAngle);
    if kept.iter().any(is_doubtful)
        && let Some(tree) = confirm::parse(source)
    {
        kept.retain(|suspect| !is_doubtful(suspect) || confirm::starts_path(&tree, suspect.site.span.start));
    }
    kept.dedup_by_key(|suspect| suspect.site.span.start);
    Ok(kept.into_iter().map(|suspect| suspect.site).collect())
}

fn past_limit(source: &str) -> Vec<Site<'static>> {
    vec![Site { span: 0..source.ceil_char_boundary(1), specifier: Specifier::Unreadable }]
}

/// In order of position. `None` if the file is past a limit.
fn collect(syntax: &Syntax) -> Option<Vec<Suspect>> {
    let mut meanings = PathMeanings::new(syntax);
    let mut suspects = Vec::new();
    // What a glob may have brought in is a suspect only at its first use, since there is one for each glob.
    let mut guessed = HashSet::new();
    let literal = |span: &Range<usize>, name: String| Site {
        span: span.clone(),
        specifier: Specifier::Literal(name.into()),
    };

    for (id, path) in syntax.paths.iter().enumerate() {
        let mut add = |site, through| suspects.push(Suspect { site, path: Some(id), through });
        match &path.role {
            Role::File(specifier) => add(literal(&path.span, specifier.clone()), None),
            Role::ComputedFile => add(Site { span: path.span.clone(), specifier: Specifier::Computed }, None),
            _ => {}
        }
        let end = if path.role == Role::Glob { "::*" } else { "" };
        for meaning in meanings.of(id).iter() {
            let Some(name) = meaning.place.specifier() else { continue };
            add(literal(&path.span, [name, end].concat()), meaning.through);
            let Referent::Free(_, free) = &meaning.place else { continue };
            if name.starts_with("std::") || free.may_be_declared {
                continue;
            }
            // Whether one of the project's own modules has a submodule of this name is for the resolver to see.
            for (glob, module) in
                free.globs.iter().filter(|(_, module)| is_capitalized(name) || !is_own_path(module))
            {
                let guess = format!("{module}::{name}{end}");
                if first_name(module) != first_name(name) && guessed.insert(guess.clone()) {
                    add(literal(&path.span, guess), Some(*glob));
                }
            }
        }
    }

    if syntax.scopes.iter().any(|scope| !scope.globs.is_empty()) {
        let mut seen = HashSet::new();
        for lone in syntax.lone_names.iter().filter(|lone| lone.name != "Self") {
            let declares =
                |&id: &usize| !syntax.scopes[id].names.is_empty() || !syntax.scopes[id].globs.is_empty();
            let Some(scope) = syntax.scopes_around(lone.scope).find(declares) else { continue };
            if !seen.insert((lone.name, scope)) {
                continue;
            }
            for (glob, module) in meanings.globs_for(lone.name, scope) {
                let guess = format!("{module}::{}", lone.name);
                if guessed.insert(guess.clone()) {
                    suspects.push(Suspect {
                        site: literal(&lone.span, guess),
                        path: None,
                        through: Some(glob),
                    });
                }
            }
        }
    }
    suspects.sort_by_key(|suspect| suspect.site.span.start);
    (!meanings.is_past_limit()).then_some(suspects)
}
