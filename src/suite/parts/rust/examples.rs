//! The examples in doc comments, which `cargo test` runs.

fn doc_line(line: &str) -> Option<&str> {
    let line = line.trim_start();
    line.strip_prefix("///").or_else(|| line.strip_prefix("//!"))
}

/// The fenced blocks of the doc comments in `comments`.
pub fn of(comments: &str) -> String {
    let (mut examples, mut is_inside) = (String::new(), false);
    for line in comments.lines() {
        let Some(content) = doc_line(line) else { continue };
        let is_fence = content.trim_start().starts_with("```");
        if is_inside || is_fence {
            examples += line.trim();
            examples.push('\n');
        }
        is_inside ^= is_fence;
    }
    examples
}

/// `code` with the doc comments of `tests`, if their examples differ.
pub fn merge(code: &str, tests: &str) -> String {
    if of(code) == of(tests) {
        return code.to_owned();
    }
    let rest = code.lines().filter(|line| doc_line(line).is_none());
    let docs = tests.lines().filter(|line| doc_line(line).is_some());
    rest.chain(docs).map(|line| format!("{line}\n")).collect()
}
