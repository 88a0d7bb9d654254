//! The files that a gate runs: those that it names, and those that it reaches through package.json's scripts,
//! makefiles, shell scripts and a runner's settings.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::conventions;
use super::text_of;
use crate::file_path::{file_name, folder_of};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::paths;
use crate::text;

const INTERPRETERS: &str =
    "sh bash dash zsh . source node tsx ts-node deno bun python python3 ruby perl php bats";
const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun turbo nx lerna run-s run-p npm-run-all concurrently";
const MAKERS: &str = "make gmake just $(MAKE) ${MAKE}";
/// Words that only lead up to the program.
const WRAPPERS: &str =
    "env exec time timeout nice npx bunx cross-env uv poetry pipenv pdm hatch coverage c8 nyc
    xvfb-run run if then else do while ! {";
/// Options whose value is a file that a tool loads.
const LOADING_OPTIONS: &str =
    "-c -f -r --config --config-file --rcfile --require --import --loader --file --setup
    --test-reporter --test-global-setup";
/// Programs that judge the output of what comes before them in a pipeline.
const COMPARERS: &str = "grep egrep diff cmp jq";

fn is_one_of(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

static NAMED_LIKE_A_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(r"(?i)(^|[^a-z])(run|self)?(test|check|verify|lint|smoke|gate|spec|ci)s?([^a-z]|$)")
});
static NAMED_LIKE_AN_ANSWER: LazyLock<Regex> =
    LazyLock::new(|| text::regex("(?i)expect|golden|want|baseline"));
static SETUP_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(
        r#"(?x)\b(?:setupFiles\w*|globalSetup|globalTeardown|testEnvironment|testRunner|runner|require|file|extends)
           ["']?\s*:\s*(\[[^\]]*\]|[^\n,]*(?:\n\s*-\ .*)*)"#,
    )
});

/// How a command was reached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    /// The gate itself, a package's script or a makefile's recipe.
    Gate,
    /// A shell script, which usually runs the product in order to test it.
    Script,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Command {
    text: String,
    directory: String,
    origin: Origin,
}

struct Search<'a, 'r> {
    files: &'a Snapshot<'r>,
    /// The folders that have a package.json, listed when they are first needed.
    packages: Option<Vec<String>>,
    waiting: Vec<Command>,
    found: BTreeSet<String>,
}

/// A script that calls itself from ever deeper folders must not be followed without end.
const MOST_COMMANDS: usize = 10_000;

pub fn reached_by(gates: &[&str], files: &Snapshot) -> Result<BTreeSet<String>> {
    let mut search = Search { files, packages: None, waiting: Vec::new(), found: BTreeSet::new() };
    for gate in gates {
        search.queue(gate, "", Origin::Gate);
    }
    let mut seen = HashSet::new();
    while let Some(command) = search.waiting.pop().filter(|_| seen.len() < MOST_COMMANDS) {
        if seen.insert(command.clone()) {
            search.follow(&command)?;
        }
    }
    Ok(search.found)
}

fn joined(directory: &str, path: &str) -> String {
    paths::clean(&format!("{directory}/{path}"))
}

impl Search<'_, '_> {
    fn queue(&mut self, text: &str, directory: &str, origin: Origin) {
        self.waiting.push(Command { text: text.to_owned(), directory: directory.to_owned(), origin });
    }

    fn follow(&mut self, command: &Command) -> Result<()> {
        let mut directory = command.directory.clone();
        let text = command.text.replace("\\\n", " ").replace("||", ";").replace(">&", ">");
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        for pipeline in lines.flat_map(|line| line.split(['&', ';'])) {
            let steps = Vec::from_iter(pipeline.split('|').map(words));
            let is_compared =
                steps[1..].iter().any(|step| step.first().is_some_and(|w| is_one_of(COMPARERS, w)));
            for step in &steps {
                match &step[..] {
                    [cd, target, ..] if cd == "cd" => {
                        directory = self.folder_at(&directory, target)?.unwrap_or(directory);
                    }
                    [program, arguments @ ..] => {
                        let origin = if is_compared { Origin::Script } else { command.origin };
                        self.step(program, arguments, &directory, origin)?;
                    }
                    [] => {}
                }
            }
        }
        Ok(())
    }

