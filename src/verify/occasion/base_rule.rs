//! The table that picks the base for a commit on its way to a ref.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    /// The commit becomes the ref's tip, as in a push.
    Replace,
    /// The commit will be merged into the ref, as in a pull request.
    MergeInto,
}

/// The ref that the commit is bound for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// A work branch, a tag, or nothing known.
    Untrusted,
    /// A trusted branch that does not exist yet.
    New,
    /// A trusted branch whose tip the commit contains.
    Behind,
    /// A trusted branch with commits that the commit lacks.
    Diverged,
}

/// How the commit stands to the trusted branches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// There is no trusted branch at all.
    NoneExists,
    /// One of them has the commit already.
    Held,
    SharesHistory,
    Unrelated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaseRule {
    /// Nothing is judged: this creates the default branch.
    FirstPush,
    /// Nothing can be judged.
    NoDefault,
    /// Nothing can be judged: this clone lacks the trusted branch that a pull request is for.
    TargetMissing,
    /// Nothing is judged: a trusted branch has the commit.
    AlreadyTrusted,
    /// Nothing is judged: a branch such as `gh-pages`.
    Foreign,
    /// The target's tip, counted as merged in, so that files which a force push reverts are changes.
    ReplacedTip,
    TargetTip,
    /// The nearest trusted branch, which `gantry verify` takes too. `authority/trusted.rs` finds it.
    Nearest,
}

pub fn choose(motion: Motion, target: Target, relation: Relation) -> BaseRule {
    match (motion, target, relation) {
        (Motion::Replace, Target::New, Relation::NoneExists) => BaseRule::FirstPush,
        (_, _, Relation::NoneExists) => BaseRule::NoDefault,
        // Moving a trusted branch back is a change, though the branch has that commit.
        (Motion::Replace, Target::Diverged, _) => BaseRule::ReplacedTip,
        (_, _, Relation::Held) => BaseRule::AlreadyTrusted,
        (_, Target::Behind, _) => BaseRule::ReplacedTip,
        (Motion::MergeInto, Target::Diverged, _) => BaseRule::TargetTip,
        (Motion::Replace, Target::Untrusted, Relation::Unrelated) => BaseRule::Foreign,
        (Motion::MergeInto, Target::New, _) => BaseRule::TargetMissing,
        (_, Target::Untrusted | Target::New, _) => BaseRule::Nearest,
    }
}

#[cfg(test)]
mod tests {
    use super::{BaseRule::*, Motion::*, Relation::*, Target::*, choose};

    #[test]
    fn each_occasion_has_its_base() {
        let table = [
            ("the first push of main", Replace, New, NoneExists, FirstPush),
            ("a work branch, with main missing", Replace, Untrusted, NoneExists, NoDefault),
            ("a pull request in a clone without main", MergeInto, New, NoneExists, NoDefault),
            ("a plain push to main", Replace, Behind, SharesHistory, ReplacedTip),
            ("main catches up with a release branch", Replace, Behind, Held, AlreadyTrusted),
            ("a force push to main", Replace, Diverged, SharesHistory, ReplacedTip),
            ("main is moved back", Replace, Diverged, Held, ReplacedTip),
            ("main is replaced by an orphan", Replace, Diverged, Unrelated, ReplacedTip),
            ("a tag on main", Replace, Untrusted, Held, AlreadyTrusted),
            ("a work branch", Replace, Untrusted, SharesHistory, Nearest),
            ("gh-pages", Replace, Untrusted, Unrelated, Foreign),
            ("a new release branch with work", Replace, New, SharesHistory, Nearest),
            ("an orphan as a new release branch", Replace, New, Unrelated, Nearest),
            ("a pull request that is up to date", MergeInto, Behind, SharesHistory, ReplacedTip),
            ("a pull request that main has moved past", MergeInto, Diverged, SharesHistory, TargetTip),
            ("a pull request that has been merged", MergeInto, Diverged, Held, AlreadyTrusted),
            (
                "a pull request for a release branch that is not here",
                MergeInto,
                New,
                SharesHistory,
                TargetMissing,
            ),
            ("a stacked pull request", MergeInto, Untrusted, SharesHistory, Nearest),
            ("an orphan's pull request", MergeInto, Untrusted, Unrelated, Nearest),
        ];
        for (occasion, motion, target, relation, rule) in table {
            assert_eq!(choose(motion, target, relation), rule, "{occasion}");
        }
    }
}
