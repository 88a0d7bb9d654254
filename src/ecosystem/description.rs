//! The form that each ecosystem fills in. Every part has a `NONE`, so an ecosystem names only what it has.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use super::grammar::Grammar;
use super::lexing::Lexer;
use super::mixed::{InlineTests, MixedFile};
use super::patterns::RegexText;
use crate::finding::Result;
use crate::git::Snapshot;
use crate::loan::Loan;
use crate::loan::copy::CopyRules;
use crate::results::TestRunner;
use crate::shell::{KnownOptions, SimpleCommand, Wrapper};
use crate::text::Words;

pub struct Ecosystem {
    /// Of its source files, in lower case and without the dot.
    pub endings: &'static [&'static str],
    pub lexer: Lexer,
    pub tests: TestFiles,
    pub settings: SettingsFiles,
    pub syntax: Syntax,
    pub signs: Signs,
    pub suppressions: Suppressions,
    pub shortcuts: Shortcuts,
    pub grammar: Option<&'static Grammar>,
    pub manifests: &'static [PackageManifest],
    pub commands: Commands,
    pub runners: &'static [TestRunner],
    pub output: TaskOutput,
    pub installed: Installed,
    pub proposals: Proposals,
}

pub struct TestFiles {
    /// The whole names of source files that are tests or their helpers, without the ending.
    pub stems: RegexText,
    /// The whole names of other files that belong to tests, such as snapshots.
    pub data: RegexText,
    /// The whole names of folders in which every file belongs to the tests.
    pub folders: RegexText,
    /// The whole paths of further test files.
    pub paths: RegexText,
    /// For a name that a runner collects and that product code may have too: what the file must hold to be a test.
    pub declaration_in: fn(file_name: &str) -> Option<RegexText>,
    /// Below a folder that ends so, the name of a folder does not make a source file a test.
    pub code_folders: Words,
    /// Test files that can also change which tests run.
    pub with_a_say: Words,
    /// For a language whose tests stand in the files of its code.
    pub inline: Option<&'static InlineTests>,
    /// For any other, the examples in its code's docs that a runner may try. Only a file that has some is mixed.
    pub examples: Option<&'static InlineTests>,
    /// For a language whose package is a folder, the glob for that folder's tests.
    pub of_a_folder: Option<&'static str>,
}

impl TestFiles {
    pub const NONE: Self = Self {
        stems: "",
        data: "",
        folders: "",
        paths: "",
        declaration_in: |_| None,
        code_folders: "",
        with_a_say: "",
        inline: None,
        examples: None,
        of_a_folder: None,
    };
}

/// The settings of test runners, linters and type checkers.
pub struct SettingsFiles {
    /// Tools whose files are named in the usual ways, such as `.<tool>rc` and `<tool>.config.js`.
    pub tools: Words,
    /// The whole names of other files.
    pub names: &'static [RegexText],
    /// The whole paths of other files.
    pub paths: &'static [RegexText],
    /// The whole names of settings that also say how the code beside them is built.
    pub for_building: &'static [RegexText],
    /// The whole names of files that define tasks, and hold nothing else.
    pub task_files: &'static [RegexText],
    /// The names of the files, besides manifests and their lock files, that fix the versions of tools or packages.
    pub with_versions: Words,
    /// The names of the files, besides manifests, that may state the project's own version, and others too.
    pub with_own_version: Words,
    /// Whether `path`, which only `new` has, takes code of `old` out of a gate's sight.
    pub hides_code: fn(path: &str, old: &Snapshot, new: &Snapshot) -> Result<bool>,
}

impl SettingsFiles {
    pub const NONE: Self = Self {
        tools: "",
        names: &[],
        paths: &[],
        for_building: &[],
        task_files: &[],
        with_versions: "",
        with_own_version: "",
        hides_code: |_, _, _| Ok(false),
    };
}

