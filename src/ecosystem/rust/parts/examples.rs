//! The examples in doc comments, which `cargo test` runs.

/// Each line, and whether it belongs to a fenced block of a doc comment.
fn lines(comments: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut is_inside = false;
    comments.lines().map(move |line| {
        let content = line.trim_start().strip_prefix("///").or(line.trim_start().strip_prefix("//!"));
        let is_fence = content.is_some_and(|content| content.trim_start().starts_with("```"));
        is_inside ^= is_fence;
        (line, content.is_some() && (is_inside || is_fence))
    })
}

pub fn of(comments: &str) -> String {
    let examples = lines(comments).filter(|(_, is_example)| *is_example);
    examples.map(|(line, _)| format!("{}\n", line.trim())).collect()
}

/// The comments `code`, with the examples of `tests` in place of their own.
pub fn merge(code: &str, tests: &str) -> String {
    let examples = of(tests);
    if examples == of(code) {
        return code.to_owned();
    }
    let rest = lines(code).filter(|(_, is_example)| !is_example);
    rest.map(|(line, _)| format!("{line}\n")).chain([examples]).collect()
}
