//! Ruby, with Bundler, RSpec, Minitest and test-unit.

mod lexer;
mod minitest;
mod rspec;
mod test_unit;

use super::description::*;
use super::installing;
use super::lexing::Lexed;
use super::patterns;
use super::source_text::text_of;
use crate::file_path::file_name;
use crate::loan::copy::CopyRules;
use crate::shell::Wrapper;

const IMAGE: &str = "ruby:3-bookworm";

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    endings: &["rb", "rake"],
    lexer: lexer::pieces,
    tests: TestFiles {
        stems: r".+_spec | (spec|rails|test)_helper",
        data: r".+\.feature",
        // Cucumber's.
        paths: r"(.+/)?features/(step_definitions|support)/.+\.rb",
        // A model may be called `ab_test.rb`.
        declaration_in: |name| {
            let has_the_name =
                name.ends_with("_test.rb") || (name.starts_with("test_") && name.ends_with(".rb"));
            has_the_name.then_some(r"<\s*[\w:]*(?:Test|TestCase|Spec)\b | minitest | test_helper")
        },
        with_a_say: "spec_helper.rb rails_helper.rb test_helper.rb",
        ..TestFiles::NONE
    },
    settings: SettingsFiles {
        with_versions: ".ruby-version gems.locked",
        tools: "rspec rubocop rubocop_todo standard standard_todo simplecov reek",
        names: &[r"\.rspec[-_]\w+ | cucumber\.ya?ml | Steepfile"],
        // Rake and Minitest load these by themselves.
        paths: &[r"(.+/)?rakelib/.+", r"(.+/)?minitest/\w+_plugin\.rb"],
        task_files: &[r"[Rr]akefile(\.rb)?"],
        ..SettingsFiles::NONE
    },
    syntax: Syntax {
        test: r#"^[\ \t]*[xf]?(?:it|specify|example|scenario|test)\b(?:[\ (]\s*(?:'([^'\n]*)|"([^"\n]*)))? | \bdef\s+(test_\w*)"#,
        group: r#"^[\ \t]*(?:RSpec\.)?[xf]?(?:describe|context|feature|it_behaves_like)[\ (]\s*(?:'([^'\n]*)|"([^"\n]*)|([\w:]+))
            | \bclass\s+(\w*Test\w*)"#,
        definition: r"\b(?:def\s+(?:self\.)?|class\s+|module\s+)(\w+)",
        import: r"^require(?:_relative)?\b",
        ..Syntax::NONE
    },
    signs: Signs {
        title: r#"^\s*(?:it|specify)[\ (]\s*(?:'([^'\\\n]+)'|"([^"\\\n\#]+)") | \bdef\s+(test_\w+)"#,
        skip: r"(?:^|[^.\w:])(?:skip|pending|omit|pend|[xf](?:it|specify|example|describe|context|scenario))\b
            | :(?:skip|pending|focus)\b | \bfocus: | \bfilter_run\w*",
        exit: r"(?:^|[^.\w:@])(?:exit|abort|at_exit|exec)\b | \b(?:Kernel|Process)\.(?:exit|abort|kill)\b | \bSystemExit\b",
        under_test: r#"\b(?:RSpec|Minitest|Test::Unit)\b | \benv\.test\? | R(?:AILS|ACK)_ENV\b.*['"]test
            | \$(?:0|PROGRAM_NAME)\b.*(?:spec|test)"#,
    },
    suppressions: Suppressions {
        in_comments: r"(?:rubocop|standard)\s*:\s*(?:disable|todo) | :nocov: | typed\s*:\s*(?:ignore|false) | steep:ignore
            | nosemgrep | NOSONAR",
        for_whole_file: "^typed",
        ..Suppressions::NONE
    },
    shortcuts: Shortcuts {
        stub: r#"\braise[\ (]+(?:\w+,\ *)?"+"#,
        swallowed_error: r"^\s*rescue(?:\ +(?:StandardError|Exception))?(?:\ *=>\ *\w+)?\s+end\b",
        ..Shortcuts::NONE
    },
    grammar: None,
    manifests: &[
        PackageManifest {
            is_at: |path| path.ends_with(".rake"),
            is_a_program: true,
            ..PackageManifest::NONE
        },
        PackageManifest {
            is_at: |path| matches!(file_name(path), "Gemfile" | "gems.rb"),
            is_a_program: true,
            makes_a_package: true,
            dependencies: gems,
            lock_files: "Gemfile.lock",
            locked: |text| gems(text).into_iter().flatten().map(|it| it.name).collect(),
            ..PackageManifest::NONE
        },
        PackageManifest {
            is_at: |path| path.ends_with(".gemspec"),
            makes_a_package: true,
            dependencies: gems,
            ..PackageManifest::NONE
        },
    ],
    commands: Commands {
        wrappers: &[Wrapper::new("bundle", "", "--gemfile").before("exec")],
        interpreters: &[Interpreter::new("ruby", "-w -W* -v -S", "-I -r", "-c -e")],
        package_managers: "bundle gem rails",
        linters: "rubocop standardrb",
        ..Commands::NONE
    },
    runners: &[rspec::RUNNER, minitest::RUNNER, test_unit::RUNNER],
    output: TaskOutput::NONE,
    installed: Installed {
        folders: &[
            InstalledFolder::new("vendor", "../Gemfile").with_records("bundle/*/*/gems/*"),
            InstalledFolder::new("vendor/bundle", "../../Gemfile").with_records("*/*/gems/*"),
            // It says where the gems are.
            InstalledFolder::new(".bundle", "../Gemfile"),
        ],
        // A library ignores its lock file.
        also: |_, path| path.ends_with("Gemfile.lock").then_some(CopyRules::PLAIN),
        path_variables: "BUNDLE_GEMFILE RUBYLIB",
        reinstall: |files, changed, _| {
            // Bundler keeps no note of an install.
            let projects = installing::projects(changed, "vendor", "", true);
            installing::commands(files, projects, &[("Gemfile", "bundle install")])
        },
        registry_settings: "Gemfile",
        registries: "rubygems.org",
        shared_caches: &[
            SharedCache { programs: "bundle", places: "~/.bundle/cache/ ${XDG_CACHE_HOME:-~/.cache}/gem/" },
            SharedCache { programs: "rubocop", places: "${XDG_CACHE_HOME:-~/.cache}/rubocop_cache/" },
        ],
        ..Installed::NONE
    },
    proposals: Proposals {
        kinds: &[ProjectKind {
            markers: "Gemfile .rspec Rakefile *.gemspec",
            gate: "",
            image: IMAGE,
            ci_setup: "",
        }],
        adjust: |proposal, files| {
            let has = |path: &str| files.entry(path).map(|entry| entry.is_some());
            let bundle = if has("Gemfile")? { "bundle exec " } else { "" };
            proposal.ci_setup = has("Gemfile")?.then(|| "bundle install".to_owned());
            let has_specs = files.has_directory("spec")?;
            // Minitest has specs too.
            let uses_rspec = has(".rspec")?
                || (has_specs
                    && !(text_of(files, "Gemfile")? + &text_of(files, "Rakefile")?).contains("minitest"));
            proposal.gate = match () {
                () if uses_rspec => Some(format!("{bundle}rspec")),
                () if has("bin/rails")? => Some("bin/rails test".to_owned()),
                () if has("Rakefile")? && files.has_directory("test")? => Some(format!("{bundle}rake test")),
                () if has("Rakefile")? && has_specs => Some(format!("{bundle}rake")),
                () => None,
            };
            Ok(())
        },
        ..Proposals::NONE
    },
};

/// The gems that a Gemfile or a gemspec names in so many words.
fn gems(text: &str) -> Option<Vec<Requirement>> {
    let line = patterns::regex(r#"^\s*(?:gem|\w+\.add_\w*dependency)[\ (]\s*['"]([^'"\n]+)['"],?([^\n]*)"#);
    let code = Lexed::new(text, lexer::pieces).without_comments();
    let gem =
        |found: regex::Captures| Requirement::new(&found[1], found[2].replace(['\'', '"', ')'], "").trim());
    Some(line.captures_iter(&code).map(gem).collect())
}
