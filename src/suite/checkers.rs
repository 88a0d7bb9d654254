//! Takes the linters and type checkers out of a gate. In `tsc && vitest run`, one old test that no longer compiles
//! would keep all from running, and none could be judged.

use super::test_files::{Suite, stored};
use crate::ecosystem::text_of;
use crate::finding::Result;
use crate::gate::PlannedCommand;
use crate::git::Snapshot;
use crate::text;

impl Suite {
    /// The gate's command and the files, with `true` for each linter. A compiler still runs, since it may build what
    /// the tests need, but its failure stops nothing. A command that is not found as it is written stays.
    pub fn without_checkers<'r>(&self, gate: &str, files: &Snapshot<'r>) -> Result<(String, Snapshot<'r>)> {
        let mut checkers =
            Vec::from_iter(self.plan.steps.iter().filter(|it| it.is_linter() || it.is_compiler()));
        checkers.sort_by_key(|step| &step.file);
        let (mut gate, mut patch) = (gate.to_owned(), Vec::new());
        for steps in checkers.chunk_by(|one, other| one.file == other.file) {
            let (path, passed_over) =
                (&steps[0].file, |script| steps.iter().copied().fold(script, pass_over));
            if path.is_empty() {
                gate = passed_over(gate);
            } else if let Some(entry) = files.entry(path)?.filter(|entry| entry.is_regular()) {
                patch.push((
                    path.clone(),
                    Some(stored(&passed_over(text_of(files, path)?), Some(entry), files)?),
                ));
            }
        }
        Ok((gate, files.patched(patch)))
    }
}

fn pass_over(script: String, step: &PlannedCommand) -> String {
    let command = &step.command;
    let subcommand = command.arguments.first().filter(|word| word.chars().all(char::is_alphabetic));
    let words = command.prefix.iter().chain([&command.program]).chain(subcommand);
    let start = Vec::from_iter(words.map(|word| regex::escape(word))).join(" +");
    let (opening, closing, in_a_word) = if step.file.ends_with(".json") {
        (r#"":\s*""#, r#"""#, r#"\\.|[^&;|"\n]"#)
    } else {
        (r"^(?:\t[@-]*)?|\(", r"$|\)", r"\\\n|[^&;|()\n]")
    };
    let pattern =
        format!(r"(?m)((?:{opening}|&&|;)\s*)({start}(?: (?:>&|{in_a_word})*)?)(&&|\|\||;|{closing})");
    let instead = if step.is_linter() { "${1}true $3" } else { "${1}( ${2} || true) $3" };
    text::regex(&pattern).replace_all(&script, instead).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::GatePlan;

    #[test]
    fn only_the_checkers_are_passed_over() {
        for (file, script, expected) in [
            ("", "uv run ruff check . && pytest", "true && pytest"),
            ("", "cargo clippy 2>&1 && cargo test", "true && cargo test"),
            ("", "tsc && tsc-alias; node --test", "( tsc  || true) && tsc-alias; node --test"),
            (
                "",
                "test -z \"$(gofmt -l .)\"\ngo vet \\\n ./...\ngo test",
                "test -z \"$(true )\"\ntrue \ngo test",
            ),
            (
                "package.json",
                r#"{"t": "eslint \"a b\" && jest", "eslint": "9"}"#,
                r#"{"t": "true && jest", "eslint": "9"}"#,
            ),
        ] {
            let mut steps =
                GatePlan::without_files(if file.is_empty() { script } else { "eslint 'a b'" }).steps;
            steps.retain(|step| step.is_linter() || step.is_compiler());
            steps.iter_mut().for_each(|step| step.file = file.to_owned());
            assert_eq!(steps.iter().fold(script.to_owned(), pass_over), expected);
        }
    }
}
