//! Entries of lists that cannot match what their author had in mind.

use std::sync::LazyLock;

use regex::RegexSet;

use super::law_file::LawFile;
use super::near;
use crate::finding::{Finding, Result};
use crate::git::Snapshot;
use crate::law::contract::Contract;
use crate::law::paths::{self, clean};
use crate::law::{braces, config, module_entry};

/// What a list holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    /// Paths that permit something, matched in their own letter case.
    Roots,
    /// Paths that restrict something, matched in any letter case.
    Zones,
    Modules,
    Branches,
    Emails,
    Words,
}

/// Each list of `contract`, with its key and what it holds.
pub fn lists_of(contract: &Contract) -> [(&'static str, Holds, &[String]); 4] {
    [
        ("tmvc_roots", Holds::Roots, &contract.tmvc_roots),
        ("forbidden_zones", Holds::Zones, &contract.forbidden_zones),
        ("allowed_imports", Holds::Modules, &contract.allowed_imports),
        ("banned_imports", Holds::Modules, &contract.banned_imports),
    ]
}

const SEVERAL: &str = "looks like several entries in one";
const AS_A_LIST: &str = "write a list as [a, b], or with one `- ` a line";
const NO_COMMA: &str = "has braces without a comma, which stand for themselves";
const WILDCARDS: &str = "the wildcards are `*`, `?`, `**` and `{a,b}`";
const FROM_THE_TOP: &str = "write a path from the top of the repository";

/// A way to get an entry wrong.
pub struct Slip {
    lists: &'static [Holds],
    pattern: &'static str,
    pub what: &'static str,
    pub hint: &'static str,
}

/// The first that applies is reported. The patterns see an entry after its braces are expanded.
const SLIPS: &[Slip] = {
    use Holds::*;
    const PATTERNS: &[Holds] = &[Roots, Zones, Modules, Branches];
    const ALL: &[Holds] = &[Roots, Zones, Modules, Branches, Emails, Words];
    &[
        Slip { lists: ALL, pattern: "^$", what: "is empty", hint: "remove it" },
        Slip {
            lists: PATTERNS,
            pattern: "^!",
            what: "starts with `!`, but an entry cannot make an exception",
            hint: "list only what is meant",
        },
        Slip {
            lists: PATTERNS,
            pattern: r"\{[^}]*$|^[^{]*\}",
            what: "has a brace without its partner",
            hint: "write \"{a,b}\", in quotes",
        },
        Slip {
            lists: PATTERNS,
            pattern: r"^\^|\$/?$|\.\+|\.\*/.|\\[.dw]\S*[*+]|\(.*\|.*\)|[@+!?*]\(",
            what: "looks like a regular expression",
            hint: WILDCARDS,
        },
        Slip {
            lists: &[Modules],
            pattern: r"^/.*/[a-z]?$|\[.*\]",
            what: "looks like a regular expression",
            hint: WILDCARDS,
        },
        Slip {
            lists: &[Roots, Zones],
            pattern: r"\[\w-\w[^]]*\]|\.\w*\[\w+\]\w*/?$|\[\w+\]\*",
            what: "has brackets, which stand for themselves",
            hint: WILDCARDS,
        },
        Slip { lists: &[Roots, Zones], pattern: r"\*\.\{\w+\}", what: NO_COMMA, hint: "remove the braces" },
        Slip { lists: &[Modules], pattern: r"\{[^|]*\}", what: NO_COMMA, hint: "remove the braces" },
        Slip {
            lists: &[Emails],
            pattern: r"<.*>",
            what: "is more than an address",
            hint: "write the address alone",
        },
        Slip { lists: ALL, pattern: r"[,;|\n]| - ", what: SEVERAL, hint: AS_A_LIST },
        Slip {
            lists: &[Roots, Zones],
            pattern: r"[/*]\s|\.\w+\s+\S*[./]|\s(and|or)\s",
            what: SEVERAL,
            hint: AS_A_LIST,
        },
        Slip { lists: &[Modules, Branches, Emails], pattern: r"\s", what: SEVERAL, hint: AS_A_LIST },
        Slip {
            lists: ALL,
            pattern: "^['\"`‘“]|['\"`’”]/?$|[\u{a0}\u{200b}-\u{200f}\u{feff}]",
            what: "holds a quotation mark or an invisible character",
            hint: "type it again without",
        },
        Slip {
            lists: &[Roots, Zones, Modules],
            pattern: r"^- ?\w",
            what: "starts with a list's `-`",
            hint: AS_A_LIST,
        },
        Slip {
            lists: &[Roots, Zones],
            pattern: r"^(\./)?\.\.([/\\]|$)|^~/|^[A-Za-z]:[/\\]|^/(home|Users)/|://|^\$[{A-Z]|^<rootDir>",
            what: "is not a path inside the repository",
            hint: FROM_THE_TOP,
        },
        Slip {
            lists: &[Roots, Zones],
            pattern: r"(^|/)(\.\.\.|…)/?$",
            what: "ends in dots, which stand for themselves",
            hint: "a folder covers everything below it",
        },
        Slip {
            lists: &[Roots, Zones],
            pattern: r"[^/\\]\*\*|\*\*[^/\\]",
            what: "has a `**` inside a name, where it does not cross folders",
            hint: "write it as in `src/**/*.ts`",
        },
        Slip {
            lists: &[Roots, Zones],
            pattern: r"/\.\*/?$",
            what: "covers only names that start with a dot",
            hint: "a folder covers everything below it; for those names alone, write `.?*`",
        },
        Slip {
            lists: &[Zones],
            pattern: r"^\*[^*/][^/]*/?$",
            what: "covers only the top folder",
            hint: "start it with `**/` for every folder, or with `/` if the top is meant",
        },
        Slip {
            lists: &[Modules],
            pattern: r"^[^:]*[^/:](@|[<>=]=?)[~^]?(\d|(latest|next|\*)$)",
            what: "has a version, which an import does not",
            hint: "write the package's name alone",
        },
        Slip {
            lists: &[Modules],
            pattern: r"^(\./)?node_modules/",
            what: "is a path, and an import names a package without it",
            hint: "write the package's name alone",
        },
        Slip {
            lists: &[Modules],
            pattern: r"(?i)^(py|python3|pyton|pyhton|golang|rs|ts|typescript|javascript|nodejs|pip|pypi|cargo|crates?|yarn|pnpm|pkg):[^:]|^(js|python|go|rust):$",
            what: "does not name a module of a language that Gantry knows",
            hint: "start it with `js:`, `python:`, `go:` or `rust:`, as in `python:os`",
        },
        Slip {
            lists: &[Modules],
            pattern: r"^python:.*\w-\w",
            what: "has a hyphen, which a Python import cannot have",
            hint: "write the name as an import does, such as `sklearn` for scikit-learn",
        },
        Slip {
            lists: &[Modules],
            pattern: r"^[A-Z][a-z0-9-]+$",
            what: "starts with a capital, and matches only imports that do",
            hint: "write the name as an import does; a `/` at the end says that it is meant as it is",
        },
        Slip {
            lists: &[Branches],
            pattern: "^(refs/remotes|origin)/",
            what: "names a remote's copy of a branch",
            hint: "write the branch's own name",
        },
        Slip {
            lists: &[Emails],
            pattern: r"^[^@]*$|^@|@$|\*|^mailto:",
            what: "is not one email address",
            hint: "write each address in full, as `git log --format=%ae` shows it",
        },
    ]
};

impl Slip {
    pub fn is_several_entries(&self) -> bool {
        self.what == SEVERAL
    }
}

/// What is wrong with `entry`, as far as its text alone shows.
pub fn slip_in(entry: &str, holds: Holds) -> Option<&'static Slip> {
    static PATTERNS: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(SLIPS.iter().map(|slip| slip.pattern)).expect("fixed patterns"));
    // Compiling the patterns takes milliseconds, which the usual entry should not cost.
    if is_plain(entry, holds) {
        return None;
    }
    let alternatives = match holds {
        Holds::Emails | Holds::Words => vec![entry.trim().to_owned()],
        _ => braces::expand(entry).ok()?,
    };
    let matches = alternatives.iter().flat_map(|alternative| PATTERNS.matches(alternative));
    matches.map(|index| &SLIPS[index]).find(|slip| slip.lists.contains(&holds))
}

