//! What a path alone says about a file, by the conventions of JavaScript, Python, Go and Rust.

use std::sync::LazyLock;

use regex::Regex;

use crate::file_path::{file_name, folder_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A test, or a snapshot, fixture or helper of one.
    Test,
    /// Settings of a test runner, a linter or a type checker.
    Config,
    /// A makefile, or a script that a gate runs.
    Script,
}

/// Matches a whole name against any of the alternatives, which are separated by white space.
fn names(alternatives: &str) -> Regex {
    let alternatives = Vec::from_iter(alternatives.split_whitespace()).join("|");
    super::keywords::regex(&format!("(?s)^(?:{alternatives})$"))
}

static TEST_FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
    names(
        r"[Tt]ests? __tests?__ __mocks__ __\w*snapshots__ __fixtures__ __testfixtures__ fixtures e2e cypress
          goldens? test[-_]?(data|utils?|helpers?|support|fixtures|cases|suite) tap-snapshots test-d
          (unit|integration|functional|acceptance|e2e|smoke|type)[-_]?tests? .+\.[jt]sx?-snapshots",
    )
});

/// Inside a folder of source, these name a feature of the product as often as they hold tests.
static TEST_FOLDERS_OUTSIDE_SOURCE: LazyLock<Regex> = LazyLock::new(|| names("specs? testing benches"));

static SOURCE_FOLDERS: LazyLock<Regex> = LazyLock::new(|| names("src lib app pkg internal cmd bin"));

static TEST_FILES: LazyLock<Regex> = LazyLock::new(|| {
    names(
        r".+[._-](test|spec|test-d|e2e|e2e-spec|cy)\.[cm]?[jt]sx? test(-.+)?\.[cm]?[jt]sx?
          (setup-?[Tt]ests?|tests?[-._]?([Ss]etup|[Uu]tils?|[Hh]elpers?))\.[cm]?[jt]sx?
          test_.+\.py .+_tests?\.py tests?\.py conftest\.py test(utils?|helpers?)\.(py|go)
          .+_test\.go .+\.(snap|snapshot|golden|ambr|bats) .+\.approved\.\w+",
    )
});

static RUNNER_CONFIG: LazyLock<Regex> = LazyLock::new(|| {
    names(
        r"(jest|vitest|playwright|cypress|ava|karma)[.-](.+\.)?(config|conf|setup|workspace|projects|preset)(\..+)?
          \.mocharc(\..+)? mocha\.opts \.taprc \.nycrc(\..+)? \.c8rc(\..+)? node\.config\.json bunfig\.toml
          \.npmrc \.yarnrc(\.yml)? turbo\.json nx\.json
          \.eslintrc(\..+)? eslint\.config\..+ \.eslintignore eslint-suppressions\.json biome\.jsonc?
          \.oxlintrc\.json \.prettierrc(\..+)? prettier\.config\..+ \.prettierignore \.stylelintrc(\..+)?
          stylelint\.config\..+ \.stylelintignore \.flowconfig
          \.?pytest\.(ini|toml) tox\.toml noxfile\.py \.coveragerc (site|user)customize\.py .+\.pth
          \.?mypy\.ini pyrightconfig\.json \.?ruff\.toml \.flake8 \.?pylintrc(\.toml)? ty\.toml \.isort\.cfg
          \.pre-commit-config\.yaml \.golangci\.(ya?ml|toml|json) staticcheck\.conf
          \.?clippy\.toml \.?rustfmt\.toml nextest\.toml",
    )
});

/// These also say how the code beside them is built.
static BUILD_CONFIG: LazyLock<Regex> = LazyLock::new(|| {
    names(r"[jt]sconfig(\..+)?\.json vite\.config\..+ babel\.config\..+ \.babelrc(\..+)? \.swcrc")
});

static MAKEFILES: LazyLock<Regex> =
    LazyLock::new(|| names(r"(GNUm|M|m)akefile .+\.mk \.?[Jj]ustfile Taskfile\.ya?ml Makefile\.toml"));

/// Cargo's settings can replace the program that runs tests. The others would be found before the real runner.
static CONFIG_PATHS: LazyLock<Regex> = LazyLock::new(|| {
    names(r"(.+/)?\.cargo/config(\.toml)? (.+/)?node_modules/\.bin/.+ (pytest|unittest)(\.py|/__\w+__\.py)")
});

/// The role of a file that is a test file as a whole.
pub fn role(path: &str) -> Option<Role> {
    let name = file_name(path);
    if MAKEFILES.is_match(name) {
        Some(Role::Script)
    } else if RUNNER_CONFIG.is_match(name) || BUILD_CONFIG.is_match(name) || CONFIG_PATHS.is_match(path) {
        Some(Role::Config)
    } else if TEST_FILES.is_match(name) || is_in_test_folder(path) {
        Some(Role::Test)
    } else {
        None
    }
}

fn is_in_test_folder(path: &str) -> bool {
    let mut is_in_source = false;
    for name in folder_of(path).split('/') {
        // Below `src`, a Rust module is a test only if it is declared as one, whatever its name.
        if name == "src" && path.ends_with(".rs") {
            return false;
        }
        if TEST_FOLDERS.is_match(name) || (!is_in_source && TEST_FOLDERS_OUTSIDE_SOURCE.is_match(name)) {
            return true;
        }
        is_in_source |= SOURCE_FOLDERS.is_match(name);
    }
    false
}

pub fn is_in_source_folder(path: &str) -> bool {
    folder_of(path).split('/').any(|name| SOURCE_FOLDERS.is_match(name))
}

/// Whether code cannot be built without this file.
pub fn is_needed_to_build(path: &str) -> bool {
    BUILD_CONFIG.is_match(file_name(path)) || MAKEFILES.is_match(file_name(path))
}

/// Whether the whole file says what a gate runs or how strict it is, as opposed to being one of the tests.
pub fn decides_what_runs(path: &str) -> bool {
    matches!(role(path), Some(Role::Config | Role::Script)) || file_name(path) == "conftest.py"
}

/// Whether the file can hold tests, fixtures or helpers, and has no say in which tests run.
pub fn is_plain_test(path: &str) -> bool {
    role(path).map_or(path.ends_with(".rs"), |_| !decides_what_runs(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_have_the_role_that_their_ecosystem_gives_them() {
        let tests = "src/a.test.ts web/src/B.spec.tsx test.js packages/a/test/util.js src/__mocks__/fs.js \
            src/__snapshots__/a.snap src/setupTests.ts spec/a.js pkg/test_a.py conftest.py app/tests.py \
            testing/helpers.py a/b_test.go a/testdata/in.txt internal/testutil/eq.go crates/a/tests/it.rs \
            src/snapshots/a__b.snap";
        let config = "jest.config.js a/vitest.config.mts vitest.setup.ts .mocharc.yml a/tsconfig.build.json \
            .npmrc pytest.ini pytest.py src/sitecustomize.py .golangci.yml .cargo/config.toml clippy.toml";
        let code = "src/a.ts src/latest.js src/contest.py src/click/testing.py src/spec/parse.js test.go \
            src/checks/tests/mod.rs src/tests.rs src/plugins/pytest.py package.json go.mod attestation/a.go";
        for (paths, expected) in [
            (tests, Some(Role::Test)),
            (config, Some(Role::Config)),
            ("Makefile a/GNUmakefile rules.mk justfile", Some(Role::Script)),
            (code, None),
        ] {
            for path in paths.split_whitespace() {
                assert_eq!(role(path), expected, "{path}");
            }
        }
    }
}
