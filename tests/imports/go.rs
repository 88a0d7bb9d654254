//! Imports in Go, and that Gantry reads them as `go list` does.

use std::collections::BTreeSet;

use super::rules::violations;
use crate::support::*;

fn module() -> Project {
    let p = Project::ungoverned("");
    p.sh("git rm -rq src");
    p.write("go.mod", "module example.com/app\n\ngo 1.22\n\nrequire github.com/google/uuid v1.6.0\n");
    p.write("src/ui/view.go", "package ui\n\nimport \"github.com/google/uuid\"\n\nvar ID = uuid.Nil\n");
    p.write("src/api/api.go", "package api\n");
    p.write("src/core/db.go", "package core\n");
    p.govern()
}

#[track_caller]
fn assert_refuses(p: &Project, kind: &str, refused: &[&str], allowed: &[&str]) {
    let lines: String = refused.iter().chain(allowed).map(|path| format!("\t_ \"{path}\"\n")).collect();
    p.write("src/ui/probe.go", &format!("package ui; import (\n{lines})\n"));
    let expected =
        refused.iter().zip(2..).map(|(path, line)| format!("src/ui/probe.go:{line} {kind} {path}"));
    assert_eq!(violations(p), Vec::from_iter(expected));
}

#[test]
fn every_form_of_import_meets_a_ban_and_nothing_else_does() {
    let p = module().start_with_contract("ui", "banned_imports: ['go:os/exec', unsafe, 'go:net/...']");
    let source = "\u{feff}//go:build windows\r\n\r\n// import \"unsafe\"\r\npackage ui\r\n\r\n/* import \"unsafe\" */\r\n\
        import run \"os/exec\"\r\nimport (\r\n\t\"os\"; . `unsafe`\r\n\t_ \"\\x6eet/http\"\r\n)\r\n\r\n\
        var text = `\r\nimport \"unsafe\"\r\n`\r\n";
    p.write("src/ui/run.go", source);
    let expected = ["7 banned os/exec", "9 banned unsafe", "10 banned net/http"];
    assert_eq!(violations(&p), expected.map(|site| format!("src/ui/run.go:{site}")));

    p.write("src/ui/run.go", "package ui\nimport (\n\t\"os/exec\"\nfunc broken( {\n");
    assert_eq!(violations(&p), ["src/ui/run.go:3 banned os/exec"]);
}

#[test]
fn an_allowlist_spares_the_standard_library_and_packages_of_the_same_module() {
    let p = module().start_with_contract("ui", "allowed_imports: ['go:github.com/google/uuid']");
    let allowed = ["fmt", "net/http", "C", "github.com/google/uuid", "example.com/app/src/api", "./parts"];
    assert_refuses(
        &p,
        "unlisted",
        &["github.com/google/uuidx", "golang.org/x/sys/unix", "example.com/apple"],
        &allowed,
    );
}

#[test]
fn a_planner_can_allow_a_module_with_the_command_in_the_hint() {
    let p = module().start_with_contract("ui", "allowed_imports: ['go:github.com/google/uuid']");
    p.write("src/ui/a.go", "package ui\nimport _ \"golang.org/x/sys/unix\"\n");
    p.commit(AGENT, "[MSN-0001] Work");
    p.follow_hints(
        &p.verify("--pre-push").fails("CONTRACT_IMPORT_UNLISTED").says("go:golang.org/x/sys/unix"),
    );
    assert_eq!(violations(&p), [""; 0]);
}

/// `a.io/lib` and `b.io/old` lie in the zone src/core, by go.work and by `replace`.
fn workspace() -> Project {
    let p = module();
    p.write(
        "go.mod",
        "module example.com/app\n\ngo 1.22\n\nrequire (\n\tb.io/old v1.0.0\n\tc.io/near v1.0.0\n)\n\n\
        replace b.io/old => ./src/core/old\nreplace c.io/near v1.0.0 => ./src/api/near\n",
    );
    p.write("go.work", "go 1.22\n\nuse (\n\t.\n\t./src/core/lib\n)\n");
    for (folder, name) in [("core/lib", "a.io/lib"), ("core/old", "b.io/old"), ("api/near", "c.io/near")] {
        p.write(&format!("src/{folder}/go.mod"), &format!("module {name}\n\ngo 1.22\n"));
        p.write(&format!("src/{folder}/sub/sub.go"), "package sub\n");
    }
    p.with_file("src/ui/view.go", "package ui\n")
}

const INTO_THE_ZONE: &[&str] = &["example.com/app/src/core", "a.io/lib/sub", "b.io/old/sub"];
const ELSEWHERE: &[&str] = &["example.com/app/src/api", "c.io/near/sub", "os"];

#[test]
fn imports_are_followed_into_a_zone_by_module_workspace_and_replace() {
    let p = workspace().start_with_contract("ui", "tmvc_roots: [src/ui/]");
    assert_refuses(&p, "scope_escape", INTO_THE_ZONE, ELSEWHERE);
    assert_refuses(
        &p,
        "scope_escape",
        &["example.com/app/src/core/unwritten", "../core"],
        &["example.com/app/src/corel"],
    );
}