/// Whether `entry` is of a form that is always right, such as `src/ui/**` or `@scope/name`.
fn is_plain(entry: &str, holds: Holds) -> bool {
    let only = |text: &str, marks: &str| text.chars().all(|c| c.is_alphanumeric() || marks.contains(c));
    let is_name = |name: &str| only(name, "._-") && !name.starts_with('-') && !name.contains("..");
    let is_path = |path: &str| {
        !path.starts_with('/') && path.split('/').all(|name| matches!(name, "*" | "**") || is_name(name))
    };
    !entry.trim().is_empty()
        && match holds {
            Holds::Roots | Holds::Zones => is_path(entry),
            Holds::Modules => {
                if let (Some(language), module) = module_entry::split(entry) {
                    let is_distribution =
                        language == module_entry::LanguageName::Python && module.contains('-');
                    return !module.is_empty() && !is_distribution && is_path(&module.replace("::", "/"));
                }
                !entry.starts_with(char::is_uppercase)
                    && !entry.contains("node_modules")
                    && is_path(entry.trim_start_matches("node:").trim_start_matches('@'))
            }
            Holds::Branches => is_path(entry) && !entry.starts_with("origin/") && !entry.starts_with("refs/"),
            Holds::Emails => entry.split_once('@').is_some_and(|(user, host)| {
                !user.is_empty() && !host.is_empty() && only(user, "._-+[]") && is_name(host)
            }),
            Holds::Words => only(entry, " ._-/"),
        }
}