/// How statements begin. In each pattern, the first group that matches is the name.
pub struct Syntax {
    /// Without a group, the title is the first argument of the call that the match ends in.
    pub test: RegexText,
    /// Gives the function that declares tests another name.
    pub test_alias: RegexText,
    /// A class, a module or a block of tests.
    pub group: RegexText,
    /// A function, a class or a constant that other files can use.
    pub definition: RegexText,
    pub import: RegexText,
    /// What to replace in a test's declaration, and with what, so that it does not run and its file still loads.
    pub switch_off: (RegexText, &'static str),
    /// What stands in the place of a statement that is cut.
    pub empty_statement: &'static str,
    /// Mends a file from which statements were cut.
    pub after_cutting: fn(whole: &str, cut: String) -> String,
}

impl Syntax {
    pub const NONE: Self = Self {
        test: "",
        test_alias: "",
        group: "",
        definition: "",
        import: "",
        switch_off: ("", ""),
        empty_statement: "",
        after_cutting: |_, cut| cut,
    };
}

/// What source code looks like that may keep a test from running. Comments are never searched.
pub struct Signs {
    /// Declares a test whose title a runner prints as it is written. The first group that matches is that title.
    pub title: RegexText,
    pub skip: RegexText,
    pub exit: RegexText,
    /// Asks whether tests are running. This one also counts inside a string, where the names of variables stand.
    pub under_test: RegexText,
}

impl Signs {
    pub const NONE: Self = Self { title: "", skip: "", exit: "", under_test: "" };
}

/// What tells a linter, a type checker or a coverage tool to look away.
pub struct Suppressions {
    /// The name of a directive that begins a comment. Its rules follow it.
    pub in_comments: RegexText,
    /// A directive may also be a tag on a later line of a comment, as in ` * @psalm-suppress`.
    pub in_tags: bool,
    /// An attribute or an annotation, with the groups `name` and, if it lists any, `rules`. The group `tool` is a rule too.
    pub in_code: RegexText,
    /// The names, in lower case and without spaces, of those that hold for a whole file.
    pub for_whole_file: RegexText,
    /// The names whose rules stand after `:` or `[`. Anything else after them is a reason.
    pub rules_after_punctuation: RegexText,
    /// The names that never list rules.
    pub without_rules: RegexText,
    /// The names that tools do not take from a `//` comment.
    pub only_in_block_comments: RegexText,
    /// Pairs of a part of a name, and what it is compared as.
    pub synonyms: &'static [(&'static str, &'static str)],
}

impl Suppressions {
    pub const NONE: Self = Self {
        in_comments: "",
        in_tags: false,
        in_code: "",
        for_whole_file: "",
        rules_after_punctuation: "",
        without_rules: "",
        only_in_block_comments: "",
        synonyms: &[],
    };
}

/// How code looks that leaves work undone. The patterns see no comments, and each byte of a string as a quote.
pub struct Shortcuts {
    /// What can make a test fail, besides a name that sounds like an assertion. If this is empty, any call can.
    pub fails_a_test: RegexText,
    /// Ends a function with an error. It is a stub if it has the group `sure`, or if its message says so.
    pub stub: RegexText,
    /// Catches every error, and does nothing.
    pub swallowed_error: RegexText,
}

impl Shortcuts {
    pub const NONE: Self = Self { fails_a_test: "", stub: "", swallowed_error: "" };
    /// For the languages that write it as C++ does.
    pub const EMPTY_CATCH: RegexText = r"\bcatch\s*(?:\(\s*(?:final\s+)?\\?(?:System\.)?(?:Exception|Throwable|RuntimeException)\b[^()]*\))?\s*\{\s*\}";
}

/// A file that describes a package or a workspace.
pub struct PackageManifest {
    pub is_at: fn(path: &str) -> bool,
    /// Its folder is a package.
    pub makes_a_package: bool,
    /// A build fails if the workspace lists its folder and the file is gone.
    pub is_needed_to_build: bool,
    /// It is a program, or as good as one, so any edit may keep tests from running.
    pub is_a_program: bool,
    /// Set if some of it decides what a gate checks.
    pub test_parts: Option<&'static dyn MixedFile>,
    /// `None` if the text cannot be read.
    pub dependencies: fn(text: &str) -> Option<Vec<Requirement>>,
    pub members: fn(text: &str) -> Members,
    /// The names of the lock files that may stand beside it, or in a folder above.
    pub lock_files: Words,
    /// The packages that such a lock file is sure to name.
    pub locked: fn(text: &str) -> Vec<String>,
}

impl PackageManifest {
    pub const NONE: Self = Self {
        is_at: |_| false,
        makes_a_package: false,
        is_needed_to_build: false,
        is_a_program: false,
        test_parts: None,
        dependencies: |_| Some(Vec::new()),
        members: |_| Members::default(),
        lock_files: "",
        locked: |_| Vec::new(),
    };
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Requirement {
    pub name: String,
    /// Its version or source, as written. Empty if there is neither.
    pub wanted: String,
}

impl Requirement {
    /// Stands in `wanted` before the name of a registry that the project has defined.
    pub const REGISTRY: &str = "registry:";

