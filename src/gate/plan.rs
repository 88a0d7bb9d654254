//! What a gate runs: the commands that it reaches through task runners and shell scripts, and the files that they
//! run or load. Commands are read, and never run.

use std::collections::{BTreeSet, HashSet};

use crate::ecosystem::description::{Chance, Interpreter, Lead, ProjectTask};
use crate::ecosystem::programs::GatePrograms;
use crate::ecosystem::{self, ALL, patterns, text_of};
use crate::file_path::{file_name, folder_of, is_within, without_version};
use crate::finding::Result;
use crate::git::Snapshot;
use crate::law::paths;
use crate::shell::{SHELLS, SimpleCommand};
use crate::text::{self, Words, has_word};

/// The system's own programs. They have no settings in a project, and run none of the files that they are given.
const UTILITIES: Words = "[ [[ : awk basename cat cd chmod cmp cp curl cut declare diff dirname echo egrep env eval exec
    exit export false find for git grep head jq ln local ls mkdir mktemp mv popd printf pushd pwd read readonly return
    rm rmdir sed set shift sleep sort tail tee test time touch tr trap true type uniq unset wait wc which";
const UNABLE_TO_TEST: Words =
    ": cd cp dirname echo exit export mkdir popd printf pushd pwd rm set tee touch true unset";
/// Options whose value is a file that a tool loads.
const LOADING_OPTIONS: Words =
    "-c -f -r --config --config-file --configuration --rcfile --require --import --loader
    --file --setup --bootstrap --options --settings --test-reporter --test-global-setup";
/// Programs that judge the output of what comes before them in a pipeline.
const COMPARERS: Words = "grep egrep diff cmp jq";
/// A script that calls itself from ever deeper folders must not be followed without end.
const DEEPEST: usize = 16;
const MOST_STEPS: usize = 10_000;

#[derive(Debug, Clone, Default)]
pub struct GatePlan {
    /// In the order in which they would run.
    pub steps: Vec<PlannedCommand>,
    /// The scripts that it runs, and the files and folders that they are given as tests or settings. The product,
    /// which a gate may run in order to try it, is not among them.
    pub test_files: BTreeSet<String>,
    /// The files that say what it runs: its own scripts, and those that define its tasks.
    pub own_files: BTreeSet<String>,
    /// The programs that may have settings in the project.
    pub programs: GatePrograms,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlannedCommand {
    /// Its flow takes in that of the commands that led to it.
    pub command: SimpleCommand,
    /// From the top of the repository.
    pub folder: String,
    /// The file that it is written in. Empty for the gate itself.
    pub file: String,
    pub chance: Chance,
}

/// A script, and how the gate came to it.
#[derive(Clone)]
struct Visit<'c> {
    task: &'c ProjectTask,
    caller: Option<&'c SimpleCommand>,
    /// A shell script usually runs the product in order to test it. A task does not.
    is_shell_script: bool,
    depth: usize,
}

impl GatePlan {
    pub fn of(gate: &str, files: &Snapshot) -> Result<Self> {
        Self::of_all(&[gate], &[files])
    }

    /// One plan for all that any of `gates` runs on any of `sides`.
    pub fn of_all(gates: &[&str], sides: &[&Snapshot]) -> Result<Self> {
        let mut plan = Self::default();
        for files in sides {
            let mut reader = PlanReader { files, plan: &mut plan, seen: HashSet::new() };
            for gate in gates {
                let task = ProjectTask {
                    script: (*gate).to_owned(),
                    file: String::new(),
                    folder: String::new(),
                    chance: Chance::Certain,
                };
                reader.visit(&Visit { task: &task, caller: None, is_shell_script: false, depth: 0 })?;
            }
        }
        Ok(plan)
    }

    /// The gate's own commands, with nothing followed.
    #[cfg(any(test, fuzzing))]
    pub fn without_files(gate: &str) -> Self {
        let step = |command: SimpleCommand| {
            let chance = if command.flow.is_conditional { Chance::Possible } else { Chance::Certain };
            PlannedCommand { command, folder: String::new(), file: String::new(), chance }
        };
        Self { steps: ecosystem::commands(gate).into_iter().map(step).collect(), ..Self::default() }
    }

