//! Go.

mod go_test;
mod grammar;
mod module_cache;
pub mod module_file;

use super::description::*;
use super::lexing::{Delimiters, Form, Lexed};
use super::{installing, patterns};
use crate::file_path::{file_name, folders_above, join};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::loan::copy::CopyRules;
use module_file::ModuleFile;

pub const ENDINGS: &[&str] = &["go"];

pub const DELIMITERS: Delimiters = Delimiters::new(&[
    Form::comment("//", "\n"),
    Form::comment("/*", "*/"),
    Form::raw_string("`", "`"),
    Form::short_string("\""),
    Form::short_string("'"),
]);

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    endings: ENDINGS,
    lexer: |text| DELIMITERS.pieces(text),
    tests: TestFiles {
        stems: r".+_test | test(utils?|helpers?)",
        of_a_folder: Some("*_test.go"),
        ..TestFiles::NONE
    },
    settings: SettingsFiles {
        with_versions: "go.work.sum",
        tools: "golangci",
        names: &[r"staticcheck\.conf"],
        hides_code: splits_a_module,
        ..SettingsFiles::NONE
    },
    syntax: Syntax {
        test: r"^func\s+(?:\([^)]*\)\s*)?((?:Test|Example|Fuzz)\w*)\((?:\w+\s+\*testing\.[TF])?\)",
        test_alias: "",
        group: "",
        definition: r"^func\s+(?:\([^)]*\)\s*)?(\w+) | ^(?:type|var|const)\s+(\w+)",
        import: r"^import\b",
        switch_off: (r"^func\s+(Test|Example|Fuzz)", "func Off$1"),
        empty_statement: "",
        after_cutting: with_unused_imports_allowed,
    },
    signs: Signs {
        title: r"^func\s+(Test\w*)\(\w+\s+\*testing\.T\)",
        skip: r"\.Skip(?:f|Now)?\( | \bfunc\s+TestMain\b",
        exit: r"\b(?:os|syscall|unix)\.(?:Exit|Exec)\b | \bruntime\.Goexit\b",
        under_test: r#""testing" | \btesting\.Testing\b | "-?test\.\w* | \.test""#,
    },
    suppressions: Suppressions {
        in_comments: r"nolint | lint:(?:file-)?ignore | revive:disable[\w-]* | nosec | gosec:disable | nosemgrep",
        for_whole_file: "^lint:file",
        rules_after_punctuation: "^nolint$",
        ..Suppressions::NONE
    },
    shortcuts: Shortcuts {
        fails_a_test: r"[(,]\s*(?:t|tb|s|suite)\s*[,)] | \b(?:s|suite)\.\w | \brequire\. | \A\s*func\s+(?:Example|Fuzz)",
        stub: r#"\b(?:panic|errors\.New|fmt\.Errorf)\(\s*"+"#,
        swallowed_error: r"(?:\bif|;)\s+err\s*!=\s*nil\s*\{\s*\} | ^\s*_\s*=\s*err\s*$",
    },
    grammar: Some(&grammar::GRAMMAR),
    manifests: &[
        PackageManifest {
            is_at: |path| file_name(path) == "go.mod",
            makes_a_package: true,
            dependencies: |text| Some(ModuleFile::parse(text).requirements),
            members,
            lock_files: "go.sum",
            locked: |text| {
                let ModuleFile { mut required, replaced, .. } = ModuleFile::parse(text);
                required.retain(|name| replaced.iter().all(|(old, _)| old != name));
                required
            },
            ..PackageManifest::NONE
        },
        PackageManifest { is_at: |path| file_name(path) == "go.work", members, ..PackageManifest::NONE },
    ],
    commands: Commands {
        package_managers: "go",
        linters: "go:vet gofmt golangci-lint staticcheck revive",
        compilers: "go:build",
        follow: |command, _, _| {
            let words = Vec::from_iter(command.operands().filter(|_| command.name() == "go").take(2));
            Ok(match words[..] {
                ["tool", tool] => vec![Lead::Tool(file_name(tool).to_owned())],
                _ => Vec::new(),
            })
        },
        ..Commands::NONE
    },
    runners: &[go_test::RUNNER],
    output: TaskOutput {
        labelled: |line, _| {
            go_test::json_event(line).map(|(package, text)| (package, text.trim_end_matches('\n').to_owned()))
        },
        ..TaskOutput::NONE
    },
    installed: Installed {
        folders: &[InstalledFolder::new("vendor", "../go.mod").with_records("modules.txt")],
        also: |_, path| {
            (path.ends_with("go.work") || path.ends_with("go.work.sum")).then_some(CopyRules::PLAIN)
        },
        path_variables: "GOWORK",
        edited_in_cache: module_cache::edited,
        reinstall: |files, changed, must_repair| {
            let projects = installing::projects(changed, "vendor", "modules.txt", must_repair);
            installing::commands(files, projects, &[("go.mod", "go mod vendor")])
        },
        shared_caches: &[
            SharedCache {
                programs: "go",
                places: "$GOCACHE/ ${XDG_CACHE_HOME:-~/.cache}/go-build/ $GOMODCACHE/ ${GOPATH:-~/go}/pkg/",
            },
            SharedCache { programs: "golangci-lint", places: "${XDG_CACHE_HOME:-~/.cache}/golangci-lint/" },
            SharedCache { programs: "staticcheck", places: "${XDG_CACHE_HOME:-~/.cache}/staticcheck/" },
        ],
        confine: |shell, private, _| {
            _ = shell.env("GOCACHE", private.join("go-build")).env_remove("GOTMPDIR")
        },
        ..Installed::NONE
    },
    proposals: Proposals {
        kinds: &[ProjectKind {
            markers: "go.mod",
            gate: "go test ./...",
            image: "golang:bookworm",
            ci_setup: "",
        }],
        ..Proposals::NONE
    },
};

/// Go refuses a file that imports a package and does not use it.
fn with_unused_imports_allowed(whole: &str, cut: String) -> String {
    let import = patterns::regex(r#"^(import\ |\t)(?:(\w+)\ )?("(?:[^"\n]*/)??(\w+)(?:[/.]v\d+)?")$"#);
    let allow = |found: &regex::Captures| {
        let usage = format!("{}.", found.get(2).map_or(&found[4], |alias| alias.as_str()));
        let is_used_in = |text| Lexed::new(text, ECOSYSTEM.lexer).code().contains(&usage);
        if is_used_in(whole) && !is_used_in(&cut) {
            format!("{}_ {}", &found[1], &found[3])
        } else {
            found[0].to_owned()
        }
    };
    import.replace_all(&cut, allow).into_owned()
}

fn members(text: &str) -> Members {
    let file = ModuleFile::parse(text);
    Members { included: file.used, excluded: file.ignored }
}

/// A new `go.mod` above packages of another module takes them out of that one's `./...`.
fn splits_a_module(path: &str, old: &Snapshot, new: &Snapshot) -> Result<bool> {
    let Some(folder) = path.strip_suffix("/go.mod") else { return Ok(false) };
    if old.entry(path)?.is_some() || new.entry(path)?.is_none() {
        return Ok(false);
    }
    let mut is_in_module = false;
    for above in folders_above(folder) {
        is_in_module |= old.entry(&join(above, "go.mod"))?.is_some();
    }
    Ok(is_in_module && old.files_under(folder)?.iter().any(|file| file.path.ends_with(".go")))
}
