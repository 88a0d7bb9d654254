//! In Python's standard library, Gantry finds the import sites that Python's own parser finds.

use std::collections::BTreeSet;

use crate::support::*;

/// The library's own tests are left out for their size, but for those that have the oddest syntax.
const COPY_LIBRARY: &str = r#"
    library=$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
    mkdir src/ui/library
    (cd "$library" && find . -name '*.py' ! -path '*-packages/*' ! -path '*_test/*' ! -path '*/tests/*' \
        \( ! -path '*/test/*' -o -name test_fstring.py -o -name test_grammar.py -o -name test_tokenize.py \) |
        tar -cf - -T -) | tar -xf - -C src/ui/library"#;

#[test]
#[ignore = "needs python3, of version 3.10 or later"]
fn gantry_and_the_parser_find_the_same_sites_in_the_standard_library() {
    let p = Project::governed();
    p.needs("python3");
    // Everything is banned, so each site is a violation, and `from a import b, c` is one, of `a`.
    let p = p.start_with_contract("ui", "banned_imports: ['python:{*,.,..,...,....}']");
    p.sh(COPY_LIBRARY);

    let printed =
        p.sh(&format!("python3 '{}/tests/python/import_sites.py' src/ui", env!("CARGO_MANIFEST_DIR")));
    let without_member = |line: &str| {
        let (place, name) = line.split_once(' ').unwrap();
        format!("{place} {}", name.split(':').next().unwrap())
    };
    let expected: BTreeSet<String> = printed.lines().map(without_member).collect();
    let report = p.run("gantry contract check --json").exits(1).json();
    let site = |site: &serde_json::Value| {
        let name = if site["kind"] == "dynamic" { "computed" } else { site["specifier"].as_str().unwrap() };
        format!("{}:{} {name}", site["file"].as_str().unwrap(), site["line"])
    };
    let found: BTreeSet<String> = report["violations"].as_array().unwrap().iter().map(site).collect();

    println!("{} sites in {} files", expected.len(), report["files_scanned"]);
    assert!(expected.len() > 3000, "the library has only {} sites", expected.len());
    let missed = Vec::from_iter(expected.difference(&found));
    // The script does not know of aliases, or of a `fromlist` that is computed.
    let (computed, invented): (Vec<_>, Vec<_>) =
        found.difference(&expected).partition(|site| site.ends_with(" computed"));
    assert!(missed.is_empty() && invented.is_empty(), "missed {missed:#?}\ninvented {invented:#?}");
    assert!(computed.len() < 15, "invented {computed:#?}");
}
