//! The rules of `docs/architecture.md`.

use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::SOURCE;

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
        .collect()
}

#[test]
fn a_module_uses_only_those_below_it() {
    let rows = Regex::new(r"(?m)^\| `(\w+)`").unwrap();
    let order: Vec<&str> = rows
        .captures_iter(include_str!("../../docs/architecture.md"))
        .map(|row| row.extract::<1>().1[0])
        .collect();
    let rank = |module: &str| order.iter().position(|listed| *listed == module);
    let uses = Regex::new(r"crate::(\w+|\{[^;]*)").unwrap();
    for (module, path, code) in sources() {
        let own = rank(&module).unwrap_or_else(|| panic!("`{module}` is not in the table"));
        for used in uses
            .captures_iter(&code)
            .flat_map(|found| found.extract::<1>().1[0].split(['{', '}', ',', ' ', '\n']))
        {
            assert!(rank(used).is_none_or(|other| other >= own), "{} uses `{used}`", path.display());
        }
    }
}

#[test]
fn each_kind_of_contact_with_the_world_has_its_module() {
    for (pattern, owners) in [
        (r"print(ln)?!|say!|std::io::std(out|err)\(", &["cli"][..]),
        (r"\bgix::", &["git"]),
        (r"Command::new|env::var", &["cli", "git", "process"]),
    ] {
        let pattern = Regex::new(pattern).unwrap();
        for (module, path, code) in sources() {
            assert!(
                owners.contains(&&*module) || !pattern.is_match(&code),
                "{} has {pattern}",
                path.display()
            );
        }
    }
}
