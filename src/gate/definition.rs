//! A command that must pass, and what passing means for it.

use std::time::Duration;

use crate::law::mission::{Adapter, Mission};
use crate::results::Names;

#[derive(Debug, Clone, PartialEq)]
pub struct Gate {
    /// Names the log file.
    pub name: String,
    pub command: String,
    pub success_substring: String,
    pub adapter: Adapter,
    pub env: Vec<(&'static str, String)>,
    pub names: Names,
}

impl Gate {
    pub fn of(mission: &Mission) -> Self {
        Self {
            success_substring: mission.gate_success_substring.clone().unwrap_or_default(),
            adapter: mission.gate_adapter,
            ..Self::plain(&mission.msn_id.to_string(), &mission.gate_command)
        }
    }

    /// A command that need only exit with 0.
    pub fn plain(name: &str, command: &str) -> Self {
        Self {
            name: name.to_owned(),
            command: command.to_owned(),
            success_substring: String::new(),
            adapter: Adapter::Generic,
            env: Vec::new(),
            names: Names::AsPrinted,
        }
    }

    /// The same gate, with the tests that pass named in its report too.
    pub fn naming_all_tests(self) -> Self {
        Self { names: Names::All, ..self }
    }

    /// The same gate, with a log of its own for its run on the base.
    pub fn at_base(&self) -> Self {
        Self { name: format!("{}.base", self.name), ..self.clone() }
    }

    /// Whether the two differ in nothing but their names.
    pub fn asks_the_same_as(&self, other: &Gate) -> bool {
        let name = other.name.clone();
        Gate { name, ..self.clone() } == *other
    }
}

/// How long any gate may run: what the caller was told, else the config's `gate_timeout`, else 30 minutes.
pub fn time_limit(given: Option<Duration>, configured: Option<Duration>) -> Duration {
    given.or(configured).unwrap_or(Duration::from_mins(30))
}
