//! The words for what `authority` has made of a commit. Several checks use them.

use crate::authority::{CommitClass, CommitKind, Flaw, Validity, Waivers};
use crate::finding::{Code, Finding, planner_only};
use crate::git::{self, Commit};
use crate::law::break_glass;
use crate::text;

/// What speaks against a Planner's commit, as a sentence that starts with its id.
pub fn objection(class: &CommitClass) -> Option<String> {
    let (commit, name) = (&class.commit, git::short(class.commit.id));
    let but = match &class.validity {
        Validity::Approved => return None,
        Validity::Unproven => {
            committed_by_other(commit, "it has no digest to show what the Planner approved")
        }
        Validity::Void(flaw @ Flaw::TakenBack { .. }) => {
            return Some(format!("{name} counts for nothing, since {}", reason(flaw, commit)));
        }
        Validity::Void(flaw) => {
            let what = match flaw {
                Flaw::Altered(_) => "the commit",
                _ => "it",
            };
            format!("{}, so {what} counts for nothing", reason(flaw, commit))
        }
    };
    Some(format!("{name} has a Planner as its author, but {but}"))
}

/// One warning for each commit that claims to need no mission. Those that count come first.
pub fn waiver_warnings(waivers: &Waivers) -> Vec<Finding> {
    let refused = waivers.classes.iter().filter(|class| !class.counts());
    waivers.granted().chain(refused).filter_map(waiver_finding).map(Finding::into_warning).collect()
}

fn waiver_finding(class: &CommitClass) -> Option<Finding> {
    let (commit, name) = (&class.commit, git::short(class.commit.id));
    let refusal = |claim: &str, flaw: &Flaw, hint: &str| {
        let message = format!("{name} does not count as {claim}: {}", reason(flaw, commit));
        Finding::new(Code::ExemptionRefused, message, hint)
    };
    let finding = match (&class.kind, class.flaw()) {
        (CommitKind::Revert(landed), None) => {
            let landed = text::list(landed.iter().map(|&landed| git::short(landed)));
            let message = format!("{name} is a Planner's exact revert of {landed}, so it needs no mission");
            Finding::new(Code::Reverted, message, "make sure that a Planner meant this")
        }
        (CommitKind::Revert(_), Some(flaw)) => {
            let hint = "a Planner runs `git revert` on the landed commit and changes nothing else, or gives the work a mission";
            refusal("a Planner's revert", flaw, hint)
        }
        (CommitKind::BreakGlass(why), None) => {
            let (author, why) = (&commit.author_email, text::shorten(why, 200));
            let message = format!("<{author}> broke the glass in {name}, so it needs no mission: {why}");
            let hint = format!(
                "once it has landed, a Planner runs {}; a squash must keep its `{}` line",
                planner_only(break_glass::AUDIT_COMMAND),
                break_glass::TRAILER
            );
            Finding::new(Code::BreakGlass, message, hint)
        }
        (CommitKind::BreakGlass(_), Some(flaw)) => {
            let hint = "someone listed under `break_glass` writes and commits it, or a Planner gives the work a mission";
            refusal("a break-glass commit", flaw, hint)
        }
        (CommitKind::Stamp | CommitKind::Reseal | CommitKind::Law | CommitKind::Audit, _) => return None,
    };
    Some(match class.changes.first() {
        Some(change) => finding.in_file(&change.path),
        None => finding,
    })
}

fn reason(flaw: &Flaw, commit: &Commit) -> String {
    match flaw {
        Flaw::Altered(path) => {
            committed_by_other(commit, &format!("{path} is not as the Planner approved it"))
        }
        Flaw::Replayed(original) => {
            committed_by_other(commit, &format!("it repeats {}", git::short(*original)))
        }
        Flaw::NoDigest => committed_by_other(commit, "it has no digest"),
        Flaw::TakenBack { path, landing } => {
            format!(
                "its change to {path} landed in {} and the base has taken that back",
                git::short(*landing)
            )
        }
        Flaw::Unsigned => "it has no good signature from the keys that the base tracks".to_owned(),
        Flaw::RevertsUnlanded => "what it says that it reverts has not landed on the base".to_owned(),
        Flaw::InexactRevert(path) => format!("it is no exact revert, since {path} differs"),
        Flaw::UnnamedRevert => committed_by_other(commit, "its message does not name what it undoes"),
        Flaw::AuthorNotListed => {
            format!("the config's `break_glass` does not list its author, <{}>", commit.author_email)
        }
        Flaw::CommitterNotListed => {
            format!("<{}> amended, rebased or copied it, and is not listed", commit.committer_email)
        }
        Flaw::NoReason => format!("`{}` gives no reason", break_glass::TRAILER),
    }
}

fn committed_by_other(commit: &Commit, and: &str) -> String {
    format!("<{}> committed it, and {and}", commit.committer_email)
}
