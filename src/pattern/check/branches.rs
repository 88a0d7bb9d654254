//! An `if` covers its output's values, or stands right after the step whose outcome it tests.

use crate::pattern::problems::{PatternProblems, suggest};
use crate::pattern::syntax::{Conditional, Edge, Pattern, Program, Step, StepForm};
use crate::text;

pub fn check(program: &Program, problems: &PatternProblems) {
    for pattern in program.patterns.values() {
        for (index, step) in pattern.steps.iter().enumerate() {
            let ends_pattern = match &step.kind {
                StepForm::If(branch) if !branch.subject.text.is_empty() => {
                    match program.tested_outcome(branch) {
                        Some(_) if is_step(program, branch) => {
                            outcome_test(program, pattern, index, branch, problems)
                        }
                        _ => value_test(program, branch, problems),
                    }
                    branch.is_output_wide || branch.otherwise.is_some()
                }
                kind => matches!(kind, StepForm::Stop { .. }),
            };
            if let Some(next) = pattern.steps.get(index + 1).filter(|_| ends_pattern) {
                let message = format!(
                    "this step never runs, since the `{}` before it always leaves the pattern",
                    step.type_name()
                );
                problems.warning(next.at, message, "move it into the pattern that is to run next");
            }
        }
    }
}

fn has_name(step: &Step, branch: &Conditional) -> bool {
    step.name.as_ref().is_some_and(|name| name.text == branch.subject.text)
}

fn is_step(program: &Program, branch: &Conditional) -> bool {
    program.all_steps().any(|step| has_name(step, branch))
}

fn value_test(program: &Program, branch: &Conditional, problems: &PatternProblems) {
    let subject = &branch.subject;
    let Some(output) = program.output(&subject.text) else {
        return match (is_step(program, branch), branch.arms.first()) {
            (true, Some((value, _))) if !branch.is_output_wide => problems.error(
                value.at,
                format!("{value} is not an outcome of the step {subject}"),
                "test for `done` or `failed`; a gate also has `green` and `red`",
            ),
            (true, _) => problems.error(
                subject.at,
                format!("{subject} is a step, not an output"),
                format!("test its outcome with `if = {{ {} = \"failed\" }}`", subject.text),
            ),
            _ => {
                let outputs = program.all_steps().flat_map(Step::outputs).map(|output| &output.name);
                let known = outputs
                    .chain(program.all_steps().filter_map(|step| step.name.as_ref()))
                    .map(|name| name.text.as_str());
                problems.error(
                    subject.at,
                    format!("there is no output or step {subject}"),
                    suggest(&subject.text, known, "declare it"),
                )
            }
        };
    };
    if output.values.is_empty() {
        return problems.error(
            subject.at,
            format!("the output {subject} has no `values`, so it cannot be branched on"),
            "declare its values",
        );
    }
    for (value, _) in branch.arms.iter().filter(|(value, _)| !output.values.contains(&value.text)) {
        problems.error(
            value.at,
            format!("{value} is not among the values of {subject}"),
            suggest(&value.text, output.values.iter().map(String::as_str), ""),
        );
    }
    let uncovered =
        output.values.iter().filter(|value| branch.arms.iter().all(|(arm, _)| arm.text != **value));
    let uncovered = text::list(uncovered.map(|value| format!("`{value}`")));
    if branch.is_output_wide && !uncovered.is_empty() {
        problems.error(
            subject.at,
            format!("the branch on {subject} is not exhaustive: it has no arm for {uncovered}"),
            "add each to `then`; `else` is only for absence, and `nothing` does nothing",
        );
    }
}

fn outcome_test(
    program: &Program,
    pattern: &Pattern,
    index: usize,
    branch: &Conditional,
    problems: &PatternProblems,
) {
    let (subject, (value, _)) = (&branch.subject, &branch.arms[0]);
    let before = if index > 0 {
        vec![Some(&pattern.steps[index - 1])]
    } else {
        steps_before(program, &pattern.name.text)
    };
    for step in before {
        match step.filter(|step| has_name(step, branch)) {
            None => {
                let message =
                    format!("the test of the outcome of {subject} must come immediately after that step");
                problems.error(
                    subject.at,
                    message,
                    "make it the next step, or the first of a pattern that only that next step calls",
                );
            }
            Some(step) if step.producer().is_none() => {
                problems.error(
                    subject.at,
                    format!("{subject} is a `{}` step, which has no outcome", step.type_name()),
                    "only agent, gate and command steps have one",
                );
            }
            Some(step) if !step.is_gate() && ["green", "red"].contains(&&*value.text) => {
                problems.error(
                    value.at,
                    format!("only a gate is {value}, and {subject} is none"),
                    "test for `done` or `failed`",
                );
            }
            Some(_) => {}
        }
    }
}

/// For each way into a pattern, the step that ran just before, if it is a `call` that has one.
fn steps_before<'c>(program: &'c Program, name: &str) -> Vec<Option<&'c Step>> {
    let roots = program.header.on_stop.iter().map(|(_, hook)| hook).chain([&program.header.entry]);
    let mut before: Vec<Option<&Step>> = roots.filter(|root| root.text == name).map(|_| None).collect();
    for steps in program.patterns.values().map(|pattern| &pattern.steps) {
        for (index, step) in steps.iter().enumerate() {
            let ways_in = step.edges().into_iter().filter(|(_, target)| target.text == name);
            before.extend(ways_in.map(|(edge, _)| steps[..index].last().filter(|_| edge == Edge::Call)));
        }
    }
    before
}
