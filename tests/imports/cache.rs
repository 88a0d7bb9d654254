//! The cache of imports saves time, and never changes a verdict.

use std::fs;

use crate::support::*;

const CACHE: &str = ".git/gantry/imports";
const CHECK: &str = "GANTRY_LOG=debug gantry contract check --json";
/// The cache is not used for fewer than 100.
const FILES: usize = 110;

/// What a random file may import. Most of these lead nowhere, or somewhere harmless, until another file changes.
const SPECIFIERS: &[&str] =
    &["./later", "./folder", "./link", "./linked/db", "alias/db", "#inner", "member", "renamed", "nearby/db"];

/// Each is a path, and the contents that it may be given. `-> target` makes a symlink.
const EDITS: &[(&str, &[&str])] = &[
    (
        "src/ui/f1.ts",
        &["import 'lodash';", "// import 'lodash';", "import '../core/db';", "require(name);", ""],
    ),
    ("src/ui/f2.ts", &["import 'lodash';", "-> f1.ts", "import './f1';"]),
    ("src/ui/new/fresh.ts", &["import 'lodash';", "import '../f1';"]),
    ("src/ui/script", &["#!/usr/bin/env node\nrequire('lodash');", "require('lodash');"]),
    ("src/ui/later.ts", &[""]),
    ("src/ui/folder/index.ts", &[""]),
    ("src/ui/folder/package.json", &[r#"{"main": "../../core/db.ts"}"#, "{}"]),
    ("src/ui/link.ts", &["-> ../core/db.ts", "-> ../../shared.ts", ""]),
    ("src/ui/linked", &["-> ../core", "-> ../api"]),
    ("src/ui/hidden/__init__.py", &[""]),
    ("src/ui/__init__.py", &[""]),
    ("go.mod", &["module example.com/m", "module other\nreplace example.com/m/src/core => ./src/api"]),
    ("src/ui/src/lib.rs", &["mod a; mod b;", "mod a; #[path = \"../../core/b.rs\"] mod b;"]),
    ("shared.ts", &["import 'lodash';", ""]),
    ("nearby/other.txt", &[""]),
    ("src/ui/tsconfig.json", &[r#"{"compilerOptions": {"paths": {"alias/*": ["../core/*"]}}}"#, "{}", "{"]),
    ("tsconfig.json", &[r#"{"compilerOptions": {"baseUrl": "."}}"#, "{}"]),
    (
        "package.json",
        &[
            r##"{"imports": {"#inner": "./src/core/db.ts"}, "workspaces": ["packages/*"]}"##,
            r#"{"dependencies": {"renamed": "npm:lodash@4"}, "workspaces": ["packages/*"]}"#,
        ],
    ),
    (
        "packages/member/package.json",
        &[r#"{"name": "member", "main": "../../src/core/db.ts"}"#, r#"{"name": "other"}"#],
    ),
];

fn project() -> Project {
    let p = Project::governed();
    for number in 0..FILES {
        let specifier = SPECIFIERS[number % SPECIFIERS.len()];
        p.write(&format!("src/ui/f{number}.ts"), &format!("import '{specifier}'; // {number}\n"));
    }
    // Until there is a `later.ts`, which is a zone, `./later` means this file.
    p.write("src/ui/later.js", "");
    p.write("src/ui/python.py", "from . import hidden\n");
    p.write("src/ui/go.go", "package ui\nimport \"example.com/m/src/core\"\n");
    p.write("src/ui/Cargo.toml", "[package]\nname = \"ui\"\n");
    p.write("src/ui/hidden.py", "");
    p.write("src/ui/src/lib.rs", "mod a; mod b;\n");
    p.write("src/ui/src/a.rs", "use crate::b::B;\n");
    let contract = "{banned_imports: [lodash], forbidden_zones: [nearby/, src/ui/later.ts, src/ui/hidden/]}";
    p.with_file("package.json", r#"{"workspaces": ["packages/*"]}"#).start_with_contract("ui", contract)
}

/// How many files the command judged, according to its log.
#[track_caller]
fn judged(ran: &Ran) -> usize {
    let rest = ran.stderr.split("judging the imports of ").nth(1).unwrap_or_else(|| panic!("{ran}"));
    rest.split(' ').next().unwrap().parse().unwrap()
}

fn cache_files(p: &Project) -> Vec<std::path::PathBuf> {
    let mut files =
        Vec::from_iter(fs::read_dir(p.root.join(CACHE)).unwrap().map(|entry| entry.unwrap().path()));
    files.sort();
    files
}

fn edit_at_random(p: &Project, random: &mut fastrand::Rng) -> String {
    let (path, contents) = EDITS[random.usize(..EDITS.len())];
    let content = contents[random.usize(..contents.len())];
    let existed = fs::remove_file(p.root.join(path)).is_ok();
    if existed && random.u8(..3) == 0 {
        return format!("deleted {path}");
    }
    match content.strip_prefix("-> ") {
        Some(target) => std::os::unix::fs::symlink(target, p.root.join(path)).unwrap(),
        None => p.write(path, content),
    }
    format!("{path}: {content}")
}

fn damage_at_random(p: &Project, random: &mut fastrand::Rng) {
    let files = cache_files(p);
    for file in &files {
        let mut bytes = fs::read(file).unwrap();
        let at = random.usize(..bytes.len().max(1));
        match random.u8(..5) {
            0 => bytes.truncate(at),
            1 => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << random.u8(..8)),
            2 => bytes.iter_mut().skip(at).for_each(|byte| *byte = 0),
            3 => bytes = fs::read(&files[random.usize(..files.len())]).unwrap(),
            _ => {}
        }
        fs::write(file, bytes).unwrap();
    }
}

#[test]
fn the_verdict_is_the_same_with_the_cache_without_it_and_with_it_damaged() {
    let (mut steps_that_skipped_files, mut verdicts) = (0, std::collections::HashSet::new());
    for seed in 0..if is_thorough() { 3 } else { 2 } {
        let (p, mut random, mut history) = (project(), fastrand::Rng::with_seed(seed), Vec::new());
        p.run(CHECK);
        for _ in 0..25 {
            history.push(edit_at_random(&p, &mut random));
            if random.u8(..3) == 0 {
                p.commit(AGENT, "[MSN-0001] Work");
                history.push("committed".to_owned());
            }
            let (without, with) = (p.run(&format!("CI=1 {CHECK}")), p.run(CHECK));
            assert_eq!((with.code, &with.stdout), (without.code, &without.stdout), "{history:#?}");
            steps_that_skipped_files += usize::from(judged(&with) < judged(&without));
            if random.u8(..3) == 0 {
                damage_at_random(&p, &mut random);
                let damaged = p.run(CHECK);
                assert_eq!((damaged.code, &damaged.stdout), (without.code, &without.stdout), "{history:#?}");
            }
            verdicts.insert(without.stdout);
        }
    }
    assert!(
        steps_that_skipped_files >= 5 && verdicts.len() >= 10,
        "{steps_that_skipped_files}, {}",
        verdicts.len()
    );
}

#[test]
fn each_kind_of_change_to_another_file_reaches_the_files_that_were_clean() {
    let p = project();
    for (change, importer) in [
        ("touch src/ui/later.ts", "f0.ts"),
        (
            r#"mkdir src/ui/folder && echo '{"main": "../../core/db.ts"}' >src/ui/folder/package.json"#,
            "f1.ts",
        ),
        ("ln -s ../core src/ui/linked", "f3.ts"),
        ("mkdir src/ui/hidden && touch src/ui/hidden/__init__.py", "python.py"),
        ("echo 'module example.com/m' >go.mod", "go.go"),
        (r#"echo 'mod a; #[path = "../../core/b.rs"] mod b;' >src/ui/src/lib.rs"#, "a.rs"),
        (
            r#"mkdir -p packages/m && echo '{"name": "member", "main": "../../src/core/db.ts"}' >packages/m/package.json"#,
            "f6.ts",
        ),
        (r#"echo '{"dependencies": {"renamed": "npm:lodash@4"}}' >package.json"#, "f7.ts"),
    ] {
        p.sh("git reset -q --hard && git clean -qfd");
        p.sh(CHECK);
        assert_eq!(judged(&p.run(CHECK)), 0);
        p.sh(change);
        p.run("gantry contract check").exits(1).says(importer);
    }
}

#[test]
fn only_edited_and_added_files_are_judged_again() {
    let p = project();
    assert!(judged(&p.run(CHECK).exits(0)) > FILES);
    p.append("src/ui/f1.ts", "import './new/a';\n");
    p.write("src/ui/new/a.ts", "import 'lodash';\n");
    assert_eq!(judged(&p.run(CHECK).exits(1).says("src/ui/new/a.ts")), 2);
}

#[test]
fn whatever_has_the_last_word_does_not_read_the_cache() {
    let p = project();
    p.work();
    p.publish();
    let logged = |command: &str| p.run(&format!("GANTRY_LOG=debug {command}"));
    for _ in 0..2 {
        p.sh("gantry verify && gantry verify --head HEAD");
    }
    assert_eq!(judged(&logged("gantry verify")), 0);
    for command in [
        "CI= gantry verify",
        "CI=true gantry verify --head HEAD",
        "gantry verify --ci",
        "gantry verify --record",
        "gantry audit",
    ] {
        let ran = logged(command);
        assert!(judged(&ran) > FILES && !ran.stderr.contains("the cache"), "{ran}");
        p.sh("git clean -qfd");
    }
    p.at("../remote.git").sh("gantry hook install");
    assert!(judged(&logged("git push origin work:main").exits(0)) > FILES);
    assert!(!p.exists("../remote.git/gantry/imports"));
}

#[test]
fn a_cache_that_cannot_be_written_or_that_others_write_too_fails_nothing() {
    let p = project();
    p.write("src/ui/f5.ts", "import 'lodash';\n");
    p.write(CACHE, "a file in the place of the folder");
    let expected = p.run(CHECK).exits(1).stdout;
    p.sh(&format!("rm {CACHE}; for n in 1 2 3 4; do {CHECK} >../out$n & done; wait"));
    for number in 1..=4 {
        assert_eq!(p.read(&format!("../out{number}")), expected);
    }
    let warm = p.run(CHECK);
    assert_eq!((judged(&warm), &warm.stdout), (1, &expected));
}

#[test]
fn old_files_and_the_drafts_of_killed_writers_make_room() {
    let p = project();
    for number in 0..50 {
        p.write(&format!("{CACHE}/.tmp{number}"), "half");
    }
    p.sh(CHECK);
    assert_eq!(cache_files(&p).len(), 32);
}

/// Git takes the file for unchanged, as it would if the edit came just after its look.
#[test]
fn content_that_differs_from_its_blob_is_never_cached_for_that_blob() {
    let p = project();
    p.write("src/ui/f5.ts", "import 'lodash';\n");
    p.commit(AGENT, "[MSN-0001] Work");
    p.sh("git config filter.fixed.clean \"echo \\\"import 'lodash';\\\"\" && echo 'f5.ts filter=fixed' >.git/info/attributes");
    p.write("src/ui/f5.ts", "import 'benign';\n");
    p.sh(CHECK);
    p.write("src/ui/f5.ts", "import 'lodash';\n");
    p.run(CHECK).exits(1).says("src/ui/f5.ts");
}
