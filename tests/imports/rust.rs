//! Contracts in Rust projects. The skill `ui` has the root `src/ui/`, and the zones `src/core/` and
//! `src/ui/secret/`. The skill `free` has no roots, and the zone `src/core/`.

use crate::support::*;

const PACKAGE: &str = "[package]\nname = \"my-app\"\nedition = \"2021\"\n";

/// A project without JavaScript that holds `files`.
fn project(files: &[(&str, &str)]) -> Project {
    let p = Project::ungoverned("");
    p.sh("git rm -rq src");
    for (path, content) in files {
        p.write(path, content);
    }
    p.govern()
}

/// `kind specifier` for each violation in `file`, once it holds `source`.
fn violations(p: &Project, file: &str, source: &str) -> Vec<String> {
    p.write(file, source);
    let ran = p.run("gantry contract check --json");
    let json = ran.json();
    let list = json["violations"].as_array().unwrap_or_else(|| panic!("{ran}"));
    let describe = |v: &serde_json::Value| format!("{} {}", v["kind"], v["specifier"]).replace('"', "");
    list.iter().filter(|violation| violation["file"] == file).map(describe).collect()
}

#[track_caller]
fn assert_finds(p: &Project, file: &str, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(violations(p, file, source).join(", "), *expected, "{source}");
    }
}

#[test]
fn a_ban_holds_under_every_name_and_spares_what_only_looks_like_it() {
    let manifest = format!(
        "{PACKAGE}[dependencies]\nlog = '1'\nweb = {{ package = 'reqwest' }}\nserde_json = '1'\nmd-5 = '1'"
    );
    let p = project(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", "extern crate serde_json as json; mod ui;"),
        ("src/ui/mod.rs", "use std as library; mod log; mod view;"),
        ("src/ui/log.rs", ""),
    ]);
    let bans = "['rust:std::{process,mem}', 'rust:serde-json', reqwest, log, md-5, 'rust:crate::ui::old']";
    let p = p.start_with_contract("ui", &format!("banned_imports: {bans}"));
    assert_finds(
        &p,
        "src/ui/view.rs",
        &[
            ("\u{feff}use std::process;\r\nfn f() { process::exit(0) }", "banned std::process"),
            (
                "use {core::mem, web::get, json::Value};",
                "banned core::mem, banned web::get, banned json::Value",
            ),
            ("use super::*; fn f() { log::a(); md5::b() }", "banned md5::b"),
            ("fn f() { log::a() } mod t { use super::super::*; }", "banned log::a"),
            (
                "use super::{library::process, old::A};",
                "banned super::library::process, banned super::old::A",
            ),
            ("// std::process\nconst A: &str = \"use log;\"; use crate::ui::log;", ""),
        ],
    );
}

#[test]
fn an_allowlist_holds_the_real_name_of_each_kind_of_dependency() {
    let manifest = format!(
        "{PACKAGE}[workspace.dependencies]\nshared = {{ package = 'inherited' }}\n\
        [dependencies]\nserde = {{ package = 'evil' }}\nfine = {{ package = 'good-one' }}\nshared.workspace = true\n\
        test = {{ package = 'not-built-in' }}\n[dev-dependencies]\ndev = '1'\n[build-dependencies]\nbuild = '1'\n\
        [target.'cfg(unix)'.dependencies]\nnix = '1'"
    );
    let p = project(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", "mod ui;"),
        ("src/ui/mod.rs", "use std::fmt; mod local {}"),
    ]);
    let p = p.start_with_contract("ui", "allowed_imports: [serde, 'rust:good_one', shared]");
    let honest = "use std::cmp::Ordering; use super::*; #[allow(clippy::all)] #[rustfmt::skip] fn f<T>() { \
        (Vec::new(), Self::x, u32::MAX, Ordering::Less, T::y, local::z, fmt::Error, fine::a, my_app::b, alloc::c); \
        quote! { other::d } }";
    assert_finds(
        &p,
        "src/ui/view.rs",
        &[
            (
                "use {serde::A, shared::B, test::C};",
                "unlisted serde::A, unlisted shared::B, unlisted test::C",
            ),
            (
                "use super::*; m!(dev::a, build::b, nix::c);",
                "unlisted dev::a, unlisted build::b, unlisted nix::c",
            ),
            ("use not_yet::A; fn f() { A::new() }", "unlisted not_yet::A"),
            ("#[derive(Query)] struct MyQuery; use my_query::A;", ""),
            ("table! { users } use users::id;", ""),
            (honest, ""),
        ],
    );
    assert!(!p.sh("gantry contract check").contains("cannot tell"));

    p.write("src/ui/view.rs", "use serde::A;");
    p.run("gantry verify").exits(1).says("in the package `evil`").says("--allow-import rust:evil");
}

#[test]
fn paths_and_files_lead_into_zones() {
    let p = project(&[
        ("Cargo.toml", PACKAGE),
        ("src/lib.rs", "mod core; mod ui; #[path = \"core/db.rs\"] mod store; pub fn helper() {}"),
        ("src/core.rs", "pub mod db;"),
        ("src/core/db.rs", ""),
        ("src/ui/mod.rs", "mod view;"),
    ]);
    let p = p.start_with_contract("ui", "banned_imports: [nothing]");
    assert_finds(
        &p,
        "src/ui/view.rs",
        &[
            ("use crate::core::db; fn f() { db::open() }", "scope_escape crate::core::db"),
            ("use crate::{core::A, store::B};", "scope_escape crate::core::A, scope_escape crate::store::B"),
            ("mod t { use super::super::secret::not_yet::A; }", "scope_escape super::secret::not_yet::A"),
            ("use crate::*; fn f() { core::db::open() }", "scope_escape core::db::open"),
            ("#[path = \"../core/db.rs\"] mod db; use db::A;", "scope_escape ../core/db.rs"),
            (
                "include!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/src/core/a.rs\"));",
                "scope_escape $CARGO_MANIFEST_DIR/src/core/a.rs",
            ),
            ("include!(name!());", "dynamic name!()"),
            (
                "use {core::mem, crate::helper, super::*}; mod secret {} include!(concat!(env!(\"OUT_DIR\"), \"/a.rs\"));",
                "",
            ),
        ],
    );
}

