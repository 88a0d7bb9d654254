//! The rules that span steps and files.

mod bindings;
mod branches;
mod names;
mod prompts;
mod recursion;

use super::problems::PatternProblems;
use super::syntax::Program;

pub fn all(program: &Program, problems: &PatternProblems) {
    names::check(program, problems);
    branches::check(program, problems);
    recursion::check(program, problems);
    bindings::check(program, problems);
    prompts::check(program, problems);
}
