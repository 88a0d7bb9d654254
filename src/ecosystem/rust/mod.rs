//! Rust.

pub mod cargo_manifest;
mod cargo_test;
mod grammar;
mod nextest;
mod parts;
mod registry;
mod target_folder;
pub mod tokens;

use super::description::*;
use super::mixed::InlineTests;

pub const ENDINGS: &[&str] = &["rs"];

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    endings: ENDINGS,
    lexer: tokens::pieces,
    tests: TestFiles {
        // There, a module is a test only if it is declared as one, whatever its name.
        code_folders: "src",
        inline: Some(&InlineTests {
            test_parts: parts::test_parts,
            merge: parts::merge,
            is_all_tests: parts::is_test_module,
            follow_code: parts::moves::follow_code,
        }),
        ..TestFiles::NONE
    },
    settings: SettingsFiles {
        with_versions: "rust-toolchain rust-toolchain.toml",
        tools: "clippy rustfmt",
        names: &[r"clippy\.toml | rustfmt\.toml | nextest\.toml"],
        // It can replace the program that runs tests.
        paths: &[r"(.+/)?\.cargo/config(\.toml)?"],
        task_files: &[r"Makefile\.toml"],
        ..SettingsFiles::NONE
    },
    syntax: Syntax {
        test: r"\#\[\s*(?:\w+::)*(?:test|rstest|test_case)\b[^{;]*?\bfn\s+(\w+)",
        group: r"\bmod\s+(\w+)",
        definition: r"\b(?:const\s+fn|fn|struct|enum|trait|type|const|mod|macro_rules!)\s+(\w+) | (?:^|\ )static\s+(\w+)",
        import: r"^[\ \t]*(?:pub\s+)?use\s",
        switch_off: (r"\A\#\[", "#[ignore] #["),
        ..Syntax::NONE
    },
    signs: Signs {
        title: r"\#\[(?:\w+::)*test\b[^{;]*?\bfn\s+(\w+)",
        skip: r"\#!?\[[^\]]*\b(?:ignore|should_panic)\b | \#!?\[\s*cfg\(\s*(?:any\(\s*\)|false|FALSE)",
        exit: r"\b(?:_?exit|abort)\s*\(",
        under_test: r"\bcfg!\s*\([^;{]*\btest\b | \bnot\(\s*test\s*\) | \b(?:RUST_TEST_\w+|NEXTEST\w*)",
    },
    suppressions: Suppressions {
        in_code: r"(?<name>\#\s*!?)\s*\[\s*(?:cfg_attr\s*\([^\]]*?,\s*)?
            (?:(?:allow|expect)\s*\((?<rules>[^)]*)\)|(?<tool>rustfmt)::skip)[^\]]*\]",
        for_whole_file: r"^\#!",
        ..Suppressions::NONE
    },
    shortcuts: Shortcuts {
        fails_a_test: r"\bunwrap | \? | (?:[a-mo-z_]|[^l]n)!\s*[({]",
        stub: r#"\b(?<sure>todo!\s*\(|unimplemented!\(\)) | \b(?:unimplemented|panic)!\(\s*"+"#,
        swallowed_error: r"\bif\s+let\s+Err\(_\w*\)\s*=[^{;]*\{\s*\}\ *(?:$|[;}])",
    },
    grammar: Some(&grammar::GRAMMAR),
    manifests: &[cargo_manifest::MANIFEST],
    commands: Commands {
        package_managers: "cargo",
        linters: "cargo:clippy cargo:fmt cargo:check cargo:doc",
        compilers: "cargo:build",
        follow: |command, _, _| {
            let is_built_in =
                |name: &str| matches!(name, "test" | "build" | "check" | "run" | "doc" | "bench");
            let subcommand = command.operands().find(|word| !word.starts_with('+'));
            let tool = subcommand.filter(|name| command.name() == "cargo" && !is_built_in(name));
            Ok(tool
                .into_iter()
                .flat_map(|name| [name.to_owned(), format!("cargo-{name}")])
                .map(Lead::Tool)
                .collect())
        },
        ..Commands::NONE
    },
    runners: &[cargo_test::RUNNER, nextest::RUNNER],
    output: TaskOutput::NONE,
    installed: Installed {
        is_cache: |path| path == std::path::Path::new(target_folder::OWN),
        build_output: "debug release",
        lend: target_folder::lend,
        edited_in_cache: registry::edited,
        registry_settings: ".cargo/config.toml .cargo/config",
        registries: "index.crates.io github.com/rust-lang/crates.io-index",
        shared_caches: &[SharedCache {
            programs: "cargo",
            places: "${CARGO_HOME:-~/.cargo}/registry/ ${CARGO_HOME:-~/.cargo}/git/
                ${CARGO_HOME:-~/.cargo}/.package-cache ${CARGO_HOME:-~/.cargo}/.package-cache-mutate
                $CARGO_TARGET_DIR/ $CARGO_BUILD_BUILD_DIR/",
        }],
        confine: |shell, _, checkout| _ = shell.env("CARGO_TARGET_DIR", checkout.join("target")),
        ..Installed::NONE
    },
    proposals: Proposals {
        kinds: &[ProjectKind {
            markers: cargo_manifest::NAME,
            gate: "cargo test",
            image: "rust:bookworm",
            ci_setup: "",
        }],
        ..Proposals::NONE
    },
};