#[test]
fn a_library_is_reached_by_its_name_from_its_workspace_and_its_own_targets() {
    let root = format!(
        "{PACKAGE}[lib]\nname = 'app'\npath = 'src/app.rs'\n[workspace]\nmembers = ['crates/*']\n\
        dependencies = {{ my-app.path = '.' }}"
    );
    let p = project(&[
        ("Cargo.toml", &root),
        ("src/app.rs", "pub mod core; pub mod ui;"),
        ("src/core/mod.rs", ""),
        ("crates/cli/Cargo.toml", "[package]\nname = 'cli'\n[dependencies]\nmy-app.workspace = true"),
        ("crates/template/Cargo.toml", "[package]\nname = {{ name }}"),
    ]);
    let p = p.start_with_contract("free", "banned_imports: [nothing]");
    for file in [
        "crates/cli/src/main.rs",
        "src/main.rs",
        "src/bin/a.rs",
        "tests/a.rs",
        "examples/a/main.rs",
        "benches/a.rs",
    ] {
        assert_finds(&p, file, &[("use app::{core::A, ui::B};", "scope_escape app::core::A")]);
    }
    assert_finds(&p, "tests/a.rs", &[("mod core; use crate::core::A;", "")]);
    assert_finds(&p, "crates/template/src/lib.rs", &[("use nothing::A;", "banned nothing::A")]);
}

#[test]
fn in_the_2015_edition_a_use_starts_at_the_root() {
    let p =
        project(&[("Cargo.toml", "[package]\nname = 'old'"), ("src/lib.rs", "mod core; mod log; mod ui;")]);
    let p = p.start_with_contract("ui", "banned_imports: [log]\nallowed_imports: [nothing]");
    assert_finds(
        &p,
        "src/ui/view.rs",
        &[("use log::A; use core::B; fn f() { ::log::c() }", "scope_escape core::B")],
    );
}

#[test]
fn strict_imports_stay_in_the_roots() {
    let p = project(&[
        ("Cargo.toml", PACKAGE),
        ("src/lib.rs", "mod ui; mod api;"),
        ("src/ui.rs", ""),
        ("src/api.rs", ""),
    ]);
    let p = p.start_with_contract("ui", "strict_relative_imports: true");
    assert_finds(
        &p,
        "src/ui/view.rs",
        &[
            ("use crate::{api::A, B};", "scope_escape crate::api::A, scope_escape crate::B"),
            (
                "use {super::*, crate::ui::other::A, std::fs, serde::B}; pub(in crate::ui) fn f() { drop(Vec::new()) }",
                "",
            ),
        ],
    );
}

#[test]
fn an_old_import_that_only_warns_does_not_hide_a_new_banned_use() {
    let manifest = format!("{PACKAGE}[dependencies]\ntokio = '1'");
    let p = project(&[("Cargo.toml", &manifest), ("src/ui/view.rs", "use tokio as t;\n")]);
    let p = p.start_with_contract("ui", "allowed_imports: [serde]\nbanned_imports: ['tokio::process']");
    let source = "use tokio as t;\nfn f() { t::spawn(); t::process::run() }";
    assert_finds(&p, "src/ui/view.rs", &[(source, "banned tokio::process::run")]);
}

#[test]
fn honest_entries_bring_no_warning() {
    let bans = "['rust:std::{fs,net}', 'rust:std::process::Command', 'std::env::*', 'rust:serde-json', 'rust:r#try']";
    let p = project(&[("Cargo.toml", PACKAGE)]).start_with_contract("ui", &format!("banned_imports: {bans}"));
    let said = p.run("gantry doctor; gantry verify").to_string();
    assert!(!said.contains("banned_imports"), "{said}");
}

#[test]
fn a_proposed_contract_fits_the_code() {
    let p = project(&[
        ("Cargo.toml", "[workspace]\nmembers = ['src/*']"),
        (
            "src/ui/Cargo.toml",
            "[package]\nname = 'my-ui'\nedition = '2021'\n[dependencies]\ncore = { package = 'my-core' }\nserde_json = '1'",
        ),
        ("src/ui/src/lib.rs", "use {core::A, serde_json::Value, std::fs}; fn f() { Vec::new() }"),
        ("src/ui/tests/a.rs", "use my_ui::f;"),
        (
            "src/core/Cargo.toml",
            "[package]\nname = 'db'\nedition = '2021'\n[dependencies]\nsqlx = '1'\nmy-ui.path = '../ui'",
        ),
        ("src/core/src/lib.rs", "use {my_ui::f, sqlx::Pool};"),
    ]);
    let said = p.run("gantry contract propose 'Change src/ui' --skill-key ui").exits(0).to_string();
    for entry in ["rust:my-core", "rust:serde_json", "rust:sqlx"] {
        assert!(said.contains(entry), "{said}");
    }
    assert!(
        !said.contains("my-ui") && !said.contains("rust:std") && !said.contains("already breaks"),
        "{said}"
    );
}
