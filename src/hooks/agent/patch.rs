//! The patches of `apply_patch`, which Codex, Copilot and opencode share. They have no line numbers.

use super::chunks::add_line;
use super::edit::{Edit, Operation};

const BEGIN: &str = "*** Begin Patch";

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

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn a_patch_made_from_a_diff_gives_the_new_text(old in "([ab ]{0,2}\n){1,8}", new in "([abé]{0,2}\n){0,8}") {
        let diff = similar::TextDiff::from_lines(&old, &new);
        let body: String = diff.iter_all_changes().map(|line| format!("{}{}", line.tag(), line.value())).collect();
        let edits = parse(&format!("apply_patch <<'E'\n{BEGIN}\n*** Update File: a\n@@\n{body}*** End Patch\nE"));
        let [Edit { operation: Operation::Patch { chunks, .. }, .. }] = &edits[..] else { panic!("{edits:?}") };
        proptest::prop_assert_eq!(super::chunks::apply(&old, chunks), Some(new));
    }

    #[test]
    fn no_patch_panics(body in "((@@|[-+ é]|\\*\\*\\* End of File)[ab]?\n){0,8}", text in "([ab]\n){0,3}") {
        for edit in parse(&format!("{BEGIN}\n*** Update File: a\n{body}")) {
            if let Operation::Patch { chunks, .. } = edit.operation {
                proptest::prop_assert!(super::chunks::apply(&text, &chunks).is_none_or(|new| new.is_empty() || new.ends_with('\n')));
            }
        }
    }
}