    /// The words that the gate itself has.
    pub fn own_words(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter(|step| step.file.is_empty()).flat_map(|step| step.command.words())
    }

    pub fn runs_any(&self, programs: Words) -> bool {
        self.steps.iter().any(|step| has_word(programs, step.command.name()))
    }

    /// Whether it can leave anything in the checkout. In doubt, it can.
    pub fn may_write_files(&self) -> bool {
        let only_looks = |step: &PlannedCommand| {
            has_word(": [ [[ cd exit false test true", step.command.name()) && step.command.writes.is_empty()
        };
        self.steps.is_empty() || !self.steps.iter().all(only_looks)
    }

    /// Whether it has a linter or a compiler.
    pub fn has_checkers(&self) -> bool {
        self.steps.iter().any(|step| step.is_linter() || step.is_compiler())
    }

    /// Whether a step may try the code out without being a test runner that Gantry knows. In doubt, one may.
    pub fn may_run_unnamed_tests(&self) -> bool {
        let is_harmless = |(index, step): (usize, &PlannedCommand)| {
            let (name, next) = (step.command.name(), self.steps.get(index + 1));
            let starts_a_script =
                step.is_task_runner() || has_word(SHELLS, name) || step.command.program.contains('/');
            let is_followed = next.is_some_and(|next| !next.file.is_empty());
            name.is_empty()
                || has_word(UNABLE_TO_TEST, name)
                || (starts_a_script && is_followed)
                || step.is_runner()
                || step.is_linter()
                || step.is_compiler()
        };
        !self.steps.iter().enumerate().all(is_harmless)
    }

    /// The commands that are written in one file.
    pub fn commands_in(&self, file: &str) -> Vec<&SimpleCommand> {
        self.steps.iter().filter(|step| step.file == file).map(|step| &step.command).collect()
    }
}

impl PlannedCommand {
    pub fn is_linter(&self) -> bool {
        ALL.iter().any(|it| self.is_one_of(it.commands.linters))
    }

    pub fn is_compiler(&self) -> bool {
        ALL.iter().any(|it| self.is_one_of(it.commands.compilers))
    }

    pub fn is_runner(&self) -> bool {
        is_runner(&self.command)
    }

    pub fn is_task_runner(&self) -> bool {
        ALL.iter().any(|it| has_word(it.commands.task_runners, self.command.name()))
    }

    fn is_one_of(&self, programs: Words) -> bool {
        let (name, first) =
            (self.command.name(), self.command.operands().find(|word| !word.starts_with('+')));
        has_word(programs, name) || first.is_some_and(|first| has_word(programs, &format!("{name}:{first}")))
    }
}

/// Whether the name of a script or a task says that it checks something.
pub fn is_named_like_a_check(name: &str) -> bool {
    patterns::regex(r"(?i)(^|[^a-z])(run|self)?(test|check|verify|lint|smoke|gate|spec|ci)s?([^a-z]|$)")
        .is_match(name)
}

fn interpreter_named(name: &str) -> Option<&'static Interpreter> {
    let is_it =
        |it: &&Interpreter| has_word(it.programs, name) || has_word(it.programs, without_version(name));
    ALL.iter().flat_map(|it| it.commands.interpreters).find(is_it)
}

fn is_runner(command: &SimpleCommand) -> bool {
    ecosystem::runners().any(|runner| (runner.started_by)(command).is_some())
}

/// Whether Gantry knows that this command starts other programs, or tests.
fn is_known(command: &SimpleCommand) -> bool {
    let name = command.name();
    let starts_others = |it: &&ecosystem::Ecosystem| {
        has_word(it.commands.task_runners, name)
            || it.commands.wrappers.iter().any(|it| has_word(it.programs, name))
    };
    name != "." && (interpreter_named(name).is_some() || is_runner(command) || ALL.iter().any(starts_others))
}

