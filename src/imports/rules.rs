//! What a scope says of one import.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, OnceLock};

use super::names::NameSet;
use super::source::LANGUAGES;
use super::{Depth, Found, Import, Language, Scanner, Specifier, js, language_of};
use crate::finding::{Code, Location, Result};
use crate::git::{File, Snapshot};
use crate::law::module_entry::{self, LanguageName};
use crate::law::scope::Scope;
use crate::law::{agent_settings, layout};
use crate::text;

/// An import site that the scope does not allow.
#[derive(Debug, Clone)]
pub struct Violation {
    pub code: Code,
    /// See [`Found::specifier`].
    pub specifier: String,
    pub detail: String,
    pub location: Location,
    /// Whether it is one for where the import leads, not for how it is written.
    pub depends_on_other_files: bool,
    /// The entry that would end the violation, if a Planner allowed it.
    pub entry_to_allow: Option<String>,
}

struct Breach {
    code: Code,
    detail: String,
    depends_on_other_files: bool,
    entry_to_allow: Option<String>,
    /// The ban, file or package that makes it a breach.
    cause: String,
}

pub struct ImportRules<'a> {
    scope: &'a Scope,
    base: &'a Snapshot<'a>,
    /// In the order of `LANGUAGES`.
    lists: Vec<Lists<'a>>,
    /// Whether the place that an import leads to can matter.
    guards_paths: bool,
    /// Finding out may take a walk through all of the roots, so it waits until it decides something.
    base_has_javascript: OnceLock<Result<bool>>,
}

/// The scope's lists, as one language reads them.
struct Lists<'a> {
    language: LanguageName,
    banned: NameSet<'a>,
    allowed: NameSet<'a>,
    /// The allowlist before the mission was widened. Only this can restrict a language.
    first_allowed: NameSet<'a>,
}

/// Whether any import at all could break `scope`.
pub fn is_restricted(scope: &Scope) -> bool {
    scope.has_contract || !scope.limits.banned_imports.is_empty()
}

