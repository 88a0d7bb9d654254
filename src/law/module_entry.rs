//! An entry of a list of bans or of an allowlist, which may start with the language that it binds.

keyword! {
    /// JavaScript includes TypeScript.
    LanguageName { JavaScript = "js", Python = "python", Go = "go", Rust = "rust" }
}

/// `python:os` as Python and `os`. A *plain* entry, such as `os` or `node:os`, names no language.
pub fn split(entry: &str) -> (Option<LanguageName>, &str) {
    // `go::run` is a path in a Rust crate that is called `go`.
    let parts = entry.split_once(':').filter(|(_, module)| !module.starts_with(':'));
    match parts.map(|(language, module)| (language.parse(), module)) {
        Some((Ok(language), module)) => (Some(language), module.trim_start()),
        _ => (None, entry),
    }
}

/// The entry that Gantry writes for a package. A plain one always binds JavaScript.
pub fn of(language: LanguageName, package: &str) -> String {
    if language == LanguageName::JavaScript { package.to_owned() } else { format!("{language}:{package}") }
}

pub fn is_same(one: &str, other: &str) -> bool {
    let parts = |entry| {
        let (language, module) = split(str::trim(entry));
        let module = module.trim_start_matches("node:");
        // Cargo takes `serde-json` and `serde_json` for one name.
        (
            language,
            if language == Some(LanguageName::Rust) { module.replace('-', "_") } else { module.to_owned() },
        )
    };
    parts(one) == parts(other)
}