struct PlanReader<'a, 'r> {
    files: &'a Snapshot<'r>,
    plan: &'a mut GatePlan,
    seen: HashSet<(String, String, Chance)>,
}

impl PlanReader<'_, '_> {
    fn visit(&mut self, visit: &Visit) -> Result<()> {
        let ProjectTask { script, file, folder, chance } = visit.task;
        if visit.depth > DEEPEST || !self.seen.insert((script.clone(), folder.clone(), *chance)) {
            return Ok(());
        }
        for mut command in ecosystem::commands(script) {
            if self.plan.steps.len() >= MOST_STEPS {
                break;
            }
            let (mut folder, mut is_sure) =
                (folder.clone(), !command.flow.is_conditional && !command.follows_unknown_option);
            for entered in &command.folders {
                match resolve(entered, &folder, file) {
                    Some(path) if path.is_empty() || self.files.has_directory(&path)? => folder = path,
                    _ => is_sure = false,
                }
            }
            let is_compared = command.flow.piped_into.iter().any(|name| has_word(COMPARERS, name));
            if let Some(caller) = visit.caller {
                command.flow = command.flow.within(&caller.flow);
                command.writes.extend(caller.writes.iter().cloned());
            }
            let chance = if is_sure { *chance } else { Chance::Possible.max(*chance) };
            let step = PlannedCommand { command, folder, file: file.clone(), chance };
            self.plan.steps.push(step.clone());
            self.follow(
                &step,
                &Visit { is_shell_script: visit.is_shell_script || is_compared, ..visit.clone() },
            )?;
        }
        Ok(())
    }

    fn follow(&mut self, step: &PlannedCommand, visit: &Visit) -> Result<()> {
        let command = &step.command;
        if has_word(UTILITIES, command.name()) {
            if command.name() == "cat"
                && command.flow.piped_into.first().is_some_and(|next| interpreter_named(next).is_some())
            {
                command.operands().try_for_each(|word| self.script(word, step, visit, true))?;
            }
            if matches!(command.name(), "diff" | "cmp") {
                self.note_named_tests(step, |name| {
                    patterns::regex("(?i)expect|golden|want|baseline").is_match(name)
                })?;
            }
            return Ok(());
        }
        let is_a_file = self.tracked(&command.program, step)?.is_some();
        command
            .wrappers
            .iter()
            .map(String::as_str)
            .chain((!is_a_file).then_some(command.name()))
            .for_each(|name| self.note_program(name));
        for ecosystem in ALL {
            for lead in (ecosystem.commands.follow)(command, &step.folder, self.files)? {
                self.take(lead, step, visit)?;
            }
        }
        if ecosystem::runners()
            .any(|runner| runner.takes_test_files && (runner.started_by)(command).is_some())
        {
            self.note_named_tests(step, is_named_like_a_check)?;
        }
        for (_, value) in command.options().filter(|(option, _)| has_word(LOADING_OPTIONS, option)) {
            if ecosystem::manifest_at(value).is_none() {
                self.script(value, step, visit, false)?;
            }
        }
        for folder in command
            .prefix
            .iter()
            .filter_map(|word| word.strip_prefix("PATH="))
            .flat_map(|list| list.split(':'))
        {
            self.script(&format!("{folder}/{}", command.program), step, visit, true)?;
        }
        for word in self.possible_scripts(command) {
            self.script(word, step, visit, true)?;
        }
        // A program that Gantry does not know may start one that it does, as in `doppler run -- sh check.sh`.
        if !is_runner(command) {
            let starts_known = |index: &usize| {
                is_known(&SimpleCommand {
                    program: command.arguments[*index].clone(),
                    arguments: command.arguments[index + 1..].iter().take(8).cloned().collect(),
                    ..SimpleCommand::default()
                })
            };
            if let Some(index) = (0..command.arguments.len()).find(starts_known) {
                let script =
                    Vec::from_iter(command.arguments[index..].iter().map(|word| text::shell_word(word)))
                        .join(" ");
                let task = ProjectTask {
                    script,
                    file: step.file.clone(),
                    folder: step.folder.clone(),
                    chance: Chance::Possible,
                };
                self.descend(task, step, visit, visit.is_shell_script)?;
            }
        }
        Ok(())
    }