/// One list in one file.
pub struct List<'a> {
    pub source: &'a LawFile,
    /// Such as `skills.ui.forbidden_zones`.
    pub key: &'a str,
    pub holds: Holds,
}

impl List<'_> {
    fn warning(&self, entry: &str, what: &str, hint: &str) -> Finding {
        self.source.warning(
            entry,
            &format!("`{}` in {} {what}", crate::text::shorten(entry, 200), self.key),
            hint,
        )
    }

    /// The mistake that the entry's text shows.
    pub fn check_text(&self, entry: &str) -> Option<Finding> {
        if self.holds == Holds::Branches
            && let Err(cause) = config::branch_glob(entry)
        {
            return Some(self.warning(entry, &format!("matches no branch: {}", cause.kind()), WILDCARDS));
        }
        let slip = slip_in(entry, self.holds)?;
        Some(self.warning(entry, slip.what, slip.hint))
    }

    /// Like [`List::check_text`], but a path is also compared with the files that there are.
    pub fn check(&self, entry: &str, files: &Snapshot) -> Result<Option<Finding>> {
        let mistake = self.check_text(entry);
        if !matches!(self.holds, Holds::Roots | Holds::Zones) {
            return Ok(mistake);
        }
        if mistake.is_none() {
            let meant = self.near_path(entry, files)?;
            let what = |meant| format!("matches nothing, but there is `{meant}`");
            let hint = "write the path from the top of the repository, in its own letter case, \
                or start it with `**/` for every folder; a `/` at the start says that it is meant as it is";
            return Ok(meant.map(|meant| self.warning(entry, &what(meant), hint)));
        }
        // Files do have odd names, such as `Notes, old/`.
        let is_real = !entry.contains('*') && near::exists(files, &clean(entry))?;
        Ok(mistake.filter(|_| !is_real))
    }

    /// A path that exists and was probably meant, where `entry` leads to none.
    fn near_path(&self, entry: &str, files: &Snapshot) -> Result<Option<String>> {
        if entry.starts_with('/') || near::exists(files, &clean(entry))? {
            return Ok(None);
        }
        for pattern in paths::alternatives(entry) {
            let path = paths::before_wildcards(&pattern);
            if path.is_empty() || near::exists(files, path)? {
                continue;
            }
            let meant = match near::in_other_case(files, path)? {
                Some(_) if self.holds == Holds::Zones => None,
                Some(other) => Some(other),
                None => near::probably_meant(files, path)?,
            };
            if meant.is_some() {
                return Ok(meant);
            }
            // In .gitignore and CODEOWNERS, a name without a slash counts in every folder.
            if self.holds == Holds::Zones
                && path == pattern
                && !path.contains('/')
                && let Some(deeper) = near::with_name(files, path)?
            {
                return Ok(Some(deeper));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_people_mistype_is_noticed() {
        let zones = [
            "",
            "a/, b/",
            "a,b",
            "a/; b/",
            "src/a/ src/b/",
            "a.ts b.ts",
            "a - b",
            "a\nb",
            "!src/a",
            "src/{a",
            "^src/",
            "src/(a|b)/",
            "src/.*/db",
            "src/core/.*",
            "src/*.[jt]s",
            "“src/a”",
            "../other",
            "~/repo/src",
            "C:\\repo",
            "/home/me/repo/src",
            "src/...",
            "src/**.ts",
            "*.pem",
            "*secret*",
            "src/[cd]*",
            "src/*.{js}",
            "-src/a",
            "src/a\u{200b}",
            "{a,b}, c",
        ];
        let modules = [
            "a, b",
            "a b",
            "lodash@4",
            "@a/b@^1.2",
            "/^lodash/",
            "lodash.*|x",
            "'fs'",
            "!fs",
            "{ky}",
            "ky@*",
            "ky@next",
            "node_modules/ky",
            "Axios",
            "py:os",
            "pip:requests",
            "cargo:serde",
            "python:scikit-learn",
            "python:",
            "go:a, go:b",
        ];
        let emails =
            ["dependabot[bot]", "*@acme.example", "@octocat", "A <a@x.example>", "a@x.example;b@x.example"];
        for (holds, entries) in
            [(Holds::Zones, &zones[..]), (Holds::Modules, &modules), (Holds::Emails, &emails)]
        {
            for entry in entries {
                assert!(slip_in(entry, holds).is_some(), "{entry}");
            }
        }
    }

    #[test]
    fn what_works_is_left_alone() {
        let zones = [
            ".",
            "./src/",
            "/src",
            "src\\ui\\",
            "app/[id]/",
            "app/[...slug]/",
            "app/(shop)/",
            "t/{x}/",
            "src/{a, b}/",
            "docs/My Notes/x",
            "**/*.pem",
            "/*.pem",
            "src/leg*",
            ".env*",
            ".env.*",
            "**/.env.*",
            "src/a.*",
            "src/**/",
            "routes/$id.tsx",
            "src/.?*",
        ];
        let modules = [
            "node:fs",
            "@a/*",
            "lodash*",
            "lodash.*",
            "{a,b}",
            "#internal",
            "npm:ky@1",
            "../x",
            "@/lib",
            "JSONStream",
            "python:PIL",
            "python:Crypto",
            "python:google.cloud.*",
            "Lib/",
        ];
        let emails = ["49699333+dependabot[bot]@users.noreply.github.com", "o'neil@x.example"];
        for (holds, entries) in
            [(Holds::Zones, &zones[..]), (Holds::Modules, &modules), (Holds::Emails, &emails)]
        {
            for entry in entries {
                assert_eq!(slip_in(entry, holds).map(|slip| slip.what), None, "{entry}");
            }
        }
    }
}
