//! What a scope says of one specifier.

use super::names::NameSet;
use super::resolve::Resolver;
use super::{Specifier, builtins};
use crate::finding::{Code, Result};
use crate::law::scope::Scope;
use crate::text;

pub struct Rules<'a> {
    scope: &'a Scope,
    resolver: Resolver<'a>,
    banned: NameSet<'a>,
    allowed: NameSet<'a>,
    /// Whether the place that a relative import leads to can matter.
    guards_paths: bool,
}

type Breach = Option<(Code, String)>;

impl<'a> Rules<'a> {
    pub fn new(resolver: Resolver<'a>, scope: &'a Scope) -> Result<Self> {
        let strict = scope.limits.strict_relative_imports && scope.has_roots();
        Ok(Self {
            scope,
            banned: NameSet::new(&scope.limits.banned_imports)?,
            allowed: NameSet::new(&scope.limits.allowed_imports)?,
            resolver,
            guards_paths: scope.has_contract && (scope.has_zones() || strict),
        })
    }

    pub fn breach(&self, importer: &str, specifier: &Specifier) -> Result<Breach> {
        let limits = &self.scope.limits;
        let dynamic = |detail: &str| Some((Code::ImportDynamic, detail.to_owned()));
        Ok(match specifier {
            Specifier::Literal(name) => return self.literal_breach(importer, name),
            Specifier::Computed if !self.scope.has_contract || limits.allow_dynamic_specifiers => None,
            Specifier::Computed => dynamic("this import's specifier is computed, so it could be anything"),
            Specifier::Unreadable
                if limits.allow_dynamic_specifiers
                    && limits.banned_imports.is_empty()
                    && limits.allowed_imports.is_empty()
                    && !self.guards_paths =>
            {
                None
            }
            Specifier::Unreadable => {
                dynamic("this may be an import, in a file that has a syntax error or is too large to parse")
            }
        })
    }

    pub fn ban(&self, name: &str) -> Option<&str> {
        self.banned.covering(name)
    }

    fn literal_breach(&self, importer: &str, name: &str) -> Result<Breach> {
        let limits = &self.scope.limits;
        let shown = || text::shorten(name, 200);
        if let Some(ban) = self.ban(name) {
            let detail = if ban == name {
                format!("`{ban}` is a banned import")
            } else {
                format!("`{}` falls under the ban on `{ban}`", shown())
            };
            return Ok(Some((Code::ImportBanned, detail)));
        }
        let plainly_local = super::resolve::is_path(name) && !name.contains("node_modules");
        if name.starts_with("node:") || (plainly_local && !self.guards_paths) {
            return Ok(None);
        }

        let resolution = self.resolver.resolve(importer, name, self.guards_paths)?;
        if let Some(ban) = resolution.packages.iter().find_map(|package| self.ban(package)) {
            let detail = format!("`{}` leads to the banned `{ban}`", shown());
            return Ok(Some((Code::ImportBanned, detail)));
        }
        // Code that lives in a zone may use its neighbours.
        if self.guards_paths && self.scope.zone_of(importer).is_none() {
            for target in &resolution.targets {
                if let Some(reason) = self.escape(target, resolution.is_package) {
                    return Ok(Some((Code::ScopeEscape, format!("`{}` leads {reason}", shown()))));
                }
            }
        }
        let allowed = &limits.allowed_imports;
        let unlisted = |name: &str| !builtins::is_builtin(name) && self.allowed.covering(name).is_none();
        // An alias for a package needs the entry that the package itself would.
        let needs_entry = resolution.is_package || resolution.packages.iter().any(|name| unlisted(name));
        if !allowed.is_empty() && needs_entry && unlisted(name) {
            let detail = format!("`{}` is not among the allowed imports", shown());
            return Ok(Some((Code::ImportUnlisted, detail)));
        }
        Ok(None)
    }

    /// `spellings` are the paths that one target may have. None means outside the repository.
    fn escape(&self, spellings: &[String], is_package: bool) -> Option<String> {
        if let Some(zone) = spellings.iter().find_map(|path| self.scope.zone_of(path)) {
            return Some(format!("into the forbidden zone `{zone}`"));
        }
        let confined = self.scope.limits.strict_relative_imports && self.scope.has_roots() && !is_package;
        (confined && !spellings.iter().any(|path| self.scope.in_roots(path)))
            .then(|| "outside the mission's roots".to_owned())
    }
}