    /// The words that may name a file which the command runs. After an option that is not known, any later one may.
    fn possible_scripts<'c>(&self, command: &'c SimpleCommand) -> Vec<&'c str> {
        // Without a slash, the shell looks on PATH, but `uv run check.py` does not.
        let is_path = command.program.contains('/')
            || (!command.wrappers.is_empty() && ecosystem::of_source(&command.program).is_some());
        let mut words = Vec::from_iter(is_path.then_some(&*command.program));
        if command.follows_unknown_option
            || (command.program.starts_with('$') && !command.program.contains('/'))
        {
            words.extend(command.operands());
        }
        if let Some(interpreter) = interpreter_named(command.name()) {
            let mut options = interpreter.options.read(&command.arguments);
            let first = options.rest.first().map_or("", String::as_str);
            if options.has(interpreter.runs_no_file) || has_word(interpreter.runs_no_file, first) {
                return words;
            }
            if has_word(interpreter.subcommands, first) {
                options = interpreter.options.read(&options.rest[1..]);
            }
            // `sh <check.sh` runs what it reads.
            let files = if options.rest.is_empty() { &command.reads } else { options.rest };
            words.extend(files.iter().map(String::as_str).take(if options.has_unknown {
                usize::MAX
            } else {
                1
            }));
        }
        words
    }

    fn take(&mut self, lead: Lead, step: &PlannedCommand, visit: &Visit) -> Result<()> {
        match lead {
            Lead::Task(task) => self.descend(task, step, visit, false)?,
            Lead::Script(word) => self.script(&word, step, visit, true)?,
            Lead::Tool(name) => self.note_program(&name),
            Lead::Setup(path) => self.plan.test_files.extend(self.files.entry(&path)?.map(|_| path)),
            Lead::TaskFile(path) if self.files.entry(&path)?.is_some() => {
                self.plan.own_files.extend(
                    (!visit.is_shell_script && step.chance != Chance::InSomePackage).then(|| path.clone()),
                );
                self.plan.test_files.extend(ecosystem::manifest_at(&path).is_none().then_some(path));
            }
            Lead::TaskFile(_) => {}
        }
        Ok(())
    }

    fn descend(
        &mut self,
        mut task: ProjectTask,
        step: &PlannedCommand,
        visit: &Visit,
        is_shell_script: bool,
    ) -> Result<()> {
        task.chance = task.chance.max(step.chance);
        if task.file.is_empty() {
            task.file.clone_from(&step.file);
        }
        self.visit(&Visit {
            task: &task,
            caller: Some(&step.command),
            is_shell_script,
            depth: visit.depth + 1,
        })
    }

    fn note_program(&mut self, name: &str) {
        let has_no_settings = has_word(UTILITIES, name)
            || has_word(SHELLS, name)
            || ALL.iter().any(|it| has_word(it.commands.package_managers, without_version(name)));
        if !has_no_settings && interpreter_named(name).is_none() && !name.is_empty() {
            self.plan.programs.extend([name.to_owned()]);
        }
    }

    fn tracked(&self, word: &str, step: &PlannedCommand) -> Result<Option<String>> {
        let Some(path) = resolve(word, &step.folder, &step.file).filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        Ok(self.files.entry(&path)?.map(|_| path))
    }

    /// Notes the files and folders that a test runner is given, or the output that a comparison expects.
    fn note_named_tests(&mut self, step: &PlannedCommand, has_telling_name: fn(&str) -> bool) -> Result<()> {
        for word in step.command.operands() {
            let word = paths::before_wildcards(word.split("::").next().unwrap_or(word));
            let Some(path) = resolve(word, &step.folder, &step.file) else { continue };
            // A runner may be given a folder of source to search, whose name says nothing.
            let is_folder =
                has_word("check checks", file_name(&path)) && !ecosystem::is_in_source_folder(&path);
            if is_folder || (has_telling_name(file_name(&path)) && self.files.entry(&path)?.is_some()) {
                self.plan.test_files.insert(path);
            }
        }
        Ok(())
    }

    /// Notes a file that `is_run` or else loaded, unless it looks like the product that the gate tries out.
    fn script(&mut self, word: &str, step: &PlannedCommand, visit: &Visit, is_run: bool) -> Result<()> {
        self.matching(word, step)?.into_iter().try_for_each(|path| {
            self.script_at(path, step, visit, is_run && !is_runner_of(&step.command, word))
        })
    }

    /// The tracked files that a word names, which may be a pattern.
    fn matching(&self, word: &str, step: &PlannedCommand) -> Result<Vec<String>> {
        let Some(pattern) = resolve(word, &step.folder, &step.file).filter(|path| path.contains('*')) else {
            return Ok(Vec::from_iter(self.tracked(word, step)?));
        };
        let Ok(glob) = paths::glob(&pattern).map(|glob| glob.compile_matcher()) else {
            return Ok(Vec::new());
        };
        let start = paths::before_wildcards(&pattern);
        let files = self.files.files(
            |folder| is_within(folder, start) || is_within(start, folder),
            |path| glob.is_match(path),
        )?;
        Ok(files.into_iter().map(|file| file.path).collect())
    }

    fn script_at(&mut self, path: String, step: &PlannedCommand, visit: &Visit, is_run: bool) -> Result<()> {
        let first_inside = self.plan.steps.len();
        let is_sourced = matches!(step.command.name(), "." | "source");
        let is_product = (visit.is_shell_script && !is_sourced) || ecosystem::is_in_source_folder(&path);
        let script = text_of(self.files, &path)?;
        let first_line = script.lines().next().unwrap_or_default();
        let is_for_a_shell = first_line.starts_with("#!")
            && first_line.split_whitespace().any(|word| has_word(SHELLS, file_name(word)));
        if is_for_a_shell || is_sourced || has_word(SHELLS, step.command.name()) || path.ends_with("sh") {
            let task = ProjectTask {
                script,
                file: path.clone(),
                folder: step.folder.clone(),
                chance: Chance::Certain,
            };
            self.descend(task, step, visit, true)?;
        }
        let starts_tests = self.plan.steps[first_inside..].iter().any(|inside| is_runner(&inside.command));
        if is_product
            && !starts_tests
            && !is_named_like_a_check(file_name(&path))
            && ecosystem::role(&path).is_none()
        {
            return Ok(());
        }
        if is_run && !visit.is_shell_script && step.chance != Chance::InSomePackage {
            self.plan.own_files.insert(path.clone());
        }
        self.plan.test_files.extend(self.files.real_path(&path)?.into_iter().chain([path]));
        Ok(())
    }
}

