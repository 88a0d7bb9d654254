//! The patches of `apply_patch`, which Codex, Copilot and opencode share. They have no line numbers.

use super::edit::{Edit, Operation};

const BEGIN: &str = "*** Begin Patch";

#[derive(Debug, Default, PartialEq)]
pub struct Chunk {
    /// A line that comes somewhere before the change.
    context: Option<String>,
    old: Vec<String>,
    new: Vec<String>,
    is_at_end: bool,
}

/// The edits of the patch in `text`, which may be a shell command around one.
pub fn parse(text: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in text.split_once(BEGIN).unwrap_or_default().1.lines().skip(1) {
        let marker = line.trim();
        let path_after = |start: &str| marker.strip_prefix(start).map(|path| path.trim().into());
        let sections = [
            ("*** Add File:", Operation::Write(String::new())),
            ("*** Delete File:", Operation::Delete),
            ("*** Update File:", Operation::Patch { chunks: Vec::new(), move_to: None }),
        ];
        let section = sections
            .into_iter()
            .find_map(|(start, operation)| Some(Edit { path: path_after(start)?, operation }));
        match (section, edits.last_mut().map(|edit| &mut edit.operation)) {
            _ if marker == "*** End Patch" => break,
            (Some(edit), _) => edits.push(edit),
            (None, Some(Operation::Write(content))) => {
                content.extend(line.strip_prefix('+').map(|line| format!("{line}\n")));
            }
            (None, Some(Operation::Patch { chunks, move_to })) => match path_after("*** Move to:") {
                Some(path) => *move_to = Some(path),
                None => add_line(chunks, line),
            },
            (None, _) => {}
        }
    }
    edits
}

fn add_line(chunks: &mut Vec<Chunk>, line: &str) {
    if let Some(context) = line.strip_prefix("@@").map(str::trim) {
        let context = (!context.is_empty()).then(|| context.to_owned());
        return chunks.push(Chunk { context, ..Chunk::default() });
    }
    if chunks.is_empty() {
        chunks.push(Chunk::default());
    }
    let chunk = chunks.last_mut().expect("there is one by now");
    match line.split_at_checked(1).unwrap_or((" ", line)) {
        _ if line.trim() == "*** End of File" => chunk.is_at_end = true,
        ("+", rest) => chunk.new.push(rest.to_owned()),
        ("-", rest) => chunk.old.push(rest.to_owned()),
        (_, rest) => {
            chunk.old.push(rest.to_owned());
            chunk.new.push(rest.to_owned());
        }
    }
}

/// `None` if a chunk fits nowhere.
pub fn apply(text: &str, chunks: &[Chunk]) -> Option<String> {
    let mut lines: Vec<&str> = text.lines().collect();
    let mut from = 0;
    for chunk in chunks {
        if let Some(context) = &chunk.context {
            from = find(&lines, std::slice::from_ref(context), from)? + 1;
        }
        let new = chunk.new.iter().map(String::as_str);
        if chunk.old.is_empty() {
            lines.extend(new);
            continue;
        }
        let start = if chunk.is_at_end { lines.len().checked_sub(chunk.old.len())? } else { from };
        let at = find(&lines, &chunk.old, start)?;
        lines.splice(at..at + chunk.old.len(), new);
        from = at + chunk.new.len();
    }
    Some(lines.iter().map(|line| format!("{line}\n")).collect())
}

/// An exact match comes first, and then one that ignores white space around the lines.
fn find(lines: &[&str], wanted: &[String], from: usize) -> Option<usize> {
    let search = |same: fn(&str, &str) -> bool| {
        let mut windows = lines.get(from..)?.windows(wanted.len());
        windows.position(|window| window.iter().zip(wanted).all(|(line, wanted)| same(line, wanted)))
    };
    Some(from + search(|a, b| a == b).or_else(|| search(|a, b| a.trim() == b.trim()))?)
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn a_patch_made_from_a_diff_gives_the_new_text(old in "([ab ]{0,2}\n){1,8}", new in "([abé]{0,2}\n){0,8}") {
        let diff = similar::TextDiff::from_lines(&old, &new);
        let body: String = diff.iter_all_changes().map(|line| format!("{}{}", line.tag(), line.value())).collect();
        let edits = parse(&format!("apply_patch <<'E'\n{BEGIN}\n*** Update File: a\n@@\n{body}*** End Patch\nE"));
        let [Edit { operation: Operation::Patch { chunks, .. }, .. }] = &edits[..] else { panic!("{edits:?}") };
        proptest::prop_assert_eq!(apply(&old, chunks), Some(new));
    }

    #[test]
    fn no_patch_panics(body in "((@@|[-+ é]|\\*\\*\\* End of File)[ab]?\n){0,8}", text in "([ab]\n){0,3}") {
        for edit in parse(&format!("{BEGIN}\n*** Update File: a\n{body}")) {
            if let Operation::Patch { chunks, .. } = edit.operation {
                proptest::prop_assert!(apply(&text, &chunks).is_none_or(|new| new.is_empty() || new.ends_with('\n')));
            }
        }
    }
}