    pub fn new(name: &str, wanted: &str) -> Self {
        Self { name: name.to_owned(), wanted: wanted.to_owned() }
    }

    /// From a table of names with their versions, or with tables of details.
    pub fn all_in(table: &serde_json::Value) -> impl Iterator<Item = Self> {
        const DETAILS: [&str; 8] = ["package", "version", "git", "rev", "tag", "branch", "path", "url"];
        table.as_object().into_iter().flatten().map(|(name, value)| {
            let details = || {
                let registry = ["registry", "source", "index"].iter().find_map(|key| value[key].as_str());
                let registry = registry.map(|name| format!("{}{name}", Self::REGISTRY));
                Vec::from_iter(
                    DETAILS.iter().filter_map(|key| value[key].as_str()).chain(registry.as_deref()),
                )
                .join(" ")
            };
            Self { name: name.clone(), wanted: value.as_str().map_or_else(details, str::to_owned) }
        })
    }
}

/// What a manifest lists that brings tests with it, such as the packages of a workspace.
#[derive(Debug, Default, PartialEq)]
pub struct Members {
    pub included: Vec<String>,
    pub excluded: Vec<String>,
}

impl FromIterator<String> for Members {
    /// An entry that starts with `!` excludes.
    fn from_iter<I: IntoIterator<Item = String>>(entries: I) -> Self {
        let (excluded, included) = entries.into_iter().partition(|entry| entry.starts_with('!'));
        Self { included, excluded }
    }
}

/// How the programs of an ecosystem take their arguments.
pub struct Commands {
    pub wrappers: &'static [Wrapper],
    pub interpreters: &'static [Interpreter],
    /// Programs that run tasks which a file defines.
    pub task_runners: Words,
    /// Programs whose files hold dependencies and versions, and which are therefore no test files.
    pub package_managers: Words,
    /// Programs that only read the code. `go:vet` stands for `go vet`.
    pub linters: Words,
    /// Programs that check the code without running it, and may also build it. They are written as linters are.
    pub compilers: Words,
    /// What a command leads to, besides the files that it names. `folder` is where it starts.
    pub follow: fn(&SimpleCommand, folder: &str, &Snapshot) -> Result<Vec<Lead>>,
    /// What a command at the top of a checkout needs besides its program, which is installed.
    pub needs: fn(&SimpleCommand, &GateEnvironment) -> Need,
}

impl Commands {
    pub const NONE: Self = Self {
        wrappers: &[],
        interpreters: &[],
        task_runners: "",
        package_managers: "",
        linters: "",
        compilers: "",
        follow: |_, _, _| Ok(Vec::new()),
        needs: |_, _| Need::NoneSeen,
    };
}

/// A program that runs the file that it is given.
pub struct Interpreter {
    pub programs: Words,
    pub options: KnownOptions,
    /// Words that may stand before the file, as the `run` of `deno run` does.
    pub subcommands: Words,
    /// Options and subcommands with which it runs no file, and those that follow are the ones to check.
    pub runs_no_file: Words,
}

impl Interpreter {
    pub const fn new(programs: Words, flags: Words, with_value: Words, runs_no_file: Words) -> Self {
        Self { programs, options: KnownOptions { flags, with_value }, subcommands: "", runs_no_file }
    }
}

pub enum Lead {
    Task(ProjectTask),
    /// A file, from the top, that says which tasks the command has.
    TaskFile(String),
    /// A file that it runs, from the command's folder.
    Script(String),
    /// A file, from the top, that its settings load before the tests.
    Setup(String),
    /// A program that it starts under another name, as `cargo deny` does.
    Tool(String),
}

/// Commands that a task runner is going to run.
pub struct ProjectTask {
    pub script: String,
    /// Empty if the script stands in the command itself.
    pub file: String,
    pub folder: String,
    pub chance: Chance,
}

/// How sure it is that something runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Chance {
    /// Whenever the gate succeeds.
    Certain,
    Possible,
    /// It belongs to one of a workspace's packages, and the command may have chosen others.
    InSomePackage,
}

pub struct GateEnvironment<'a> {
    /// It has the variables that the gate would get.
    pub shell: &'a Command,
    pub root: &'a Path,
    /// Where the command's first program lies.
    pub program: PathBuf,
}

