//! On real packages, Gantry finds exactly the import sites that the TypeScript compiler finds.

use std::collections::BTreeSet;

use crate::support::*;

#[test]
#[ignore = "needs node, TypeScript in NODE_PATH, and GANTRY_TEST_CORPUS"]
fn gantry_and_the_compiler_find_the_same_sites_in_the_corpus() {
    let p = Project::governed();
    p.needs("node");
    let corpus = setting("GANTRY_TEST_CORPUS");
    // Every package is unlisted and everything else is banned, so each site is a violation.
    let builtins = p.sh("node -p 'require(\"module\").builtinModules.join()'");
    let contract = format!("allowed_imports: [nothing]\nbanned_imports: ['.', '..', '@', '~', {builtins}]");
    let p = p.start_with_contract("ui", &contract);
    p.sh(&format!("cp -r '{corpus}' src/ui/corpus"));

    let expected = p.sh(&format!("{} src/ui", p.node_script("import-sites")));
    let expected: BTreeSet<String> = expected.lines().map(str::to_owned).collect();
    let report = p.run("gantry contract check --json").exits(1).json();
    let site = |site: &serde_json::Value| {
        let specifier =
            if site["kind"] == "dynamic" { "computed" } else { site["specifier"].as_str().unwrap() };
        format!("{}:{}:{} {specifier}", site["file"].as_str().unwrap(), site["line"], site["column"])
    };
    let found: BTreeSet<String> = report["violations"].as_array().unwrap().iter().map(site).collect();

    println!("{} sites in {} files", expected.len(), report["files_scanned"]);
    assert!(expected.len() > 20_000, "the corpus has only {} sites", expected.len());
    let (missed, invented) = (expected.difference(&found), found.difference(&expected));
    assert!(
        found == expected,
        "missed {:#?}\ninvented {:#?}",
        Vec::from_iter(missed),
        Vec::from_iter(invented)
    );
}
