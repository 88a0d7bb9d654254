//! Python.

mod doctests;
pub mod environment;
mod grammar;
mod ini;
pub mod lexer;
mod poetry;
pub mod pyproject;
mod pytest;
mod reinstall;
mod set_up;
mod traceback;
mod unittest;

pub use environment::is_environment;

use std::path::Path;

use super::description::*;
use crate::file_path::{file_name, without_version};
use crate::loan::copy::CopyRules;
use crate::shell::Wrapper;

pub const ENDINGS: &[&str] = &["py", "pyi", "pyw"];

const FLAGS: &str = "-b -B -d -E -i -I -m -O -P -q -R -s -S -u -v -x";

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    endings: ENDINGS,
    lexer: lexer::pieces,
    tests: TestFiles {
        stems: r"tests?_.+ | .+_tests? | tests? | conftest | test(utils?|helpers?)",
        data: r".+\.ambr",
        // unittest and Django collect `test*.py`, and pytest the examples in `test*.txt`.
        declaration_in: |name| match name.strip_prefix("test")?.rsplit_once('.')?.1 {
            "py" => Some(r"^\s*class\s+\w+\s*\((?s:.*)\bdef\s+test\w*\(\s*self\b | \bdef\s+load_tests\b"),
            "txt" => Some(r"^\s*>>>\ "),
            _ => None,
        },
        with_a_say: "conftest.py",
        examples: Some(&doctests::DOCTESTS),
        ..TestFiles::NONE
    },
    settings: SettingsFiles {
        with_versions: ".python-version Pipfile Pipfile.lock constraints.txt environment.yml MANIFEST.in",
        tools: "pytest coverage mypy ruff flake8 pylint isort importlinter",
        names: &[
            r"pytest\.(ini|toml) | tox\.toml | noxfile\.py",
            // Python runs these when it starts.
            r"(site|user)customize\.py | .+\.pth",
            r"mypy\.ini | pyrightconfig\.json | ty\.toml | ruff\.toml | pylintrc\.toml",
        ],
        // These would be found before the real runner.
        paths: &[r"(pytest|unittest)(\.py|/__\w+__\.py)"],
        ..SettingsFiles::NONE
    },
    syntax: Syntax {
        test: r"\bdef\s+(test\w*)",
        group: r"\bclass\s+(\w+)",
        definition: r"\b(?:def|class)\s+(\w+) | ^(\w+)\ *(?::[^=\n]+)?=[^=]",
        import: r"^[\ \t]*(?:import|from\ +[\w.]+\ +import)\b",
        switch_off: (r"\bdef\s+test", "def off_test"),
        empty_statement: "pass",
        ..Syntax::NONE
    },
    signs: Signs {
        title: r"^\s*(?:async\s+)?def\s+(test\w*)",
        skip: r"\b(?:skip|skipif|skipIf|skipUnless|skipTest|SkipTest|xfail|expectedFailure|importorskip|__test__
            |collect_ignore\w*|pytest_ignore_collect|pytest_collection_modifyitems|load_tests)\b",
        exit: r"\b(?:_exit|SystemExit|KeyboardInterrupt|atexit)\b | \b(?:exit|quit|os\.(?:abort|kill|exec\w+))\s*\(",
        under_test: r#"\bPYTEST_\w+ | ['"]_?(?:pytest|unittest)['"] | \b(?:import|from)\s+_?(?:pytest|unittest)\b
            | sys\.argv.*test"#,
    },
    suppressions: Suppressions {
        in_comments: r"(?i:(?:(?:flake8|ruff)\s*:\s*)?noqa) | (?:type|pyright|ty|pyrefly)\s*:\s*ignore | ruff\s*:\s*(?:disable|ignore)
            | mypy\s*:\s*(?:ignore[-_]errors|disable[-_]error[-_]code|allow[\w-]+) | pyre-(?:ignore[\w-]*|fixme)
            | pyright\s*:\s*(?:basic|report\w+\s*=\s*(?:false|none)) | (?:pylint|pytype)\s*:\s*(?:disable[\w-]*|skip-file)
            | nosec | nosemgrep | NOSONAR | pragma\s*:\s*no\ (?:cover|branch) | (?:fmt|isort)\s*:\s*(?:off|skip\w*)",
        for_whole_file: "^(?:flake8|ruff|mypy)",
        rules_after_punctuation: "(?:noqa|:ignore)$",
        ..Suppressions::NONE
    },
    shortcuts: Shortcuts {
        fails_a_test: r"\bself\.\w+\( | \bsuper\( | \b(?:warns|deprecated_call|simplefilter|filterwarnings|benchmark)\b",
        // In a method, a bare one usually marks what subclasses must define.
        stub: r#"^(?:async\ )?def\s[^:]*(?::[^\n][^:]*)*:\s*\n(?:\s*"+\s*\n)?\s+(?<sure>raise\ NotImplementedError)\b
            | \braise\ \w+\(\s*"+"#,
        swallowed_error: r"\bexcept(?:\s+(?:Base)?Exception(?:\s+as\s+\w+)?)?\s*:\s*(?:pass\b|continue\b|\.\.\.) | \bsuppress\((?:Base)?Exception\)",
    },
    grammar: Some(&grammar::GRAMMAR),
    manifests: &[
        pyproject::MANIFEST,
        pyproject::REQUIREMENTS,
        PackageManifest {
            is_at: |path| file_name(path) == "setup.py",
            makes_a_package: true,
            ..PackageManifest::NONE
        },
        PackageManifest {
            is_at: |path| matches!(file_name(path), "setup.cfg" | "tox.ini"),
            test_parts: Some(&ini::IniFile),
            ..PackageManifest::NONE
        },
    ],
    commands: Commands {
        wrappers: &[
            Wrapper { last_flag: "-m", ..Wrapper::new("python pypy", FLAGS, "-W -X") },
            Wrapper::new(
                "uv poetry pipenv pdm hatch rye pipx pixi",
                "-m -q -v --quiet --frozen --locked --isolated --offline --active --dev --all-* --no-*",
                "-C -p --directory --project --python --with --extra --group --package --env-file --spec",
            )
            .before("run"),
            Wrapper::new("uvx", "-q --quiet --isolated", "-p --from --with --python"),
            Wrapper::new(
                "coverage",
                "-m -a -p --append --branch --parallel-mode",
                "--source --include --omit --rcfile",
            )
            .before("run"),
        ],
        interpreters: &[Interpreter::new("python pypy", FLAGS, "-W -X", "-c")],
        package_managers: "uv uvx poetry pipenv pdm hatch rye pipx pixi pip build setuptools flit maturin",
        linters: "ruff flake8 pylint black isort mypy pyright basedpyright ty pyrefly bandit lint-imports",
        follow: |command, _, _| {
            let is_module = command.prefix.last().is_some_and(|word| word == "-m")
                || command.wrappers.last().is_some_and(|name| without_version(name) == "python");
            let module = command.program.replace('.', "/");
            let files = [".py", "/__main__.py"].map(|end| Lead::Script(format!("{module}{end}")));
            Ok(files.into_iter().filter(|_| is_module).collect())
        },
        needs: set_up::needs,
        ..Commands::NONE
    },
    runners: &[pytest::RUNNER, unittest::RUNNER],
    output: TaskOutput {
        // Python holds back what it prints to a pipe, so a pytest that is ended early would leave no trace.
        variables: &[("PYTHONUNBUFFERED", "1")],
        ..TaskOutput::NONE
    },
    installed: Installed {
        folders: &[environment_folder(".venv"), environment_folder("venv")],
        also,
        inside: environment::link_trees,
        is_cache: |path| {
            let is_compiled =
                path.extension().is_some_and(|ending| ending == "pyc") || path.ends_with(".gitignore");
            is_compiled && path.parent().is_some_and(|folder| folder.ends_with("__pycache__"))
        },
        notes: "RECORD INSTALLER REQUESTED direct_url.json uv_cache.json uv_build.json pyvenv.cfg .lock SOURCES.txt",
        reinstall: reinstall::commands,
        // `uvx` must write where the user's tools are installed, even if it only uses its cache.
        sandbox_folders: |_| {
            let tools = super::installing::folder("XDG_CACHE_HOME", ".cache").join("gantry/uv-tools");
            Vec::from_iter(which::which("uv").ok().map(|_| ("UV_TOOL_DIR", tools)))
        },
        registry_settings: "pip.conf uv.toml Pipfile",
        registries: "pypi.org pypi.python.org files.pythonhosted.org",
        shared_caches: &[
            SharedCache {
                programs: "pip pip3 python3",
                places: "$PIP_CACHE_DIR/ ${XDG_CACHE_HOME:-~/.cache}/pip/",
            },
            SharedCache { programs: "uv", places: "$UV_CACHE_DIR/ ${XDG_CACHE_HOME:-~/.cache}/uv/" },
            SharedCache {
                programs: "poetry",
                places: "$POETRY_CACHE_DIR/cache/
                $POETRY_CACHE_DIR/artifacts/
                ${XDG_CACHE_HOME:-~/.cache}/pypoetry/cache/
                ${XDG_CACHE_HOME:-~/.cache}/pypoetry/artifacts/",
            },
            SharedCache {
                programs: "poetry tox nox hatch pdm pipenv",
                places: "${XDG_CACHE_HOME:-~/.cache}/virtualenv/ ${XDG_DATA_HOME:-~/.local/share}/virtualenv/",
            },
            SharedCache { programs: "pdm", places: "${XDG_CACHE_HOME:-~/.cache}/pdm/" },
            SharedCache { programs: "pipenv", places: "${XDG_CACHE_HOME:-~/.cache}/pipenv/" },
        ],
        build_output: "__pycache__",
        path_variables: "VIRTUAL_ENV UV_PROJECT UV_PROJECT_ENVIRONMENT PYTHONPATH MYPYPATH",
        variables: &[
            // `uv venv` would otherwise refuse to replace the borrowed environment.
            ("UV_VENV_CLEAR", "1"),
            // Through a link to uv's cache, an edit of a package would change the user's environments too.
            ("UV_LINK_MODE", "copy"),
            // A compiled file counts as fresh if its source has the same size and second. In the checkout, Gantry can remove it.
            ("PYTHONPYCACHEPREFIX", ""),
            // Poetry would leave an environment for each checkout among the user's.
            ("POETRY_VIRTUALENVS_IN_PROJECT", "true"),
        ],
        leave_nothing: &[("PYTHONDONTWRITEBYTECODE", "1")],
        lend: environment::lend,
        ..Installed::NONE
    },
    proposals: set_up::PROPOSALS,
};

const fn environment_folder(name: &'static str) -> InstalledFolder {
    let records = "lib/*/site-packages/*.dist-info";
    InstalledFolder { layout: environment::LAYOUT, records, ..InstalledFolder::new(name, "pyvenv.cfg") }
}

/// An environment under any name, and what an install writes among the sources that holds none of their code.
fn also(root: &Path, path: &Path) -> Option<CopyRules> {
    let is_written_by_install = path.ends_with("_version.py")
        || path.ends_with("version.py")
        || path.extension().is_some_and(|ending| ending == "egg-info");
    (is_written_by_install || environment::is_environment(&root.join(path))).then_some(environment::LAYOUT)
}