impl<'a> ImportRules<'a> {
    /// `base` decides which languages an entry binds if it names none.
    pub fn new(scope: &'a Scope, base: &'a Snapshot<'a>) -> Result<Self> {
        let lists = |&language: &&'static dyn Language| {
            Ok(Lists {
                language: language.name(),
                banned: NameSet::new(&scope.limits.banned_imports, language)?,
                allowed: NameSet::new(&scope.limits.allowed_imports, language)?,
                first_allowed: NameSet::new(&scope.first_allowed_imports, language)?,
            })
        };
        let strict = scope.limits.strict_relative_imports && scope.has_roots();
        Ok(Self {
            scope,
            base,
            lists: LANGUAGES.iter().map(lists).collect::<Result<_>>()?,
            guards_paths: scope.has_contract && (scope.has_zones() || strict),
            base_has_javascript: OnceLock::new(),
        })
    }

    /// The violations in `files`, in order of file and position.
    pub fn violations(&self, scanner: &Scanner, files: &[File]) -> Result<Vec<Violation>> {
        let have_same_cause =
            |one: &Breach, other: &Breach| one.code == other.code && one.cause == other.cause;
        let near_a_ban = Mutex::new(HashMap::new());
        let judge = |import: &Import| {
            if let Specifier::Literal(name) = import.specifier
                && self.may_have_banned_attribute(import.language, name)
            {
                near_a_ban
                    .lock()
                    .expect("no holder panics")
                    .insert(import.importer.to_owned(), import.language);
            }
            self.breach(import)
        };
        let mut found = scanner.find_faults(files, &judge, have_same_cause)?;
        self.add_hidden_uses(scanner, files, &mut found)?;
        let near_a_ban = near_a_ban.into_inner().expect("no holder panics");
        if !near_a_ban.is_empty() {
            let is_followed =
                |language: &dyn Language, name: &str| self.may_have_banned_attribute(language, name);
            found.extend(
                scanner.find_attributes(files, &near_a_ban, &is_followed, &|it| self.banned_attribute(it))?,
            );
            found.sort_by(|a, b| a.key().cmp(&b.key()));
        }
        Ok(found.into_iter().map(Violation::of).collect())
    }

    fn may_have_banned_attribute(&self, language: &dyn Language, name: &str) -> bool {
        language.has_attributes() && self.lists_of(language.name()).banned.may_name_part_of(name)
    }

    /// If the module is banned as well, its import answers for the attribute.
    fn banned_attribute(&self, attribute: &Import) -> Result<Option<Breach>> {
        let Specifier::Literal(specifier) = attribute.specifier else { return Ok(None) };
        let Some(member) = attribute.language.member(specifier) else { return Ok(None) };
        let ban_on = |name: &str| {
            let breach = self.breach(&attribute.with(&Specifier::Literal(name.into())))?;
            Result::Ok(breach.filter(|breach| breach.code == Code::ImportBanned))
        };
        Ok(match ban_on(&member.full_name)? {
            Some(breach) if ban_on(member.module)?.is_none() => Some(breach),
            _ => None,
        })
    }

    fn lists_of(&self, language: LanguageName) -> &Lists<'a> {
        self.lists.iter().find(|lists| lists.language == language).expect("every language is listed")
    }

    /// In Rust, an import with a violation stands for the later uses of its name. It may be an old one that
    /// only warns, so a use that breaks a stricter rule must be looked for by itself.
    fn add_hidden_uses(
        &self,
        scanner: &Scanner,
        files: &[File],
        found: &mut Vec<Found<Breach>>,
    ) -> Result<()> {
        let is_rust = |path: &str| language_of(path).is_some_and(|it| it.name() == LanguageName::Rust);
        if !found.iter().any(|it| is_rust(&it.location.path)) {
            return Ok(());
        }
        for stricter in [Code::ScopeEscape, Code::ImportBanned] {
            let may_hide = |it: &&Found<Breach>| ![stricter, Code::ImportBanned].contains(&it.verdict.code);
            let paths: HashSet<&str> = found.iter().filter(may_hide).map(|it| &*it.location.path).collect();
            let again = files.iter().filter(|file| paths.contains(&*file.path) && is_rust(&file.path));
            let again = Vec::from_iter(again.cloned());
            let judge = |import: &Import| Ok(self.breach(import)?.filter(|breach| breach.code == stricter));
            found.extend(scanner.find(&again, &judge)?);
        }
        found.sort_by(|a, b| a.key().cmp(&b.key()));
        found.dedup_by(|a, b| a.key() == b.key() && a.verdict.code == b.verdict.code);
        Ok(())
    }

    /// Whether an import that Gantry cannot follow could be a violation.
    pub fn depend_on_where_imports_lead(&self) -> bool {
        self.guards_paths || !self.scope.limits.banned_imports.is_empty()
    }

    /// The entries that name no language, if they leave the language of one of `files` unbound.
    pub fn entries_for_javascript_alone(&self, files: &[File]) -> Result<Vec<String>> {
        let limits = &self.scope.limits;
        let entries = limits.banned_imports.iter().chain(&limits.allowed_imports);
        let plain = Vec::from_iter(entries.filter(|entry| module_entry::split(entry).0.is_none()).cloned());
        let mut languages = files.iter().filter_map(|file| language_of(&file.path)).map(Language::name);
        let other = languages.find(|language| *language != LanguageName::JavaScript);
        Ok(match other {
            Some(language) if !plain.is_empty() && !self.plain_entries_bind(language)? => plain,
            _ => Vec::new(),
        })
    }

    /// In a JavaScript project, `os` in a list means Node's module, and not that of a Python script nearby.
    fn plain_entries_bind(&self, language: LanguageName) -> Result<bool> {
        if language == LanguageName::JavaScript {
            return Ok(true);
        }
        let has_javascript = self.base_has_javascript.get_or_init(|| {
            let found = Cell::new(false);
            let is_ours = |path: &str| path == agent_settings::OPENCODE || layout::is_scratch(path);
            let look_at = |path: &str| {
                found
                    .set(found.get() || (js::is_script(path) && self.scope.in_roots(path) && !is_ours(path)));
                false
            };
            self.base.files(|folder| !found.get() && self.scope.reaches_into(folder), look_at)?;
            Ok(found.get())
        });
        has_javascript.clone().map(|has_javascript| !has_javascript)
    }

    /// Whether `list` has an entry that binds its language.
    fn binds(&self, list: &NameSet, language: LanguageName) -> Result<bool> {
        Ok(list.has_own_entries() || (list.has_plain_entries() && self.plain_entries_bind(language)?))
    }

    /// The entry of `list` that binds its language and covers `name`.
    fn covering(&self, list: &NameSet<'a>, language: LanguageName, name: &str) -> Result<Option<&'a str>> {
        Ok(match list.covering(name) {
            Some(entry) if module_entry::split(entry).0.is_some() || self.plain_entries_bind(language)? => {
                Some(entry)
            }
            _ => None,
        })
    }

    fn breach(&self, import: &Import) -> Result<Option<Breach>> {
        let language = import.language.name();
        let lists = self.lists_of(language);
        let limits = &self.scope.limits;
        let could_matter = || {
            Ok(self.guards_paths
                || self.binds(&lists.banned, language)?
                || self.binds(&lists.first_allowed, language)?)
        };
        // A contract refuses computed specifiers in JavaScript even if it has nothing that they could break.
        let is_refused_anyway = language == LanguageName::JavaScript && !limits.allow_dynamic_specifiers;
        let detail = match import.specifier {
            Specifier::Literal(name) => return self.literal_breach(import, lists, name),
            Specifier::Computed if !self.scope.has_contract || limits.allow_dynamic_specifiers => {
                return Ok(None);
            }
            Specifier::Computed => "this import's specifier is computed, so it could be anything",
            Specifier::Unreadable => {
                "this may be an import, in a file that has a syntax error or an unusual encoding, or is too large to parse"
            }
        };
        let matters: Result<bool> = if is_refused_anyway { Ok(true) } else { could_matter() };
        Ok(matters?.then(|| Breach {
            depends_on_other_files: false,
            ..Breach::new(Code::ImportDynamic, detail.to_owned())
        }))
    }

    fn literal_breach(&self, import: &Import, lists: &Lists<'a>, name: &str) -> Result<Option<Breach>> {
        let ban_on = |name: &str| self.covering(&lists.banned, lists.language, name);
        let shown = || text::shorten(name, 200);
        if let Some(ban) = ban_on(name)?
            && !import.resolve(name, Depth::Names).is_ok_and(|resolution| resolution.is_shadowed)
        {
            let (banned_language, module) = module_entry::split(ban);
            let detail = if module == name {
                format!("`{name}` is a banned import")
            } else {
                format!("`{}` falls under the ban on `{ban}`", shown())
            };
            // The package must answer for the whole finding, which it does not under a ban on `lodash/fp`.
            let package = import.package(name)?;
            let entry_to_allow = ban_on(&package)?.map(|_| match banned_language {
                Some(language) => format!("{language}:{package}"),
                None => package,
            });
            let breach = Breach::new(Code::ImportBanned, detail).caused_by(ban);
            return Ok(Some(Breach { depends_on_other_files: false, entry_to_allow, ..breach }));
        }

        let resolution = import.resolve(name, if self.guards_paths { Depth::Files } else { Depth::Names })?;
        for other_name in resolution.packages.iter().chain(&resolution.own_names) {
            if let Some(ban) = ban_on(other_name)? {
                let detail = format!("`{}` leads to the banned `{ban}`", shown());
                return Ok(Some(Breach::new(Code::ImportBanned, detail).caused_by(ban)));
            }
        }
        if self.guards_paths {
            for target in &resolution.targets {
                // Code that lives in a zone may use its neighbours.
                if let Some(reason) = self.escape(target, resolution.is_package)
                    && self.scope.zone_of(import.importer).is_none()
                {
                    let breach = Breach::new(Code::ScopeEscape, format!("`{}` leads {reason}", shown()));
                    let file = target.first().map_or("", String::as_str);
                    return Ok(Some(breach.caused_by(&format!("{file} {reason}"))));
                }
            }
        }

        if self.scope.first_allowed_imports.is_empty() {
            return Ok(None);
        }
        let is_unlisted = |name: &str| -> Result<bool> {
            Ok(!import.language.is_builtin(name)
                && self.covering(&lists.allowed, lists.language, name)?.is_none())
        };
        // An alias for a package needs the entry that the package itself would.
        let mut has_unlisted_package = false;
        for package in &resolution.packages {
            has_unlisted_package = has_unlisted_package || is_unlisted(package)?;
        }
        let lacks_entry = if resolution.is_renamed {
            has_unlisted_package
        } else {
            (resolution.is_package || has_unlisted_package) && is_unlisted(name)?
        };
        if lacks_entry && self.binds(&lists.first_allowed, lists.language)? {
            let detail = if resolution.is_renamed {
                format!(
                    "`{}` is in the package `{}`, which is not among the allowed imports",
                    shown(),
                    import.package(name)?
                )
            } else {
                format!("`{}` is not among the allowed imports", shown())
            };
            let entry = import.entry(name)?;
            let breach = Breach::new(Code::ImportUnlisted, detail).caused_by(&entry);
            return Ok(Some(Breach { entry_to_allow: Some(entry), ..breach }));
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

impl Breach {
    fn new(code: Code, detail: String) -> Self {
        Self { code, detail, depends_on_other_files: true, entry_to_allow: None, cause: String::new() }
    }

    fn caused_by(self, cause: &str) -> Self {
        Self { cause: cause.to_owned(), ..self }
    }
}

impl Found<Breach> {
    fn key(&self) -> (&str, usize, usize, &str) {
        (&self.location.path, self.location.line, self.location.column, &self.specifier)
    }
}

impl Violation {
    fn of(found: Found<Breach>) -> Self {
        let Breach { code, mut detail, depends_on_other_files, entry_to_allow, .. } = found.verdict;
        if found.is_too_large {
            detail = format!(
                "{} is larger than the limit of {} MiB, so its imports cannot be checked; split it, or if it \
                is no script, give it another ending or store it with Git LFS",
                found.location.path,
                Snapshot::MAX_FILE_BYTES >> 20
            );
        }
        let Found { specifier, location, .. } = found;
        Self { code, specifier, detail, location, depends_on_other_files, entry_to_allow }
    }
}
