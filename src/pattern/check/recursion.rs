//! Every edge of a cycle is in tail position, so a run's stack has a bound.

use std::collections::HashMap;

use crate::pattern::problems::PatternProblems;
use crate::pattern::syntax::{Edge, Program};

pub fn check(program: &Program, problems: &PatternProblems) {
    let mut reach = HashMap::new();
    for (name, pattern) in &program.patterns {
        for (index, step) in pattern.steps.iter().enumerate() {
            for (edge, target) in step.edges() {
                let hint = match edge {
                    Edge::Arm => continue,
                    Edge::Call if index + 1 == pattern.steps.len() => continue,
                    Edge::Call => "make the call its pattern's last step",
                    Edge::Body => "a `for` goes on after its body; recurse in a step after the loop",
                    Edge::Handler => {
                        "the step goes on after its handler; give the handler's steps `on_plan_change = \"nothing\"`"
                    }
                };
                if reach
                    .entry(&target.text)
                    .or_insert_with(|| program.reachable(&target.text))
                    .contains(name.as_str())
                {
                    problems.error(
                        target.at,
                        format!(
                            "{target} leads back to `{name}`, and a recursive edge must be in tail position"
                        ),
                        hint,
                    );
                }
            }
        }
    }
}
