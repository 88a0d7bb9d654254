//! Which missions a list shows.

use jiff::Timestamp;

use super::MissionHistory;
use crate::law::progress::MissionState;

/// A mission must meet every condition that is given. Letter case never matters.
#[derive(Default)]
pub struct Filter {
    /// Empty means every state but `removed`.
    pub states: Vec<MissionState>,
    pub skill: Option<String>,
    /// Part of the email of someone who stamped or audited it.
    pub by: Option<String>,
    /// It was stamped, audited or landed at this time or later.
    pub since: Option<Timestamp>,
    /// Part of its intent or of a criterion.
    pub text: Option<String>,
    pub only_here: bool,
}

impl Filter {
    pub fn accepts(&self, record: &MissionHistory) -> bool {
        let has = |whole: &str, part: &str| whole.to_lowercase().contains(&part.to_lowercase());
        let (file, state) = (record.listed.file.as_ref(), record.listed.state);
        let events = || record.stamp.iter().chain(&record.audits);
        let landed = record.landing.as_ref().map(|landing| landing.commit.committed_at());
        let mut words = file.into_iter().flat_map(|file| {
            file.whole_intent()
                .into_iter()
                .chain(file.mission.trace_rows.iter().filter_map(|row| row.text.as_deref()))
        });
        let has_state = if self.states.is_empty() {
            state != MissionState::Removed
        } else {
            self.states.contains(&state)
        };
        let has_skill =
            |skill: &String| file.is_some_and(|file| file.mission.skill_key.eq_ignore_ascii_case(skill));
        has_state
            && (record.is_here || !self.only_here)
            && self.skill.as_ref().is_none_or(has_skill)
            && self.by.as_ref().is_none_or(|by| events().any(|event| has(&event.email, by)))
            && self
                .since
                .is_none_or(|since| events().map(|event| event.time).chain(landed).any(|time| time >= since))
            && self.text.as_ref().is_none_or(|text| words.any(|words| has(words, text)))
    }
}