/// Whether `word` is a test that `command` runs as a test runner, as in `node --test a.test.js`.
fn is_runner_of(command: &SimpleCommand, word: &str) -> bool {
    word != command.program && is_runner(command)
}

/// The path from the top that `word` names in `folder`, if it is written in `file`. `None` for a path outside.
fn resolve(word: &str, folder: &str, file: &str) -> Option<String> {
    let (start, rest) = match word.rfind([')', '}']).filter(|_| word.starts_with('$')) {
        Some(end) => word.split_at(end + 1),
        None => word.strip_prefix("$PWD").map_or(("", word), |rest| ("$PWD", rest)),
    };
    let base = match start {
        "" if rest.starts_with(['/', '~', '$']) => return None,
        "" | "$PWD" | "${PWD}" | "$(pwd)" | "${CURDIR}" => folder.to_owned(),
        "$(git rev-parse --show-toplevel)" => String::new(),
        // `$(dirname "$0")`, also inside `$(cd … && pwd)`.
        _ if start.ends_with("%/*}")
            || (start.contains("dirname") && (start.contains("$0") || start.contains("BASH_SOURCE"))) =>
        {
            folder_of(file).to_owned() + &"/..".repeat(start.matches("/..").count())
        }
        _ => return None,
    };
    Some(paths::clean(&format!("{base}/{rest}"))).filter(|path| !path.starts_with(".."))
}
