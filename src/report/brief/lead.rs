//! The first section of a brief: where to look, worst first, in no more than a screen.

use super::page::{Item, Section};
use super::{item_about, place_of};
use crate::background::{Background, Opinion};
use crate::finding::Code;
use crate::report::located::LocatedFinding;
use crate::text;
use crate::verify::{Check, Report};

pub const TITLE: &str = "Where to look";
/// With two lines of a terminal for each, these fill a screen.
const MOST_ITEMS: usize = 8;
const LONGEST_MESSAGE: usize = 130;

/// Among errors, and among warnings, these come first and in this order. Any other is placed at `None`.
const ORDER: &[Option<Code>] = &[
    Some(Code::SecretAdded),
    Some(Code::SecretCommitted),
    Some(Code::TestsSilenced),
    Some(Code::TestsDisarmed),
    Some(Code::FittedToTests),
    Some(Code::ChecksRemoved),
    Some(Code::NoWork),
    Some(Code::TestsChanged),
    Some(Code::TestRemoved),
    Some(Code::TestCannotFail),
    Some(Code::DependencySource),
    Some(Code::DependencyNotLocked),
    None,
    Some(Code::StubAdded),
    Some(Code::ErrorSwallowed),
    Some(Code::SuppressionAdded),
    Some(Code::Leftover),
    Some(Code::AuditRequired),
];

pub fn where_to_look(report: &Report, located: &[LocatedFinding], background: &Background) -> Section {
    let rank =
        |code| ORDER.iter().position(|it| *it == Some(code)).or(ORDER.iter().position(Option::is_none));
    let mut findings = Vec::from_iter(located.iter().map(|it| &it.finding));
    findings.sort_by_key(|it| (!it.is_error(), rank(it.code), it.code));
    // One of each kind, so that fifty of one do not push another off the screen.
    let kinds = findings.chunk_by(|a, b| (a.code, a.severity) == (b.code, b.severity));
    let mut items = Vec::from_iter(kinds.map(|alike| {
        let (first, mut item) = (alike[0], item_about(alike[0]));
        if let Some(at) = &first.location {
            item = item.code(place_of(at)).then(": ");
        }
        let more =
            if alike.len() > 1 { format!(" (and {} more like it)", alike.len() - 1) } else { String::new() };
        item.then(text::shorten(&first.message, LONGEST_MESSAGE) + &more)
    }));
    if background.agents.opinions.iter().any(Opinion::is_doubtful) {
        items.push(Item::text("A second opinion, below, has doubts about the change"));
    }
    let new_packages =
        text::list(background.packages.iter().filter(|it| it.before.is_none()).map(|it| &it.name));
    if !new_packages.is_empty() {
        items.push(Item::text(text::shorten(&format!("New dependencies: {new_packages}"), LONGEST_MESSAGE)));
    }
    let gates = report.outcomes(&report.missions).into_iter().filter(|outcome| outcome.check == Check::Gate);
    items.extend(
        gates.filter_map(|gate| gate.skipped).map(|why| Item::text(format!("The gate was skipped: {why}"))),
    );
    if items.len() > MOST_ITEMS {
        let rest = items.split_off(MOST_ITEMS).len();
        items.push(Item::text(format!("and {rest} more below")));
    } else if items.is_empty() && !background.changes.is_empty() {
        items.push(Item::text(
            "No check points to any place. Whether the change does what was asked is for you to judge.",
        ));
    }
    Section::list(TITLE, items)
}
