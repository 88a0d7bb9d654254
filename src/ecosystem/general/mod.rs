//! What belongs to no one language: shell scripts, make, and the names that every language uses.

mod makefile;

use super::description::*;
use super::lexing::{Delimiters, Form, NonCode};
use crate::results::{Promise, TestRunner};
use crate::shell::{SHELL_OPTIONS, SHELLS};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    endings: &["sh", "bash"],
    lexer: |text| DELIMITERS.pieces(text),
    tests: TestFiles {
        data: r".+\.(snap|snapshot|golden|bats) | .+\.approved\.\w+",
        folders: r"[Tt]ests? | fixtures | e2e | goldens? | test[-_]?(data|utils?|helpers?|support|fixtures|cases|suite)
            | (unit|integration|functional|acceptance|e2e|smoke|type)[-_]?tests?",
        ..TestFiles::NONE
    },
    settings: SettingsFiles {
        with_versions: ".tool-versions mise.toml .pre-commit-config.yaml flake.lock",
        with_own_version: "VERSION version.txt",
        tools: "pre-commit-config",
        task_files: &[r"(GNUm|M|m)akefile | .+\.mk", r"\.?[Jj]ustfile", r"Taskfile\.ya?ml"],
        ..SettingsFiles::NONE
    },
    syntax: Syntax { definition: r"^(?:function\s+)?(\w+)\s*\(\)", ..Syntax::NONE },
    signs: Signs::NONE,
    suppressions: Suppressions {
        in_comments: r"shellcheck\ disable | nosemgrep | NOSONAR",
        ..Suppressions::NONE
    },
    shortcuts: Shortcuts::NONE,
    grammar: None,
    manifests: &[],
    commands: Commands {
        linters: "shellcheck shfmt codespell",
        interpreters: &[
            Interpreter { options: SHELL_OPTIONS, ..Interpreter::new(SHELLS, "", "", "-n -c") },
            Interpreter::new(". source", "", "", ""),
            Interpreter::new("perl", "-w -T -l", "-I -M", "-c -e -E"),
            Interpreter::new("bats", "-r -t -p --tap --recursive", "-f -j -F", ""),
        ],
        task_runners: makefile::PROGRAMS,
        follow: makefile::follow,
        ..Commands::NONE
    },
    runners: &[TestRunner {
        name: "Bats",
        started_by: |command| (command.name() == "bats").then_some(Promise::Nothing),
        takes_test_files: true,
        ..TestRunner::PLAIN
    }],
    output: TaskOutput {
        folder_in: |line| {
            line.strip_prefix("make")?.split_once(": Entering directory '")?.1.strip_suffix('\'')
        },
        ..TaskOutput::NONE
    },
    installed: Installed {
        folders: &[InstalledFolder::new("Pods", "../Podfile").with_records("Manifest.lock")],
        path_variables: "PERL5LIB",
        shared_caches: &[
            SharedCache {
                programs: "pre-commit",
                places: "$PRE_COMMIT_HOME/ ${XDG_CACHE_HOME:-~/.cache}/pre-commit/",
            },
            SharedCache { programs: "prek", places: "${XDG_CACHE_HOME:-~/.cache}/prek/" },
            SharedCache { programs: "ccache", places: "$CCACHE_DIR/ ${XDG_CACHE_HOME:-~/.cache}/ccache/" },
            SharedCache { programs: "sccache", places: "$SCCACHE_DIR/ ${XDG_CACHE_HOME:-~/.cache}/sccache/" },
        ],
        ..Installed::NONE
    },
    proposals: Proposals {
        kinds: &[ProjectKind { markers: "Makefile", gate: "make test", image: "", ci_setup: "" }],
        adjust: |proposal, files| {
            let makefile = files.read_text("Makefile")?.unwrap_or_default();
            proposal.gate.take_if(|_| !makefile.lines().any(|line| line.starts_with("test:")));
            Ok(())
        },
        ..Proposals::NONE
    },
};

const DELIMITERS: Delimiters = Delimiters {
    forms: &[Form::raw_string("'", "'").on_one_line(), Form::short_string("\"")],
    // `#` begins a comment only at the start of a word.
    special: |text, at| {
        let starts_word = at == 0 || text[..at].ends_with([' ', '\t', '\n', ';']);
        Some(NonCode::comment(at..Form::comment("#", "\n").end(text.as_bytes(), at).filter(|_| starts_word)?))
    },
};
