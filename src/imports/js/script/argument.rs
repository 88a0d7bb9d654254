//! Whether the argument of a loader, other than a plain string, may be a literal in some wrapping.
//!
//! Only the parser can say what such an argument gives, so this rules out the common ones in which
//! `expression` would find no string: `name`, `path.join(a, "b")`, `"./" + name` and `` `./${name}.js` ``.

use super::cursor::{Cursor, is_in_name};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bracket {
    /// What it holds may be its value.
    Group,
    /// The `${` of a template.
    Substitution,
    /// That of a call, an index, an array or an object, whose value is computed whatever it holds.
    Opaque,
}

#[derive(Default)]
struct Tokens {
    open: Vec<Bracket>,
    /// How many of `open` are opaque. The next three fields say nothing of what lies inside those.
    opaque: usize,
    has_string: bool,
    has_variable: bool,
    /// Whether anything but `+` joins the parts, so that the value may do without the variable.
    has_choice: bool,
    /// After `String` or `...`, a call or an array may hand on what it holds.
    sees_into_calls: bool,
    /// After what may start a regular expression, JSX or an HTML comment, the tokens are a guess.
    is_guess: bool,
}

/// `cursor` is just after the `(` of the call. If the answer is yes, it is left after the `)`, or where the
/// search for that ended.
pub fn may_hold_literal(cursor: &mut Cursor) -> bool {
    let mut tokens = Tokens::default();
    let mut follows_name = false;
    while let Some(byte) = cursor.peek() {
        let rest = cursor.rest();
        let name = &rest[..rest.bytes().take_while(|byte| is_in_name(*byte)).count()];
        tokens.is_guess |= matches!(byte, b'/' | b'<' | b'\\' | 0x80..) || cursor.is_at_html_comment();
        cursor.at += rest.ceil_char_boundary(name.len().max(1));
        match byte {
            b')' if tokens.open.is_empty() => return tokens.may_be_literal(),
            b',' if tokens.open.is_empty() && !tokens.may_be_literal() => return false,
            b'(' if follows_name => tokens.enter_call(),
            b'(' => tokens.enter(Bracket::Group),
            b'[' => tokens.enter_call(),
            b'{' => tokens.enter(Bracket::Opaque),
            b')' | b']' | b'}' => {
                if tokens.leave() == Some(Bracket::Substitution) {
                    tokens.string(b'`', cursor);
                }
            }
            b'"' | b'\'' | b'`' => tokens.string(byte, cursor),
            _ if tokens.opaque > 0 => {}
            _ if name == "String" || rest.starts_with("...") => {
                (tokens.sees_into_calls, tokens.has_choice) = (true, true);
            }
            b'+' | b'.' | b'0'..=b'9' => {}
            _ if matches!(name, "" | "as" | "satisfies" | "await") => tokens.has_choice = true,
            _ => tokens.has_variable = true,
        }
        follows_name = !matches!(name, "" | "await");
    }
    // If the tokens are right, the call never ends, and is none.
    tokens.is_guess
}

impl Tokens {
    fn may_be_literal(&self) -> bool {
        self.is_guess || (self.has_string && (self.has_choice || !self.has_variable))
    }

    fn enter_call(&mut self) {
        self.enter(if self.sees_into_calls { Bracket::Group } else { Bracket::Opaque });
    }

    fn enter(&mut self, bracket: Bracket) {
        self.opaque += usize::from(bracket == Bracket::Opaque);
        self.open.push(bracket);
    }

    fn leave(&mut self) -> Option<Bracket> {
        let bracket = self.open.pop();
        self.opaque -= usize::from(bracket == Some(Bracket::Opaque));
        bracket
    }

    /// Moves past the text of a string or a template, to its end or into its next `${`.
    fn string(&mut self, quote: u8, cursor: &mut Cursor) {
        self.has_string |= self.opaque == 0;
        let (text, mut length) = (cursor.rest().as_bytes(), 0);
        cursor.at += loop {
            length += match text.get(length..).unwrap_or_default() {
                [] => break text.len(),
                [b'\\', ..] => 2,
                [end, ..] if *end == quote => break length + 1,
                [b'$', b'{', ..] if quote == b'`' => {
                    self.enter(Bracket::Substitution);
                    break length + 2;
                }
                _ => 1,
            };
        };
    }
}
