//! Drops the suspects that lie in comments and strings.

use crate::ecosystem::js::lexer::ScriptLexer;

/// Drops the items whose offsets provably are not in code. They must be in order of offset. True if the rest
/// provably lie outside comments and strings that span lines.
pub fn retain_code<T>(
    source: &str,
    may_hold_jsx: bool,
    items: &mut Vec<T>,
    offset_of: impl Fn(&T) -> usize,
) -> bool {
    let mut lexer = ScriptLexer::new(source, may_hold_jsx);
    let mut text = 0..0;
    items.retain(|item| {
        let offset = offset_of(item);
        while text.end <= offset
            && let Some(piece) = lexer.next_piece(offset)
        {
            text = piece.span;
        }
        !text.contains(&offset)
    });
    !lexer.is_in_doubt
}
