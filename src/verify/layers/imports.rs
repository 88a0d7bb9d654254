//! The layer rules that are about imports.

use crate::finding::Result;
use crate::git::File;
use crate::imports::{Depth, Import, Language, Resolution, Scanner, Specifier, Violation, is_in_module};
use crate::law::architecture::OTHER;
use crate::law::layers::{LayerRule, Layers};
use crate::law::module_entry;
use crate::text;

struct Breach {
    detail: String,
    /// The rule, and the file that the import leads to.
    cause: (String, Option<String>),
}

pub fn violations(layers: &Layers, scanner: &Scanner, files: &[File]) -> Result<Vec<Violation>> {
    let found = scanner
        .find_faults(files, &|import| breach(layers, import), |one, other| one.cause == other.cause)?;
    Ok(Vec::from_iter(found.into_iter().map(|found| Violation {
        depends_on_other_files: true,
        ..super::patterns::violation(found.specifier, found.verdict.detail, found.location)
    })))
}

/// The imports that could lead into any layer, each with its file.
pub fn unfollowed(scanner: &Scanner, files: &[File]) -> Result<Vec<String>> {
    // The verdict is whether the import is unfollowed. An unreadable suspect must reach the parser, which may
    // find that it is.
    let mut found = scanner.find(files, &|import| {
        Ok(match import.specifier {
            Specifier::Literal(name) => import.resolve(name, Depth::Files)?.is_unknown.then_some(true),
            Specifier::Computed => Some(true),
            Specifier::Unreadable => Some(false),
        })
    })?;
    found.retain(|found| found.verdict);
    Ok(Vec::from_iter(found.iter().map(|found| format!("{} (`{}`)", found.location.path, found.specifier))))
}

/// What is wrong with `import`, by the first rule that it breaks.
fn breach(layers: &Layers, import: &Import) -> Result<Option<Breach>> {
    let mut rules = layers.import_rules(import.importer).peekable();
    let name = match import.specifier {
        _ if rules.peek().is_none() => return Ok(None),
        Specifier::Literal(name) => name,
        Specifier::Computed => return Ok(None),
        Specifier::Unreadable => {
            let detail = "the layer rules cannot be checked here, since the file has a syntax error or is too \
                large to read";
            return Ok(Some(Breach { detail: detail.to_owned(), cause: Default::default() }));
        }
    };
    let resolution = import.resolve(name, Depth::Files)?;
    Ok(rules.find_map(|rule| {
        let what = forbidden_part(layers, rule, import, name, &resolution)?;
        let (name, layer) = (text::shorten(name, 200), layers.layer_of(import.importer));
        let detail =
            format!("`{name}` {what}, which layer rule {} forbids in the layer `{layer}`", rule.name);
        let file = resolution.paths().next().cloned();
        Some(Breach { detail, cause: (rule.name.clone(), file) })
    }))
}

fn forbidden_part(
    layers: &Layers,
    rule: &LayerRule,
    import: &Import,
    name: &str,
    resolution: &Resolution,
) -> Option<String> {
    if let Some(layer) = &rule.forbid_import_layer {
        let is_in_layer = |path: &String| layers.layer_of(path) == layer;
        // A file that does not exist yet has several spellings, of which a layer may name only one.
        let leads_there = |spellings: &[String]| {
            if layer == OTHER {
                !spellings.is_empty() && spellings.iter().all(is_in_layer)
            } else {
                spellings.iter().any(is_in_layer)
            }
        };
        if resolution.targets.iter().any(|spellings| leads_there(spellings)) {
            return Some(format!("leads into the layer `{layer}`"));
        }
    }
    if let Some(part) = &rule.forbid_resolved_path_substring
        && let Some(path) = resolution.paths().find(|path| path.contains(part))
    {
        return Some(format!("leads to {path}, a path with `{part}` in it"));
    }
    let (named, part) = module_entry::split(rule.forbid_specifier_substring.as_ref()?);
    let language = import.language;
    let as_written = (!resolution.is_shadowed).then_some(name);
    let mut names =
        resolution.packages.iter().chain(&resolution.own_names).map(String::as_str).chain(as_written);
    (named.is_none_or(|named| named == language.name()) && names.any(|name| has_part(language, name, part)))
        .then(|| format!("names a module with `{part}` in it"))
}

/// Whether `name` has `part` in it, or is another spelling of a module that `part` names.
fn has_part(language: &dyn Language, name: &str, part: &str) -> bool {
    let in_registry = language.package_in_registry(part);
    if name.contains(part) || in_registry.is_some_and(|package| is_in_module(language, name, &package)) {
        return true;
    }
    let (name, module) = (language.comparable(name), language.comparable(part));
    // `node:` is part of `fs`, but `core` is no part of `std::mem`.
    let is_in_other_spelling =
        part.contains(':') && language.other_spelling(&name).is_some_and(|it| it.contains(part));
    is_in_other_spelling || (!module.is_empty() && is_in_module(language, &name, &module))
}