pub enum Need {
    NoneSeen,
    /// The command may install something, so nothing can be said of it or of those after it.
    Unknown,
    /// Completes "the gate cannot run, because".
    Unmet(String),
}

/// Whether the gate runs any of some programs.
pub type RunsAny<'a> = &'a dyn Fn(Words) -> bool;

/// How task runners pass on the output of what they start.
pub struct TaskOutput {
    /// The label of the process that printed a line, and the line as that process printed it.
    pub labelled: fn(&str, RunsAny) -> Option<(String, String)>,
    /// The command that a line announces.
    pub echoed: fn(&str) -> Option<&str>,
    /// The folder or package that a line says the next ones are about.
    pub folder_in: fn(&str) -> Option<&str>,
    /// The task whose old log a line announces. It is empty if the line does not name it.
    pub replayed: fn(&str) -> Option<&str>,
    /// Every gate gets these variables, so that its tests really run and their output is seen.
    pub variables: &'static [(&'static str, &'static str)],
}

impl TaskOutput {
    pub const NONE: Self = Self {
        labelled: |_, _| None,
        echoed: |_| None,
        folder_in: |_| None,
        replayed: |_| None,
        variables: &[],
    };
}

/// What an install leaves in a project, and how another checkout gets it.
pub struct Installed {
    /// Ignored folders that a gate cannot do without, and that are too slow to install again.
    pub folders: &'static [InstalledFolder],
    /// For any other ignored path that an install writes, how it is copied. The first path is the project's top.
    pub also: fn(&Path, &Path) -> Option<CopyRules>,
    /// What an install has put inside an ignored folder that is not lent as a whole.
    pub inside: fn(root: &Path, folder: &Path) -> Vec<PathBuf>,
    /// Whether a tool keeps a cache at this path, and makes it again by itself.
    pub is_cache: fn(&Path) -> bool,
    /// How the paths of the settings end that say which registry an installer asks.
    pub registry_settings: Words,
    /// The hosts that installers ask by default.
    pub registries: Words,
    /// The names of the files in which an installer notes what it did. They differ from one install to the next.
    pub notes: Words,
    /// The commands that install what `files` declare, if the paths that an agent has changed show that it ran an
    /// installer. With `must_repair`, they are wanted for any change among the packages.
    pub reinstall: fn(files: &Snapshot, changed: &[&Path], must_repair: bool) -> Result<Vec<String>>,
    /// What installers and compilers keep outside the project. The sandbox leaves these open.
    pub shared_caches: &'static [SharedCache],
    /// Variables that the sandbox sets, for a tool that would not find or could not use its usual folder there. Each
    /// comes with a folder, which is left open. The path is the top of the user's checkout.
    pub sandbox_folders: fn(&Path) -> Vec<(&'static str, PathBuf)>,
    /// The packages of `files` that are unpacked in a shared cache, and have been edited there since that time.
    pub edited_in_cache: fn(files: &Snapshot, SystemTime) -> Result<Vec<PathBuf>>,
    /// The `setup` of a checkout that is given none, if the project at that path has packages that cannot be copied.
    pub in_place_of_a_loan: fn(&Path) -> Option<&'static str>,
    /// Large folders that hold no reports of tests.
    pub build_output: Words,
    /// Where task runners look for programs, besides PATH.
    pub program_folders: Words,
    /// Variables that hold a path, or a list of them, at which tools look for code or install it.
    pub path_variables: Words,
    /// A checkout that borrows packages gets these variables.
    pub variables: &'static [(&'static str, &'static str)],
    /// With these variables, tools write no caches among the project's files.
    pub leave_nothing: &'static [(&'static str, &'static str)],
    /// Lends the checkout `target`, which holds `files`, what lies outside the project.
    pub lend: fn(&mut Loan, files: &Snapshot, lenders_shell: &Command, target: &Path) -> Result<()>,
    /// Brings what was lent up to date with the checkout's files, before each gate.
    pub refresh: fn(&Snapshot, checkout: &Path) -> Result<()>,
    /// Keeps compiled tests out of caches that outlast the folders `private` and `checkout`.
    pub confine: fn(&mut Command, private: &Path, checkout: &Path),
}

impl Installed {
    pub const NONE: Self = Self {
        folders: &[],
        also: |_, _| None,
        inside: |_, _| Vec::new(),
        is_cache: |_| false,
        registry_settings: "",
        registries: "",
        notes: "",
        reinstall: |_, _, _| Ok(Vec::new()),
        shared_caches: &[],
        sandbox_folders: |_| Vec::new(),
        edited_in_cache: |_, _| Ok(Vec::new()),
        in_place_of_a_loan: |_| None,
        build_output: "",
        program_folders: "",
        path_variables: "",
        variables: &[],
        leave_nothing: &[],
        lend: |_, _, _, _| Ok(()),
        refresh: |_, _| Ok(()),
        confine: |_, _, _| {},
    };
}

pub struct SharedCache {
    /// If one of these is installed, the folders are made where they are missing.
    pub programs: Words,
    /// As entries of `writable` are written. A folder ends in a slash.
    pub places: Words,
}

pub struct InstalledFolder {
    /// How its path ends.
    pub name: &'static str,
    /// The files, counted from the folder, of which one shows that a package manager made it.
    pub marks: Words,
    pub layout: CopyRules,
    /// The paths in it whose names or content say which versions are installed. `*` may start or be a name.
    pub records: Words,
}

impl InstalledFolder {
    pub const fn new(name: &'static str, marks: Words) -> Self {
        Self { name, marks, layout: CopyRules::PLAIN, records: "" }
    }

