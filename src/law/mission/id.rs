//! The id of a mission.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::file_path::file_name;

/// `MSN-` and four digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
pub struct MissionId(#[schemars(with = "String", pattern(r"^MSN-[0-9]{4}$"))] pub u16);

impl MissionId {
    /// The mission that a file's name starts with.
    pub fn of_file_name(path: &str) -> Option<Self> {
        file_name(path).get(.."MSN-0000".len())?.parse().ok()
    }

    /// The mission that a subject starts with. [`crate::law::naming::Named`] says what a whole commit names.
    pub fn of_subject(subject: &str) -> Option<Self> {
        let (id, _) = subject.strip_prefix('[')?.split_once(']')?;
        id.parse().ok()
    }
}

impl FromStr for MissionId {
    type Err = String;

    fn from_str(id: &str) -> std::result::Result<Self, String> {
        (id.strip_prefix("MSN-"))
            .filter(|digits| digits.len() == 4 && digits.bytes().all(|b| b.is_ascii_digit()))
            .and_then(|digits| Some(Self(digits.parse().ok()?)))
            .ok_or_else(|| format!("`{id}` is not a mission id, which looks like MSN-0001"))
    }
}

impl fmt::Display for MissionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MSN-{:04}", self.0)
    }
}

impl Serialize for MissionId {
    fn serialize<S: serde::Serializer>(&self, sink: S) -> std::result::Result<S::Ok, S::Error> {
        sink.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for MissionId {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> std::result::Result<Self, D::Error> {
        crate::keyword::parsed_string(source)
    }
}
