//! .NET, with C# as the language whose source is read. NuGet keeps installed packages outside the project.

mod dotnet_test;
mod project_file;

use super::description::*;
use super::lexing::{Delimiters, Form, NonCode};

const IMAGE: &str = "mcr.microsoft.com/dotnet/sdk:10.0";

/// The attributes of xUnit, NUnit and MSTest, in C#, F# and Visual Basic.
const TEST_ATTRIBUTE: &str =
    r"^\s*(?:\[<?|<)(?:\w*(?:Fact|Theory)|Test|TestCase|TestCaseSource|(?:Data)?TestMethod)\s*[\]>(,]";

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    endings: &["cs"],
    lexer: |text| DELIMITERS.pieces(text),
    tests: TestFiles {
        data: r".+\.verified\.\w+",
        // A project of tests, such as `Shop.Tests` or `Shop.UnitTests`.
        folders: r".+\.(Tests?|[A-Z]\w*Tests|Specs)(\..+)? | (Unit|Integration|Functional|Acceptance)Tests?",
        // A runner collects by attribute, whatever the file is called.
        declaration_in: |name| {
            [".cs", ".fs", ".vb"].iter().any(|ending| name.ends_with(ending)).then_some(TEST_ATTRIBUTE)
        },
        ..TestFiles::NONE
    },
    settings: SettingsFiles {
        with_versions: "global.json packages.lock.json",
        names: &[
            r".*\.runsettings | (.+\.)?xunit\.runner\.json | (.+\.)?testconfig\.json",
            r".*\.globalconfig | .+\.ruleset | stylecop\.json",
            // MSBuild adds what this holds to every command.
            r"Directory\.Build\.rsp",
        ],
        ..SettingsFiles::NONE
    },
    syntax: Syntax {
        test: r"\[\s*(?:\w*(?:Fact|Theory)|Test|TestCase|TestCaseSource|(?:Data)?TestMethod)\b
            (?s:.*?)\b(?:void|Task|ValueTask)\s+(\w+)",
        group: r"\bclass\s+(\w+)",
        definition: r"\b(?:class|interface|enum|record|struct)\s+(\w+)
            | \b(?:public|protected|internal|private)\ [\w<>\[\],.?\ ]*\ (\w+)\(",
        import: r"^using\s",
        ..Syntax::NONE
    },
    signs: Signs {
        title: r"\[(?:Fact|Test|TestMethod)\]\s*public\s+(?:async\s+)?(?:void|Task)\s+(\w+)",
        skip: r"\b(?:Skip|SkipWhen|SkipUnless|Explicit|Ignore)\s*= | [\[,]\s*(?:Ignore|Explicit|Skip|Trait|Category|TestCategory)\b
            | \bAssert\.(?:Ignore|Inconclusive|Skip\w*|Pass)\b | \b(?:Skip\.If\w*|Assume\.That)\b | ^\s*\#\s*if\s+false",
        exit: r"\bEnvironment\s*\.\s*(?:Exit|FailFast|ExitCode)\b | \bGetCurrentProcess\(\)\s*\.\s*Kill\b",
        under_test: r#""(?i:xunit|nunit|testhost|Microsoft\.(?:VisualStudio\.)?Test)"#,
    },
    suppressions: Suppressions {
        in_comments: r"ReSharper\ disable | NOSONAR | nosemgrep",
        in_code: r"(?<name>\#\s*pragma\s+warning\s+disable | \#\s*nullable\s+disable | \bExcludeFromCodeCoverage\b
            | \b(?:Unconditional)?SuppressMessage\b)[\ (]*(?<rules>[^)\]\n]*)",
        ..Suppressions::NONE
    },
    shortcuts: Shortcuts {
        stub: r#"\bthrow\s+new\s+(?:(?<sure>NotImplementedException)|\w+\(\s*"+)"#,
        swallowed_error: Shortcuts::EMPTY_CATCH,
        ..Shortcuts::NONE
    },
    grammar: None,
    manifests: &[
        project_file::PROJECT,
        project_file::SHARED_SETTINGS,
        project_file::SOLUTION,
        project_file::EDITOR_CONFIG,
    ],
    commands: Commands { package_managers: "dotnet", ..Commands::NONE },
    runners: &[dotnet_test::RUNNER],
    output: TaskOutput::NONE,
    installed: Installed {
        build_output: "obj",
        shared_caches: &[SharedCache {
            programs: "dotnet",
            places: "${NUGET_PACKAGES:-~/.nuget/packages}/ ${XDG_DATA_HOME:-~/.local/share}/NuGet/",
        }],
        ..Installed::NONE
    },
    proposals: Proposals {
        kinds: &[ProjectKind {
            markers: "*.sln *.slnx *.csproj *.fsproj *.vbproj",
            gate: "dotnet test",
            image: IMAGE,
            ci_setup: "",
        }],
        ..Proposals::NONE
    },
};

const DELIMITERS: Delimiters = Delimiters {
    forms: &[
        Form::comment("//", "\n"),
        Form::comment("/*", "*/"),
        Form::raw_string("\"\"\"", "\"\"\""),
        Form::short_string("\""),
        Form::short_string("'"),
    ],
    // In `@"…"` a backslash is an ordinary character, and two quotes stand for one.
    special: |text, at| {
        let mut end = at + ["@\"", "@$\""].iter().find(|opening| text[at..].starts_with(*opening))?.len() - 1;
        while let Some(further) = Form::raw_string("\"", "\"").end(text.as_bytes(), end) {
            end = further;
        }
        Some(NonCode::quoted(at..end))
    },
};