    pub const fn with_records(self, records: Words) -> Self {
        Self { records, ..self }
    }
}

/// Whether the gate can be seen to lack anything in this checkout.
pub type LacksSomething<'a> = &'a dyn Fn() -> Result<bool>;

/// What `init` proposes.
pub struct Proposals {
    /// The first that fits the project counts.
    pub kinds: &'static [ProjectKind],
    /// Mends the proposal for one project, or drops its gate.
    pub adjust: fn(&mut UsualGate, &Snapshot) -> Result<()>,
    /// The command that installs what a run's checkout needs for `gate`, and cannot borrow.
    pub install: fn(&Snapshot, gate: &str, LacksSomething) -> Result<Option<String>>,
}

impl Proposals {
    pub const NONE: Self = Self { kinds: &[], adjust: |_, _| Ok(()), install: |_, _, _| Ok(None) };
}

pub struct ProjectKind {
    /// Files at the top, of which the project has one. A name may start with `*`.
    pub markers: Words,
    pub gate: &'static str,
    /// The container image in which CI runs the gate. Empty for the default.
    pub image: &'static str,
    /// What prepares the gate there. Empty if nothing need be done.
    pub ci_setup: &'static str,
}

#[derive(Default)]
pub struct UsualGate {
    pub gate: Option<String>,
    /// The gate runs no tests, so any other ecosystem's is better.
    pub is_last_resort: bool,
    pub image: Option<&'static str>,
    pub ci_setup: Option<String>,
}