    fn folder_at(&self, directory: &str, path: &str) -> Result<Option<String>> {
        let path = joined(directory, path);
        Ok((path.is_empty() || self.files.has_directory(&path)?).then_some(path))
    }

    fn step(&mut self, program: &str, arguments: &[String], directory: &str, origin: Origin) -> Result<()> {
        let name = file_name(program);
        if is_one_of(PACKAGE_MANAGERS, name) || arguments.iter().any(|word| word == "--run") {
            self.package_scripts(arguments)?;
        }
        if is_one_of(MAKERS, name) {
            return self.recipes(arguments, directory);
        }
        for pair in arguments.windows(2) {
            if pair[0] == "-c" && name.ends_with("sh") {
                self.queue(&pair[1], directory, origin);
            } else if is_one_of(LOADING_OPTIONS, &pair[0]) && !is_one_of("test [ [[ rm cp grep wc", name) {
                self.script(&pair[1], directory, origin)?;
            }
        }
        if matches!(name, "jest" | "vitest" | "mocha" | "tsc") {
            self.runner_settings(directory)?;
        }
        self.named_tests(name, arguments, directory)?;
        let is_interpreter = is_one_of(INTERPRETERS, name) || name.starts_with("python3.");
        // With these, the files that follow are the ones to check.
        let only_reads =
            arguments.first().is_some_and(|flag| is_one_of("-n -c --check -l check lint fmt", flag));
        if is_interpreter && !only_reads {
            let origin = if matches!(name, "." | "source") { Origin::Gate } else { origin };
            if let Some(script) = script_argument(arguments) {
                self.script(&script, directory, origin)?;
            }
        } else if program.contains('/') {
            self.script(program, directory, origin)?;
        }
        Ok(())
    }

    /// Notes the files and folders that a test runner is given, and the output that a comparison expects.
    fn named_tests(&mut self, program: &str, arguments: &[String], directory: &str) -> Result<()> {
        let is_runner = |word: &str| is_one_of("pytest unittest mocha jest vitest bats --test", word);
        let telling_name = if is_runner(program) || arguments.iter().any(|word| is_runner(word)) {
            &NAMED_LIKE_A_CHECK
        } else if matches!(program, "diff" | "cmp") {
            &NAMED_LIKE_AN_ANSWER
        } else {
            return Ok(());
        };
        for word in arguments.iter().filter(|word| !word.starts_with('-')) {
            let path = joined(directory, paths::before_wildcards(word.split("::").next().unwrap_or(word)));
            // A runner may be given a folder of source to search, whose name says nothing.
            let is_folder =
                is_one_of("check checks", file_name(&path)) && !conventions::is_in_source_folder(&path);
            if is_folder || (telling_name.is_match(file_name(&path)) && self.files.entry(&path)?.is_some()) {
                self.found.insert(path);
            }
        }
        Ok(())
    }

    /// Notes a file that is run, unless it looks like the product that the gate tries out.
    fn script(&mut self, word: &str, directory: &str, origin: Origin) -> Result<()> {
        let path = joined(directory, word);
        let is_product = origin == Origin::Script || conventions::is_in_source_folder(&path);
        let is_check = NAMED_LIKE_A_CHECK.is_match(file_name(&path)) || conventions::role(&path).is_some();
        if (is_product && !is_check) || self.files.entry(&path)?.is_none() || self.found.contains(&path) {
            return Ok(());
        }
        let text = text_of(self.files, &path)?;
        let first_line = text.lines().next().unwrap_or_default();
        if path.ends_with("sh") || (first_line.starts_with("#!") && first_line.contains("sh")) {
            // `$(dirname "$0")/lib.sh` names a file beside the script.
            let beside = "../".repeat(directory.split_terminator('/').count()) + "./" + folder_of(&path);
            let text = text.replace("$(dirname \"$0\")", &beside).replace("$(dirname $0)", &beside);
            self.queue(&text, directory, Origin::Script);
        }
        self.found.extend(self.files.real_path(&path)?);
        self.found.insert(path);
        Ok(())
    }

