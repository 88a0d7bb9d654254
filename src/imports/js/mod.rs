//! JavaScript and TypeScript, also inside Vue, Svelte, Astro and MDX files.

mod builtins;
pub mod markup;
pub mod own_modules;
mod resolve;
pub mod script;

use std::borrow::Cow;

use super::language::{Resolve, Search};
use super::{Language, Site, Specifier, Wanted};
use crate::file_path::ending;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::module_entry::LanguageName;
use markup::component::{self, Framework};
use markup::{Part, mdx};
use script::Dialect;
use script::isolate::Parsers;

pub struct JavaScript;

const ENDINGS: &[&str] =
    &["ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts", "vue", "svelte", "astro", "mdx"];

/// Whether the file makes a project a JavaScript one. A project in any language may have a site of Astro or
/// MDX pages.
pub fn is_script(path: &str) -> bool {
    let mut endings = ENDINGS.iter().filter(|known| !matches!(**known, "astro" | "mdx"));
    ending(path).is_some_and(|written| endings.any(|known| known.eq_ignore_ascii_case(written)))
}

impl Language for JavaScript {
    fn name(&self) -> LanguageName {
        LanguageName::JavaScript
    }

    fn endings(&self) -> &'static [&'static str] {
        ENDINGS
    }

    fn ending_for_interpreter(&self, program: &str) -> Option<&'static str> {
        match program {
            "node" | "nodejs" | "zx" | "babel-node" => Some("js"),
            "bun" | "deno" | "tsx" | "jiti" | "vite-node" | "ts-node" | "ts-node-esm" | "ts-node-script" => {
                Some("ts")
            }
            _ => None,
        }
    }

    fn resolver_settings(&self) -> &'static [&'static str] {
        resolve::SETTINGS
    }

    fn suspects<'s>(&self, source: &'s str, ending: &str) -> Vec<Site<'s>> {
        let in_script = |script, dialect| Ok(script::likely_suspects(script, dialect));
        sites_of_parts(source, ending, in_script).expect("the filter cannot fail")
    }

    fn sites<'s>(
        &self,
        source: &'s str,
        ending: &str,
        wanted: &Wanted,
        parsers: &Parsers,
    ) -> Result<Vec<Site<'s>>> {
        sites_of_parts(source, ending, |script, dialect| {
            let sites = script::sites(script, dialect, wanted, || parsers.sites(script, dialect))?;
            script::read_arguments_alone(script, dialect, sites, |calls, dialect| {
                parsers.sites(calls, dialect)
            })
        })
    }

    fn resolver<'a>(&self, snapshot: &'a Snapshot<'a>, search: &Search) -> Box<dyn Resolve + 'a> {
        Box::new(resolve::Resolver::new(snapshot, search))
    }

    fn is_builtin(&self, specifier: &str) -> bool {
        builtins::is_builtin(specifier)
    }

    fn is_relative(&self, specifier: &str) -> bool {
        resolve::is_path(specifier)
    }

    fn comparable<'n>(&self, name: &'n str) -> Cow<'n, str> {
        builtins::canonical(resolve::without_query(name)).into()
    }

    fn other_spelling(&self, name: &str) -> Option<String> {
        builtins::loads_unprefixed(name).then(|| format!("node:{name}"))
    }

    fn package_in_registry(&self, entry: &str) -> Option<String> {
        // An entry with a version is about that version alone, and `npm:buffer` is not Node's `buffer`.
        let resolve::Url::Registry(package) = resolve::Url::parse(entry)? else { return None };
        (entry.ends_with(&package) && !builtins::is_builtin(&package)).then_some(package)
    }
}

fn parts(source: &str, ending: &str) -> Vec<Part> {
    let dialect = match ending {
        "vue" => return component::parts(source, Framework::Vue),
        "svelte" => return component::parts(source, Framework::Svelte),
        "astro" => return component::parts(source, Framework::Astro),
        "mdx" => return mdx::parts(source),
        "ts" | "mts" | "cts" => Dialect::TypeScript,
        "tsx" => Dialect::Tsx,
        _ => Dialect::JavaScript,
    };
    vec![Part::Script(0..source.len(), dialect)]
}

/// What `in_script` finds in each script of the file, with spans that count from the start of the file.
fn sites_of_parts<'s>(
    source: &'s str,
    ending: &str,
    in_script: impl Fn(&'s str, Dialect) -> Result<Vec<Site<'s>>>,
) -> Result<Vec<Site<'s>>> {
    let mut sites = Vec::new();
    for part in parts(source, ending) {
        match part {
            Part::Script(range, dialect) => {
                let found = in_script(&source[range.clone()], dialect)?;
                sites.extend(found.into_iter().map(|site| Site {
                    span: range.start + site.span.start..range.start + site.span.end,
                    ..site
                }));
            }
            Part::External(span) => {
                sites.push(Site { specifier: Specifier::Literal(source[span.clone()].into()), span })
            }
        }
    }
    Ok(sites)
}
