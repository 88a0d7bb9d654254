//! The rules of `docs/architecture.md`.

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::SOURCE;

/// From the top down. A module may use only those after it.
const LAYERS: &[&str] = &[
    "fuzz",
    "cli",
    "mcp",
    "doctor",
    "hooks",
    "run",
    "pattern",
    "report",
    "legislate",
    "worker",
    "evidence",
    "history",
    "background",
    "verify",
    "authority",
    "review",
    "suite",
    "gate",
    "sandbox",
    "imports",
    "ecosystem",
    "results",
    "loan",
    "law",
    "git",
    "shell",
    "process",
    "finding",
    "atomic",
    "files",
    "os",
    "file_path",
    "text",
    "secrets",
    "keyword",
];

/// Reads of the environment outside `cli`. Each only decides what a child process inherits.
const PASSED_ON_TO_CHILDREN: &[(&str, &str)] = &[
    ("src/git/repo.rs", "std::env::var_os(name).is_some()"),
    ("src/process/mod.rs", "std::env::vars_os()"),
    ("src/process/mod.rs", "std::env::var_os(name)"),
];

fn files_under(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter((path.extension() == Some("rs".as_ref())).then(|| path.to_owned())),
    }
}

/// Each file's module, path and code.
fn sources() -> Vec<(String, PathBuf, String)> {
    let top = Path::new(SOURCE).join("src");
    let read = |path: PathBuf| {
        let module = Path::new(path.strip_prefix(&top).unwrap().iter().next().unwrap()).with_extension("");
        let code = std::fs::read_to_string(&path).unwrap();
        (module.display().to_string(), path, code)
    };
    files_under(&top)
        .into_iter()
        .map(read)
        .filter(|(module, ..)| !["lib", "main"].contains(&&**module))
        // That test reads the crates in Cargo's registry, and no build of the product holds it.
        .filter(|(_, path, _)| !path.ends_with("imports/rust/against_syn.rs"))
        // That one holds the source of other programs, as text.
        .filter(|(_, path, _)| !path.ends_with("reading/tests/real_runners.rs"))
        .collect()
}

/// The first name of each path in `text`, which is `a::b` or a group such as `{a::{b, c}, d}`.
fn first_names(text: &str) -> Vec<&str> {
    fn name(path: &str) -> &str {
        path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    if !text.starts_with('{') {
        return vec![name(text)];
    }
    let (mut names, mut depth) = (Vec::new(), 0);
    for (at, c) in text.char_indices() {
        match c {
            '{' => depth += 1,
            '}' if depth == 1 => break,
            '}' => depth -= 1,
            _ => {}
        }
        if depth == 1 && matches!(c, '{' | ',') {
            names.push(name(&text[at + 1..]));
        }
    }
    names
}

#[test]
fn every_module_in_a_group_of_imports_is_seen() {
    assert_eq!(first_names("{law::{disk, run}, git::Repo,\n text}; a, b"), ["law", "git", "text"]);
    assert_eq!(first_names("report::text"), ["report"]);
}

#[test]
fn a_module_uses_only_those_below_it() {
    let rank = |module: &str| LAYERS.iter().position(|listed| *listed == module);
    for (module, path, code) in sources() {
        let own = rank(&module).unwrap_or_else(|| panic!("`{module}` is not in LAYERS"));
        for used in code.split("crate::").skip(1).flat_map(first_names) {
            assert!(rank(used).is_none_or(|other| other >= own), "{} uses `{used}`", path.display());
        }
    }
}

#[test]
fn the_docs_list_the_same_layers() {
    let rows = Regex::new(r"(?m)^\| `(\w+)`").unwrap();
    let listed = rows.captures_iter(include_str!("../../docs/architecture.md"));
    let modules = listed.map(|row| row.extract::<1>().1[0]).filter(|name| LAYERS.contains(name));
    assert_eq!(Vec::from_iter(modules), LAYERS);
}

#[test]
fn each_kind_of_contact_with_the_world_has_its_module() {
    for (pattern, owners) in [
        (r"print(ln)?!|dbg!|say!|\bstd(out|err)\(\)", &["cli"][..]),
        (r"\bgix::", &["git", "os"]),
        // `os` may use `gix::path`, and nothing else of gix.
        (r"\bgix::([^p]|p[^a]|pa[^t]|pat[^h]|path[^:])", &["git"]),
        (
            r#"\bos::(unix|fd|linux|macos)\b|\b(nix|libc|landlock|signal_hook)::|"/proc\b|\btarget_os ="#,
            &["os"],
        ),
        (r#"(Command::new|command)\("git""#, &["git"]),
        (r"Command::new\([^)]", &["git", "process", "os"]),
        (r"env::(vars?|args)(_os)?\b|use std::env::", &["cli"]),
    ] {
        let pattern = Regex::new(pattern).unwrap();
        for (module, path, mut code) in sources() {
            for (_, read) in PASSED_ON_TO_CHILDREN.iter().filter(|(file, _)| path.ends_with(file)) {
                code = code.replacen(read, "", 1);
            }
            assert!(
                owners.contains(&&*module) || !pattern.is_match(&code),
                "{} has {pattern}",
                path.display()
            );
        }
    }
}

#[test]
fn the_pattern_machine_and_the_import_scan_never_touch_the_disk() {
    let disk = Regex::new(r"\bfs::|\bdisk::|\batomic::write|\btempfile::").unwrap();
    for (_, path, code) in sources() {
        let is_pure = ["src/pattern/machine", "src/imports"]
            .iter()
            .any(|folder| path.starts_with(Path::new(SOURCE).join(folder)));
        assert!(!is_pure || path.ends_with("tests.rs") || !disk.is_match(&code), "{}", path.display());
    }
}