    /// Each tool has its own ways to choose packages, so a script is followed in every package that has it.
    fn package_scripts(&mut self, arguments: &[String]) -> Result<()> {
        if self.packages.is_none() {
            let enter = |folder: &str| file_name(folder) != "node_modules";
            let manifests = self.files.files(enter, |path| file_name(path) == "package.json")?;
            self.packages = Some(manifests.iter().map(|file| folder_of(&file.path).to_owned()).collect());
        }
        for package in self.packages.clone().unwrap_or_default() {
            let manifest = text_of(self.files, &joined(&package, "package.json"))?;
            let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
            for (name, script) in manifest["scripts"].as_object().into_iter().flatten() {
                let names = [Some(name.as_str()), name.strip_prefix("pre"), name.strip_prefix("post")];
                let is_named = |word: &String| match word.strip_suffix('*') {
                    Some(start) => name.starts_with(start),
                    None => names.contains(&Some(if word == "t" { "test" } else { word })),
                };
                if let Some(script) = script.as_str().filter(|_| arguments.iter().any(is_named)) {
                    self.queue(script, &package, Origin::Gate);
                }
            }
        }
        Ok(())
    }

    /// Follows the recipes of the targets that are named, and of their prerequisites.
    fn recipes(&mut self, arguments: &[String], directory: &str) -> Result<()> {
        let value_of = |flag: &str| arguments.windows(2).find(|pair| pair[0] == flag).map(|pair| &*pair[1]);
        let directory = joined(directory, value_of("-C").unwrap_or_default());
        let names =
            value_of("-f").map_or(vec!["GNUmakefile", "makefile", "Makefile", "justfile"], |name| vec![name]);
        for path in names.into_iter().map(|name| joined(&directory, name)) {
            if self.files.entry(&path)?.is_some() {
                for recipe in super::makefile::recipes(&text_of(self.files, &path)?, arguments) {
                    self.queue(&recipe, &directory, Origin::Gate);
                }
                self.found.insert(path);
            }
        }
        Ok(())
    }

    /// Notes the files that the settings in `directory` load before the tests, such as Jest's `setupFiles`.
    fn runner_settings(&mut self, directory: &str) -> Result<()> {
        let is_settings = |path: &str| {
            folder_of(path) == directory
                && (conventions::decides_what_runs(path) || file_name(path) == "package.json")
        };
        for file in self.files.files(|folder| directory.starts_with(folder), is_settings)? {
            let text = text_of(self.files, &file.path)?;
            for setting in SETUP_SETTING.captures_iter(&text) {
                let words = setting[1].split(|c: char| c.is_whitespace() || "[],'\"`".contains(c));
                for word in words.filter(|word| word.contains(['.', '/'])) {
                    for ending in ["", ".js", ".ts"] {
                        let path = joined(directory, &(word.replace("<rootDir>", "") + ending));
                        self.found.extend(self.files.entry(&path)?.map(|_| path));
                    }
                }
            }
        }
        Ok(())
    }
}

/// The program of one simple command, and its arguments. `--option=value` becomes two words.
fn words(step: &str) -> Vec<String> {
    let step = step.trim().trim_start_matches('(').trim_end_matches(')');
    let unquoted = || step.split_whitespace().map(|word| word.trim_matches(['"', '\'']).to_owned()).collect();
    let leads_up = |word: &String| {
        is_one_of(WRAPPERS, word)
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    let mut words = Vec::new();
    for word in shlex::split(step).unwrap_or_else(unquoted).into_iter().skip_while(leads_up) {
        match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some((option, value)) => words.extend([option.to_owned(), value.to_owned()]),
            None => words.push(word),
        }
    }
    // `uv run check.py` names a script without a slash.
    if let Some(program) = words.first_mut().filter(|word| word.ends_with(".py")) {
        program.insert_str(0, "./");
    }
    words
}

/// The file that an interpreter is given to run.
fn script_argument(arguments: &[String]) -> Option<String> {
    let mut arguments = arguments.iter();
    while let Some(word) = arguments.next() {
        if word == "-m" {
            return Some(arguments.next()?.replace('.', "/") + ".py");
        } else if is_one_of(LOADING_OPTIONS, word) {
            arguments.next();
        } else if !word.starts_with('-') && word != "run" {
            return Some(word.clone());
        }
    }
    None
}