#[test]
fn a_ban_follows_a_replace_and_strict_imports_stay_in_the_roots() {
    let p = module();
    p.append("go.mod", "replace fine.io/x => evil.io/x v1.0.0\n");
    p.commit(PLANNER, "Replace");
    let p = p.start_with_contract("ui", "{banned_imports: [evil.io], strict_relative_imports: true}");
    assert_refuses(&p, "banned", &["fine.io/x/sub"], &["fine.io/y", "example.com/app/src/ui/parts"]);
    assert_refuses(&p, "scope_escape", &["example.com/app/src/api"], &["fmt"]);
}

#[test]
fn a_proposal_allows_the_modules_that_the_roots_import() {
    let proposal = module().sh("gantry contract propose 'Tidy the view' --skill-key ui");
    assert!(proposal.contains("go:github.com/google/uuid"), "{proposal}");
}

#[test]
fn init_governs_code_that_lies_at_the_top() {
    for (code, elsewhere) in [("decode.go", "cmd/main.go"), ("six.py", "tests/test_six.py")] {
        let p = Project::ungoverned("");
        p.sh("git rm -rq src");
        p.write(code, "\n");
        let p = p.with_file(elsewhere, "\n");
        p.sh("gantry init --yes --gate-command 'sh gate.sh' && git add -A && git commit -qm Adopt && git switch -qc work");
        p.append(code, "\n");
        assert!(p.verify("").fails("MISSION_REQUIRED").in_files(&[code]).findings("warning").is_empty());
    }
}

#[test]
fn an_import_that_no_module_provides_is_listed_as_unchecked() {
    let p = module().start_with_contract("ui", "tmvc_roots: [src/ui/]");
    p.write("src/ui/a.go", "package ui\nimport _ \"app/src/core\"\n");
    p.run("gantry verify --pre-push").exits(0).says("`app/src/core` in src/ui/a.go");
}

const GO: &str = "GOFLAGS= GOPROXY=off GOTOOLCHAIN=local CGO_ENABLED=0 go";

#[test]
#[ignore = "needs go"]
fn go_list_resolves_the_workspace_as_gantry_does() {
    let p = workspace();
    p.needs("go");
    for path in INTO_THE_ZONE.iter().chain(ELSEWHERE) {
        let folder = p.sh(&format!("{GO} list -f '{{{{.Dir}}}}' {path}"));
        assert_eq!(
            folder.contains("/project/src/core"),
            INTO_THE_ZONE.contains(path),
            "{path} is in {folder}"
        );
    }
}

#[test]
#[ignore = "needs go"]
fn the_standard_library_imports_what_go_list_says() {
    let p = module().start_with_contract("ui", "banned_imports: ['go:*']");
    p.needs("go");
    p.sh("rm src/ui/view.go go.mod");
    let packages = if is_thorough() { "net/... crypto/... go/... os/... runtime" } else { "net/..." };
    let listed = p.sh(&format!("{GO} list -json {packages}"));
    let mut expected = BTreeSet::new();
    for package in serde_json::Deserializer::from_str(&listed).into_iter::<serde_json::Value>() {
        let package = package.unwrap();
        let all = |keys: [&str; 3]| -> Vec<String> {
            let values = keys.iter().flat_map(|key| package[key].as_array()).flatten();
            values.map(|value| value.as_str().unwrap().to_owned()).collect()
        };
        let folder = format!("src/ui/{}", package["ImportPath"].as_str().unwrap());
        for file in all(["GoFiles", "TestGoFiles", "XTestGoFiles"]) {
            let content = std::fs::read(format!("{}/{file}", package["Dir"].as_str().unwrap())).unwrap();
            p.write_bytes(&format!("{folder}/{file}"), &content);
        }
        let imports = all(["Imports", "TestImports", "XTestImports"]);
        expected
            .extend(imports.iter().map(|path| format!("{folder} {}", path.trim_start_matches("vendor/"))));
    }
    let report = p.run("gantry contract check --json").exits(1).json();
    let site = |site: &serde_json::Value| {
        format!(
            "{} {}",
            site["file"].as_str().unwrap().rsplit_once('/').unwrap().0,
            site["specifier"].as_str().unwrap()
        )
    };
    let found: BTreeSet<String> = report["violations"].as_array().unwrap().iter().map(site).collect();
    println!("{} pairs of package and import, in {} files", expected.len(), report["files_scanned"]);
    assert!(expected.len() > 300, "only {} imports", expected.len());
    let differences = Vec::from_iter(expected.symmetric_difference(&found));
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
#[ignore = "needs go"]
fn no_standard_package_needs_an_entry() {
    let p = module().start_with_contract("ui", "allowed_imports: [github.com/google/uuid]");
    p.needs("go");
    let standard = p.sh(&format!("{GO} list std"));
    let standard = Vec::from_iter(standard.lines().filter(|path| !path.starts_with("vendor/")));
    assert_refuses(&p, "unlisted", &["notstd"], &standard);
}
