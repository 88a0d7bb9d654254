//! PHP, with Composer and PHPUnit.

mod composer;
mod phpunit;

use super::description::*;
use super::installing;
use super::lexing::{Delimiters, Form, NonCode, here_document};
use crate::loan::copy::CopyRules;

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    endings: &["php"],
    lexer: |text| DELIMITERS.pieces(text),
    tests: TestFiles {
        data: r".+\.phpt",
        // A model may be called `AbTest.php`.
        declaration_in: |name| {
            let has_the_name = ["Test.php", "Cest.php", "Spec.php"].iter().any(|end| name.ends_with(end));
            has_the_name.then_some(r"\bextends\s+[\w\\]*(?:Test\w*|ObjectBehavior)\b | \bfunction\s+test\w*\(\s*\) | \w+Tester\b | ^(?:it|test)\(")
        },
        with_a_say: "Pest.php",
        ..TestFiles::NONE
    },
    settings: SettingsFiles {
        names: &[
            r"phpunit(\..+)?\.xml(\.dist)? | (behat|codeception)(\.dist)?\.ya?ml(\.dist)?",
            r"phpstan.*\.neon(\.dist)? | psalm(-baseline)?\.xml(\.dist)?",
            r"\.?phpcs\.xml(\.dist)? | \.php-cs-fixer(\.dist)?\.php | pint\.json",
        ],
        ..SettingsFiles::NONE
    },
    syntax: Syntax {
        test: r"\bfunction\s+(test\w*) | \#\[\s*[\w\\]*\bTest\s*\](?s:.*?)\bfunction\s+(\w+) | ^[\ \t]*(?:it|test)\(",
        group: r"\bclass\s+(\w*Test\w*) | ^[\ \t]*describe\(",
        definition: r"\b(?:function|class|interface|trait|enum|const)\s+(\w+)",
        import: r"^(?:use|require|require_once)\b",
        ..Syntax::NONE
    },
    signs: Signs {
        title: r"\bfunction\s+(test\w*)",
        skip: r"\bmarkTest(?:Skipped|Incomplete)\b | ->\s*(?:skip\w*|todo|only)\s*\( | \#\[\s*[\w\\]*\b(?:Requires\w+|Group)\b",
        exit: r"(?:^|[^\w$>:])(?i:exit|die)\b | \b(?:register_shutdown_function|posix_kill|pcntl_exec|dd)\s*\(",
        under_test: r#"\bPHPUNIT_\w+ | \bPHPUnit\\ | \brunningUnitTests\b | (?:APP_ENV|environment)\b.*['"]test
            | argv.*(?:phpunit|pest)"#,
    },
    suppressions: Suppressions {
        in_comments: r"@phpstan-ignore(?:-next-line|-line)? | @psalm-suppress | @?phpcs:(?:ignoreFile|ignore|disable)
            | @codeCoverageIgnore(?:Start)? | @codingStandardsIgnore(?:File|Start|Line) | @SuppressWarnings
            | @phan-(?:file-)?suppress[\w-]* | nosemgrep | NOSONAR",
        in_tags: true,
        for_whole_file: "file",
        without_rules: "-line$ | ^@cod",
        ..Suppressions::NONE
    },
    shortcuts: Shortcuts {
        stub: r#"\bthrow\s+new\s+[\w\\]+\(\s*"+"#,
        swallowed_error: Shortcuts::EMPTY_CATCH,
        ..Shortcuts::NONE
    },
    grammar: None,
    manifests: &[composer::MANIFEST],
    commands: Commands {
        interpreters: &[Interpreter::new("php", "-n -f", "-d -c", "-l -r")],
        task_runners: "composer",
        package_managers: "composer",
        linters: "phpstan psalm phpcs php-cs-fixer",
        follow: composer::follow,
        ..Commands::NONE
    },
    runners: &[phpunit::RUNNER],
    output: TaskOutput::NONE,
    installed: Installed {
        folders: &[InstalledFolder::new("vendor", "../composer.json").with_records("composer/installed.json")],
        // A library ignores its lock file.
        also: |_, path| path.ends_with("composer.lock").then_some(CopyRules::PLAIN),
        is_cache: |path| path.ends_with(".phpunit.cache") || path.ends_with(".phpunit.result.cache"),
        program_folders: "vendor/bin",
        notes: "installed.json installed.php",
        reinstall: |files, changed, must_repair| {
            let projects = installing::projects(changed, "vendor", "installed.json", must_repair);
            installing::commands(files, projects, &[("composer.json", "composer install --no-interaction")])
        },
        shared_caches: &[SharedCache {
            programs: "composer",
            places: "$COMPOSER_CACHE_DIR/ ${XDG_CACHE_HOME:-~/.cache}/composer/",
        }],
        refresh: composer::renew_autoloaders,
        ..Installed::NONE
    },
    proposals: composer::PROPOSALS,
};

const DELIMITERS: Delimiters = Delimiters {
    forms: &[
        Form::comment("//", "\n"),
        Form::comment("/*", "*/"),
        Form::long_string("\""),
        Form::long_string("'"),
    ],
    special: |text, at| {
        // What stands outside `<?php … ?>` is text to print.
        let markup = |from: usize| {
            NonCode::quoted(at..text[from..].find("<?").map_or(text.len(), |length| from + length + 2))
        };
        match &text.as_bytes()[at..] {
            [b'?', b'>', ..] => Some(markup(at + 2)),
            _ if text[..at].bytes().rev().all(|byte| !byte.is_ascii_punctuation())
                && text[at..].contains("<?") =>
            {
                Some(markup(at))
            }
            [b'#', b'[', ..] => None,
            [b'#', ..] => {
                Form::comment("#", "\n").end(text.as_bytes(), at).map(|end| NonCode::comment(at..end))
            }
            [b'<', b'<', b'<', ..] => here_document(text, at, at + 3),
            _ => None,
        }
    },
};
