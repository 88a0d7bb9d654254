//! Whether the mention of a loader, other than a plain call, may lead to one of the calls in `loaders`.
//!
//! Only the parser can follow such a mention, so this rules out the common ones that lead nowhere: prose,
//! `require.resolve`, `typeof require`, and the usual way to define `require` in an ES module.

use super::cursor::{Cursor, is_in_name};
use crate::ecosystem::js::lexer::LINE_ENDS;

/// The objects whose `require` is a loader, each by the last name of its path, as in `import.meta`.
pub const HOLDERS: &[&str] =
    &["module", "main", "mainModule", "parent", "meta", "globalThis", "global", "window", "self"];

/// `before` ends with the dot of a property.
pub fn may_be_on_holder(before: &str) -> bool {
    let object = before.trim_end_matches(['.', '?', '!']);
    let name =
        &object[object.trim_end_matches(|last: char| u8::try_from(last).is_ok_and(is_in_name)).len()..];
    name.is_empty() || HOLDERS.contains(&name)
}

/// The last byte before a word on its own line. Further back, it might be the end of a comment.
fn previous_on_line(before: &str) -> Option<u8> {
    before.trim_end_matches([' ', '\t']).bytes().last().filter(|last| !b"\n\r".contains(last))
}

/// `cursor` is just after `require`. If the answer is no, it is left where a plain call would go on.
pub fn may_hand_on_require(before: &str, cursor: &mut Cursor) -> bool {
    let after_word = cursor.rest();
    let next = cursor.peek();
    let rest = cursor.rest();
    let previous = previous_on_line(before);
    let is_in_list = matches!(previous, Some(b'{' | b','));
    match next {
        Some(b'(') => false,
        Some(b'<') => true,
        Some(b'-') if cursor.is_at_html_comment() => true,
        Some(b'!') if !rest.starts_with("!=") => true,
        Some(b'.' | b'[') => is_at_call_method(cursor),
        Some(b'?') if cursor.eat("?.") => {
            cursor.peek() == Some(b'<') || cursor.is_at_html_comment() || is_at_call_method(cursor)
        }
        // After a word it is prose, or the operand of something like `typeof`.
        _ if previous.is_some_and(is_in_name) => false,
        Some(b',') => !is_in_list && previous != Some(b'('),
        Some(b'}') => !is_in_list,
        // In `function (require) {` it is a parameter.
        Some(b')') if is_in_list || previous == Some(b'(') => {
            !["{", "=>"].iter().any(|body| rest[1..].trim_start_matches(' ').starts_with(body))
        }
        // In `{ require: "./index.cjs" }` it is a key.
        Some(b':') => !(is_in_list && rest[1..].trim_start_matches(' ').starts_with(['"', '\''])),
        None | Some(b';' | b'|' | b')' | b']') => true,
        Some(_) => {
            let is_word = |word: &&str| {
                rest.strip_prefix(word).is_some_and(|more| !more.bytes().next().is_some_and(is_in_name))
            };
            let ends_line = after_word[..after_word.len() - rest.len()].contains(LINE_ENDS);
            ends_line || rest.starts_with("??") || ["as", "satisfies"].iter().any(is_word)
        }
    }
}

/// Whether the property at `cursor` may be `call`, `apply` or `bind`.
fn is_at_call_method(cursor: &mut Cursor) -> bool {
    cursor.eat(".");
    ["[", "call", "apply", "bind"].iter().any(|name| cursor.eat(name)) || cursor.is_at_html_comment()
}

/// `cursor` is just after `name`, which is `createRequire` or `getBuiltinModule`.
pub fn may_hand_on_function(before: &str, name: &str, cursor: &mut Cursor) -> bool {
    if cursor.rest().bytes().next().is_some_and(is_in_name) {
        return false;
    }
    // It keeps its name, so each use of it is another mention.
    if matches!(previous_on_line(before), Some(b'{' | b',')) && matches!(cursor.peek(), Some(b',' | b'}')) {
        return false;
    }
    let defines_require = name == "createRequire"
        && before.ends_with("const require = ")
        && cursor.eat("(import.meta.url)")
        && cursor.peek().is_none_or(|next| next == b';' || next.is_ascii_alphabetic());
    !defines_require
}
