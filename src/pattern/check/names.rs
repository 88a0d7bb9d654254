//! Each name that is used exists, and each that is declared means one thing.

use std::collections::{HashMap, HashSet};

use crate::pattern::machine::variable_name;
use crate::pattern::problems::{PatternProblems, suggest};
use crate::pattern::syntax::{NOTHING, Program, Step, StepForm, Word};

const ENGINE_NAMES: [&str; 6] = ["task", "task_name", "task_prompt", "task_gate", "orchestration", "diff"];
const SYSTEM_NAMES: &str = "PATH HOME IFS PWD OLDPWD CDPATH SHELL ENV BASH_ENV USER LOGNAME LANG TERM TMPDIR TZ PS1 PS2 PS4 \
    EDITOR CI NODE_OPTIONS NODE_PATH PYTHONPATH http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY";
const SYSTEM_PREFIXES: [&str; 8] = ["GIT_", "GANTRY_", "GXT_", "LD_", "DYLD_", "LC_", "XDG_", "SSH_"];

pub fn check(program: &Program, problems: &PatternProblems) {
    let header = &program.header;
    let targets = program.all_steps().flat_map(Step::edges).map(|(_, target)| target);
    for target in targets.chain(header.on_stop.iter().map(|(_, hook)| hook)).chain([&header.entry]) {
        if !["", NOTHING].contains(&&*target.text) && !program.patterns.contains_key(&target.text) {
            let hint = suggest(
                &target.text,
                program.patterns.keys().map(String::as_str),
                "define it under [patterns]",
            );
            problems.error(target.at, format!("there is no pattern {target}"), hint);
        }
    }
    for pattern in program.patterns.values() {
        let twice = |name: &Word, what: &str| {
            problems.error(
                name.at,
                format!("the pattern {} has two {what} called {name}", pattern.name),
                "rename one",
            )
        };
        repeated(pattern.steps.iter().filter_map(|step| step.name.as_ref()))
            .for_each(|name| twice(name, "steps"));
        repeated(pattern.parameters.iter().map(|parameter| &parameter.name))
            .for_each(|name| twice(name, "parameters"));
    }
    for step in program.all_steps() {
        for path in repeated(step.outputs().iter().map(|output| &output.path)) {
            problems.error(path.at, format!("two outputs have the path {path}"), "give each its own");
        }
        arguments(program, step, problems);
    }
    for name in repeated(program.all_steps().flat_map(Step::outputs).map(|output| &output.name)) {
        problems.error(
            name.at,
            format!("the output {name} is already declared, and exactly one step produces an output"),
            "rename it, or call the pattern that has that step",
        );
    }
    variables(program, problems);
}

fn repeated<'w>(words: impl Iterator<Item = &'w Word>) -> impl Iterator<Item = &'w Word> {
    let mut seen = HashSet::new();
    words.filter(move |word| !word.text.is_empty() && !seen.insert(&word.text))
}

fn arguments(program: &Program, step: &Step, problems: &PatternProblems) {
    let StepForm::Call { pattern, arguments } = &step.kind else { return };
    let declared = || program.parameters(&pattern.text).iter().map(|parameter| parameter.name.text.as_str());
    for (name, _) in
        arguments.iter().filter(|_| pattern.text == NOTHING || program.patterns.contains_key(&pattern.text))
    {
        if !declared().any(|other| other == name.text) {
            problems.error(
                name.at,
                format!("the pattern {pattern} has no parameter {name}"),
                suggest(&name.text, declared(), "remove it"),
            );
        }
    }
}

/// Parameters and outputs become environment variables.
fn variables(program: &Program, problems: &PatternProblems) {
    let parameters = program
        .patterns
        .values()
        .flat_map(|pattern| &pattern.parameters)
        .map(|parameter| (&parameter.name, "parameter"));
    let outputs = program.all_steps().flat_map(Step::outputs).map(|output| (&output.name, "output"));
    let mut taken: HashMap<String, (&Word, &str)> = HashMap::new();
    for (name, what) in parameters.chain(outputs) {
        let variable = variable_name(&name.text);
        let (other, other_what) = *taken.entry(variable.clone()).or_insert((name, what));
        let owner = if ENGINE_NAMES.contains(&&*variable) {
            "which the engine sets".to_owned()
        } else if SYSTEM_NAMES.split_whitespace().any(|known| known == variable)
            || SYSTEM_PREFIXES.iter().any(|start| variable.starts_with(start))
        {
            "which programs rely on".to_owned()
        } else if other.text != name.text || other_what != what {
            format!("which is the {other_what} {other}")
        } else {
            continue;
        };
        problems.error(name.at, format!("the {what} {name} would shadow ${variable}, {owner}"), "rename it");
    }
}
