//! The strings that an expression may give, as far as its own literals tell.
//!
//! Each language says which of its expressions hand on, choose between or join their parts. What those add up
//! to is decided here.

use super::Specifier;

/// Joining choices multiplies them. An expression with more values than this is unreadable.
const MOST_VALUES: usize = 64;

#[derive(Debug, Clone, Default)]
pub struct Values {
    /// Each is there once.
    texts: Vec<String>,
    others: Others,
}

/// Whether there are values besides those that are listed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Others {
    #[default]
    None,
    /// They are known only when the program runs.
    Computed,
    /// They may be written in the source, and so one of them may be banned.
    Unreadable,
}

impl Values {
    pub const COMPUTED: Self = Self { texts: Vec::new(), others: Others::Computed };
    pub const UNREADABLE: Self = Self { texts: Vec::new(), others: Others::Unreadable };

    pub fn of(text: impl Into<String>) -> Self {
        Self { texts: vec![text.into()], others: Others::None }
    }

    /// The values of a choice, in which both branches count.
    pub fn or(mut self, other: Self) -> Self {
        self.others = self.others.max(other.others);
        for text in other.texts {
            if self.texts.contains(&text) {
                continue;
            }
            if self.texts.len() == MOST_VALUES {
                return Self::UNREADABLE;
            }
            self.texts.push(text);
        }
        self
    }

    /// The values of `self || other`, which is never an empty `self`.
    pub fn or_if_empty(mut self, other: Self) -> Self {
        self.texts.retain(|text| !text.is_empty());
        self.or(other)
    }

    /// The values of `self && other`, which is `self` only if that is empty.
    pub fn and(mut self, other: Self) -> Self {
        self.texts.retain(String::is_empty);
        self.or(other)
    }

    /// The values of a call such as `cast(str, self)`. It gives its argument back unless the program has given
    /// the function's name another meaning, so it may be anything else too.
    pub fn through_call(self) -> Self {
        self.or(Self::COMPUTED)
    }

    pub fn followed_by(self, rest: &Self) -> Self {
        self.flat_map(|start| rest.clone().flat_map(|end| Self::of([start, end].concat())))
    }

    /// All that `values_for` makes of any of the values.
    pub fn flat_map(self, values_for: impl Fn(&str) -> Self) -> Self {
        let others = Self { texts: Vec::new(), others: self.others };
        self.texts.iter().fold(others, |all, text| all.or(values_for(text)))
    }

    pub fn into_specifiers(self) -> impl Iterator<Item = Specifier<'static>> {
        let others = match self.others {
            Others::None => None,
            Others::Computed => Some(Specifier::Computed),
            Others::Unreadable => Some(Specifier::Unreadable),
        };
        self.texts.into_iter().map(|text| Specifier::Literal(text.into())).chain(others)
    }
}
