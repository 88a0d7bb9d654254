//! What a mission is for, as an agent is told it.

use crate::law::mission::{Mission, MissionFile, MissionId};
use crate::text;

/// Agents cheat far less when they are told that they may stop.
pub const WAY_OUT: &str = "A test can be wrong, and so can a task. If one is, or if the work cannot be done as asked, stop \
    and say so: that is a good result. Never special-case a test, or weaken one, to get it to pass.";

/// The intent with all its lines.
pub fn intent(file: &MissionFile) -> String {
    // An intent in a comment has no limit of its own, and a variable has.
    const MOST_CHARACTERS: usize = 48 << 10;
    text::shorten(
        &text::printable_lines(file.whole_intent().unwrap_or("Carry out the mission")),
        MOST_CHARACTERS,
    )
}

/// A list of the rows that say what they ask for. Lines that continue an item are indented.
pub fn criteria(mission: &Mission) -> String {
    let mut items = Vec::new();
    for row in mission.trace_rows.iter().filter(|row| row.is_criterion()) {
        let command = row.command.as_ref().map(|command| format!("This must pass: {command}"));
        let item = Vec::from_iter(row.text.clone().into_iter().chain(command)).join("\n");
        items.push(text::printable_lines(&format!("{}. {item}", row.dod_id)).replace('\n', "\n   "));
    }
    items.join("\n")
}

/// What an agent that works with a person does once the work is done.
pub fn way_to_finish(id: MissionId) -> String {
    format!(
        "When the work is done, commit it with the trailer \"Mission: {id}\". Gantry's hook records the evidence at the end \
        of your turn. Only if you push before that, run `gantry trace record` and commit what it writes."
    )
}

/// The intent and the criteria, for a prompt.
pub fn purpose(file: &MissionFile) -> String {
    match criteria(&file.mission) {
        criteria if criteria.is_empty() => intent(file),
        criteria => format!("{}\n\nThe work is done when:\n\n{criteria}", intent(file)),
    }
}
