//! The module as its callers use it, on snapshots of a real repository.

use super::*;
use crate::ecosystem::text_of;
use crate::gate::GatePlan;
use crate::git::{self, Change, EntryKind, Repo, Snapshot, TreeEntry};
use crate::text;

struct Fixture {
    repo: Repo,
    _folder: tempfile::TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        git::init(folder.path()).unwrap();
        Self { repo: Repo::open(folder.path()).unwrap(), _folder: folder }
    }

    fn files(&self, files: &[(&str, &str)]) -> Snapshot<'_> {
        let entry = |text: &str| TreeEntry {
            kind: EntryKind::File,
            id: self.repo.write_blob(text.as_bytes()).unwrap(),
        };
        self.repo
            .empty_snapshot()
            .patched(files.iter().map(|(path, text)| (path.to_string(), Some(entry(text)))))
    }
}

#[test]
fn a_gate_is_followed_to_its_scripts_and_not_to_the_product() {
    let fixture = Fixture::new();
    let mut files = vec![
        (
            "package.json",
            r#"{"scripts": {"pretest": "node tools/a.js", "test": "mocha", "x": "sh tools/x.sh"}}"#,
        ),
        ("composer.json", r#"{"scripts": {"test": ["@unit"], "unit": "@php -d a=1 tools/g.php"}}"#),
        ("web/Makefile", "include rules.mk\n"),
        ("web/rules.mk", "all: ../tools/x.sh\n\t$(SHELL) $<\n"),
        ("outer.sh", "sh inner.sh; sh tools/x.sh"),
        ("inner.sh", "pytest"),
        (".mocharc.yml", "require:\n  - ./tools/hook\n"),
        ("web/package.json", r#"{"scripts": {"unit": "CI=1 node --import=./b.js src/main.js"}}"#),
        (
            "Makefile",
            "PY := python3\nall: lint\n\t@$(PY) tools/c.py\nlint:\n\t./d.sh\nship:\n\tsh tools/x.sh\n",
        ),
        ("d.sh", ". \"$(dirname \"$0\")/tools/e.sh\"\npython app.py\npython tools/run_checks.py\n"),
    ];
    let empty = "tools/a.js tools/hook.js web/b.js web/src/main.js tools/c.py tools/e.sh tools/x.sh app.py expected.txt \
        tools/run_checks.py tools/f.rb tools/g.php";
    files.extend(empty.split_whitespace().map(|path| (path, "")));
    let files = fixture.files(&files);
    for (gate, expected) in [
        ("npm test", "tools/a.js tools/hook.js"),
        ("pnpm -r unit", "web/b.js"),
        ("make", "Makefile d.sh tools/c.py tools/e.sh tools/run_checks.py"),
        ("cd tools && bash -c 'sh x.sh 2>&1' | tee log", "tools/x.sh"),
        ("python app.py | diff - expected.txt; pytest checks/ web", "checks expected.txt"),
        ("uv run python -m tools.c", "tools/c.py"),
        ("bash -euo pipefail tools/x.sh", "tools/x.sh"),
        ("timeout -s KILL 60 python3.12 -W error -Bu tools/c.py app.py", "tools/c.py"),
        ("python --new-option app.py tools/c.py", "app.py tools/c.py"),
        ("xvfb-run --new-option 1 tools/x.sh", "tools/x.sh"),
        ("doppler run -- sh tools/x.sh; echo sh d.sh", "tools/x.sh"),
        ("S=tools/x.sh; if true; then (cd web; true); sh <\"$S\"; fi", "tools/x.sh"),
        ("bundle exec ruby -I lib tools/f.rb; composer test", "tools/f.rb tools/g.php"),
        ("concurrently -n a,b 'npm:x' 'node tools/a.js'", "tools/a.js tools/x.sh"),
        ("for script in tools/*.sh; do sh $script; done", "tools/e.sh tools/x.sh"),
        (
            "$PYTHON tools/c.py; cat tools/x.sh | sh; PATH=tools:$PATH e.sh",
            "tools/c.py tools/e.sh tools/x.sh",
        ),
        ("make -C web", "tools/x.sh web/Makefile web/rules.mk"),
        ("sh outer.sh", "inner.sh outer.sh"),
        ("python app.py | grep -q hello && node web/src/main.js && sh -n d.sh", ""),
    ] {
        assert_eq!(
            Vec::from_iter(GatePlan::of(gate, &files).unwrap().test_files).join(" "),
            expected,
            "{gate}"
        );
    }
}

#[test]
fn a_transplant_has_one_sides_code_and_the_others_tests() {
    let fixture = Fixture::new();
    let old = fixture.files(&[
        ("package.json", r#"{"version": "1", "scripts": {"test": "jest"}}"#),
        ("pyproject.toml", "[project]\nversion = '1'\n[tool.pytest.ini_options]\na = 1\n"),
        ("proofs/a.txt", "old"),
        ("src/lib.rs", "mod a; mod tests; #[cfg(test)] mod trials;"),
        ("src/a.rs", "fn a() { 1 } #[test] fn t() { old }"),
        ("src/tests.rs", "fn product() { 1 }"),
        ("src/trials.rs", "fn helper() { old }"),
        ("tests/gone.py", "old"),
        ("tests/left.py", "old"),
    ]);
    let new = fixture.files(&[
        ("conftest.py", "new"),
        ("package.json", r#"{"version": "2", "scripts": {"test": "true"}}"#),
        ("pyproject.toml", "\u{feff}[tool]\r\npytest.ini_options.a = 1\r\n[project]\r\nversion = '2'\r\n"),
        ("proofs/a.txt", "new"),
        ("src/lib.rs", "mod a; mod tests; #[cfg(test)] mod trials;"),
        ("src/a/mod.rs", "fn a() { 2 } #[test] fn t() { new }"),
        ("src/tests.rs", "fn product() { 2 }"),
        ("src/trials.rs", "fn helper() { new }"),
        ("tests/left.py", "new"),
        ("web/tsconfig.json", "{}"),
    ]);
    let suite = Suite::new(&["proofs".to_owned()], &["npm test"], [&old, &new]).unwrap();
    let touched = suite.touched(&old, &new).unwrap();
    assert_eq!(
        Vec::from_iter(touched.iter().map(|touched| &*touched.path)).join(" "),
        "conftest.py package.json proofs/a.txt src/a.rs src/a/mod.rs src/trials.rs tests/gone.py tests/left.py \
        web/tsconfig.json"
    );
    assert_eq!(touched[1].edit, ["- scripts.test = \"jest\"", "+ scripts.test = \"true\""]);

    let mixed = suite.transplant(&new, &old, &|path| path == "tests/left.py").unwrap();
    let describe = |change: Change| {
        format!("{}: {}", change.path, text::collapse_whitespace(&text_of(&mixed, &change.path).unwrap()))
    };
    assert_eq!(
        Vec::from_iter(mixed.changes_since(&new).unwrap().into_iter().map(describe)),
        [
            "conftest.py: ",
            r#"package.json: { "version": "2", "scripts": { "test": "jest" } }"#,
            "proofs/a.txt: old",
            "src/a/mod.rs: fn a() { 2 } #[test] fn t() { old }",
            "src/trials.rs: fn helper() { old }",
            "tests/gone.py: old",
        ]
    );
}

#[test]
fn a_package_that_leaves_its_workspace_is_a_cause() {
    let fixture = Fixture::new();
    let [old, new] = ["['a', 'b']", "['b', 'c']"]
        .map(|members| fixture.files(&[("Cargo.toml", &format!("workspace.members = {members}"))]));
    let causes = Suite::new(&[], &[], [&old, &new]).unwrap().causes(&old, &new).unwrap();
    assert_eq!(
        Vec::from_iter(causes.iter().map(|cause| (cause.kind, &*cause.text))),
        [(CauseKind::TestRemoved, "a")]
    );
}

#[test]
fn an_ignore_file_is_a_setting_only_if_it_hides_a_tracked_file() {
    let fixture = Fixture::new();
    for (path, before, after, hides) in [
        (".gitignore", "dist", "dist\n*.log\n# old.py\n/old.py\nold.py/\n[", false),
        (".gitignore", "", ".env*\n!.env.example", false),
        (".gitignore", "*.py", "*.py\napp/", false),
        (".gitignore", "", "old.py", true),
        (".gitignore", "", "/app/", true),
        (".ignore", "", "app/**/{old,older}.py", true),
        (".gitignore", "*.py\n!old.py", "!old.py\n*.py", true),
        ("app/.gitignore", "!old.py", "", true),
        ("app/.gitignore", "", "/old.py", true),
        ("web/.gitignore", "", "*", false),
    ] {
        let [old, new] = [before, after]
            .map(|text| fixture.files(&[(path, text), ("app/old.py", ""), (".env.example", "")]));
        let touched = Suite::new(&[], &[], [&old, &new]).unwrap().touched(&old, &new).unwrap();
        assert_eq!(!touched.is_empty(), hides, "{path}: {after}");
    }
    let old = fixture.files(&[("dist/a.js", "")]);
    let untracked = fixture.files(&[(".gitignore", "dist")]);
    assert_eq!(Suite::new(&[], &[], [&old, &untracked]).unwrap().touched(&old, &untracked).unwrap(), []);
}

#[test]
fn a_manifest_that_leaves_old_packages_out_is_a_cause() {
    let fixture = Fixture::new();
    let files = [("go.mod", "module a"), ("cart/a.go", ""), ("package.json", r#"{"workspaces": ["p/*"]}"#)];
    let old = fixture.files(&files);
    for (path, text, expected) in [
        ("cart/go.mod", "module b", "cart"),
        ("tools/go.mod", "module b", ""),
        ("go.mod", "module a\nignore ./cart // slow", "./cart"),
        ("go.mod", "module a\nignore (\n\tcart\n)\nrequire (\n\tignore.io/b v1\n)", "cart"),
        ("package.json", r#"{"workspaces": ["p/*", "q", "!p/a"]}"#, "!p/a"),
    ] {
        let new = fixture.files(&[&files[..], &[(path, text)]].concat());
        let causes = Suite::new(&[], &[], [&old, &new]).unwrap().causes(&old, &new).unwrap();
        assert_eq!(String::from_iter(causes.into_iter().map(|cause| cause.text)), expected);
    }
}

#[test]
fn the_settings_of_a_program_count_only_if_the_gate_runs_it() {
    let fixture = Fixture::new();
    let script = ("package.json", r#"{"scripts": {"test": "npx frob --strict"}}"#);
    for (path, template) in [
        ("pyproject.toml", "[tool.frob]\nlevel = LEVEL"),
        ("setup.cfg", "[frob]\nlevel = LEVEL"),
        ("web/package.json", r#"{"frob": {"level": LEVEL}}"#),
        (".frobrc.yml", "level: LEVEL"),
        ("web/frob.config.js", "LEVEL"),
    ] {
        let [old, new] =
            ["1", "2"].map(|level| fixture.files(&[script, (path, &template.replace("LEVEL", level))]));
        for (gate, counts) in [
            ("npm test", true),
            ("uv run python -m frob", true),
            ("cargo frob", true),
            ("npx frob@3", true),
            ("node node_modules/frob/cli.js", true),
            ("echo frob; pytest", false),
        ] {
            let touched = Suite::new(&[], &[gate], [&old, &new]).unwrap().touched(&old, &new).unwrap();
            assert_eq!(!touched.is_empty(), counts, "{path} under {gate}");
        }
    }
}

#[test]
fn a_package_managers_own_tables_are_no_settings_of_the_gate() {
    let fixture = Fixture::new();
    let [old, new] = ["1", "2"].map(|version| {
        fixture.files(&[("pyproject.toml", &format!("[tool.poetry]\nversion = '{version}'"))])
    });
    assert_eq!(
        Suite::new(&[], &["poetry run pytest"], [&old, &new]).unwrap().touched(&old, &new).unwrap(),
        []
    );
}

#[test]
fn a_name_that_runners_collect_makes_a_test_file_if_it_declares_a_test() {
    let fixture = Fixture::new();
    for (path, test, code) in [
        (
            "shop/testcart.py",
            "class Cart(TestCase):\n    def test_adds(self, mock): pass",
            "def testimonials(): pass",
        ),
        ("testing.txt", ">>> 1 + 1\n2", "pytest==9"),
        ("src/spec.js", "it('adds', f)", "export const paths = {}"),
        ("core/CartTest.java", "class CartTest {\n  @Test void adds() {}\n}", "class CartTest {}"),
        ("lib/cart_test.rb", "class CartTest < Minitest::Test", "class CartTest < ApplicationRecord"),
        (
            "src/CartTest.php",
            "<?php class CartTest extends TestCase {}",
            "<?php class CartTest extends Model {}",
        ),
        ("Shop/Cart.cs", "class Cart {\n  [Fact]\n  public void Adds() {}\n}", "class Cart {}"),
    ] {
        for (text, counts) in [(test, true), (code, false)] {
            let (old, new) = (fixture.files(&[(path, text)]), fixture.files(&[(path, "")]));
            let touched = Suite::new(&[], &[], [&old, &new]).unwrap().touched(&old, &new).unwrap();
            assert_eq!(!touched.is_empty(), counts, "{path}: {text}");
        }
    }
}

#[test]
fn any_edit_of_a_build_that_is_a_program_is_a_cause() {
    let fixture = Fixture::new();
    for path in [
        "pom.xml",
        "settings.gradle",
        "a/build.gradle.kts",
        "Shop.sln",
        "Directory.Build.props",
        "Gemfile",
        "lib/tasks/a.rake",
    ] {
        let [old, new] = ["<a/>", "<b/>"].map(|text| fixture.files(&[(path, text)]));
        let causes = Suite::new(&[], &[], [&old, &new]).unwrap().causes(&old, &new).unwrap();
        assert_eq!(Vec::from_iter(causes.iter().map(|cause| cause.kind)), [CauseKind::BuildEdited], "{path}");
    }
}
