//! JavaScript and TypeScript, also inside Vue and Svelte files.

mod builtins;
pub mod component;
mod resolve;
pub mod script;

use std::borrow::Cow;

use super::language::{Resolve, Search, Wanted};
use super::source::Syntax;
use super::{Language, Site, Specifier};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::module_entry::LanguageName;
use component::Part;
use script::Dialect;
use script::isolate::Parsers;

pub struct JavaScript;

/// The endings of the files that make a project a JavaScript one.
const SCRIPT_ENDINGS: &[&str] = &["ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts", "vue", "svelte"];

pub fn is_script(path: &str) -> bool {
    Syntax::of_path(path).is_some_and(|syntax| SCRIPT_ENDINGS.contains(&syntax.ending))
}

impl Language for JavaScript {
    fn name(&self) -> LanguageName {
        LanguageName::JavaScript
    }

    fn endings(&self) -> &'static [&'static str] {
        SCRIPT_ENDINGS
    }

    fn ending_for_interpreter(&self, program: &str) -> Option<&'static str> {
        match program {
            "node" | "nodejs" | "zx" => Some("js"),
            "bun" | "deno" | "tsx" | "ts-node" | "ts-node-esm" | "ts-node-script" => Some("ts"),
            _ => None,
        }
    }

    fn resolver_settings(&self) -> &'static [&'static str] {
        &["package.json", "tsconfig.json", "jsconfig.json"]
    }

    fn suspects<'s>(&self, source: &'s str, ending: &str) -> Vec<Site<'s>> {
        let in_script = |script, _| Ok(script::suspects(script));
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
            script::sites(script, dialect, wanted, || parsers.sites(script, dialect))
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
        // Loaders take a query, as in `module?raw`.
        builtins::canonical(name.split('?').next().unwrap_or(name)).into()
    }

    fn other_spelling(&self, name: &str) -> Option<String> {
        builtins::is_builtin(name).then(|| format!("node:{name}"))
    }
}

fn parts(source: &str, ending: &str) -> Vec<Part> {
    let dialect = match ending {
        "vue" | "svelte" => return component::parts(source),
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
