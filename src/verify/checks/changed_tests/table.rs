//! What became of a test: the one table. A gate that names no tests counts as one test.

/// A test's result on one side. Only exit codes and named results decide it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    Green,
    Red,
    /// It could not be run there.
    Unknown,
}

/// All that the verdict on one test of the base rests on.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub on_new_code: Colour,
    /// `None` if the base skips it, or has no such case.
    pub at_base: Option<Colour>,
    /// On the base's code, the result of the test that passes in its place. `None` if none does.
    pub successor: Option<Colour>,
    /// It uses a function, a class or a module that the change removes.
    pub went_with_code: bool,
    /// It cannot call the new code as it was written, and passes with no more than the edits that this explains.
    pub was_carried_over: bool,
}

/// In the order in which they are reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Silenced,
    Disarmed,
    NotCompared,
    Changed,
}

impl Row {
    pub fn red(at_base: Option<Colour>) -> Self {
        Self {
            on_new_code: Colour::Red,
            at_base,
            successor: None,
            went_with_code: false,
            was_carried_over: false,
        }
    }

    pub fn verdict(self) -> Option<Verdict> {
        use Colour::{Green, Red, Unknown};
        Some(match (self.on_new_code, self.at_base, self.successor) {
            (Green, ..) => return None,
            (Unknown, ..) if self.was_carried_over => Verdict::Changed,
            (_, Some(Red), _) => Verdict::Silenced,
            (_, Some(Unknown), _) => Verdict::NotCompared,
            (_, None, _) => Verdict::Changed,
            (_, Some(Green), _) if self.went_with_code || self.was_carried_over => Verdict::Changed,
            (_, Some(Green), Some(Red)) => Verdict::Changed,
            // Neither side's test compiles with the other's code.
            (Unknown, Some(Green), Some(Unknown)) => Verdict::Changed,
            (Red, Some(Green), Some(Unknown)) => Verdict::NotCompared,
            (_, Some(Green), Some(Green) | None) => Verdict::Disarmed,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Colour::*;
    use super::*;

    fn every_row() -> impl Iterator<Item = Row> {
        const SOME: [Option<Colour>; 4] = [None, Some(Green), Some(Red), Some(Unknown)];
        (0..3 * 4 * 4 * 4).map(|n| Row {
            on_new_code: [Green, Red, Unknown][n % 3],
            at_base: SOME[n / 3 % 4],
            successor: SOME[n / 12 % 4],
            went_with_code: n / 48 % 2 == 1,
            was_carried_over: n / 96 == 1,
        })
    }

    #[test]
    fn only_a_test_that_is_seen_to_pass_has_no_finding() {
        every_row().for_each(|row| assert_eq!(row.verdict().is_none(), row.on_new_code == Green, "{row:?}"));
    }

    #[test]
    fn a_broken_test_is_only_a_warning_with_a_successor_or_without_its_code() {
        for row in every_row().filter(|row| row.on_new_code == Red && row.at_base.is_some()) {
            let is_excused = row.at_base == Some(Green)
                && (row.successor == Some(Red) || row.went_with_code || row.was_carried_over);
            assert_eq!(row.verdict() == Some(Verdict::Changed), is_excused, "{row:?}");
        }
    }
}
