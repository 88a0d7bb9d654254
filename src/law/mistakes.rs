//! Rules that were written down, and that do not do what their author meant.

use super::Law;
use crate::finding::Finding;
use crate::text;

impl Law {
    /// Keys that Gantry reads and does not act on, as sentences for a report's `unchecked` list.
    pub fn unenforced(&self) -> Vec<String> {
        let keys = [
            ("config", text::list(self.config.unchecked.keys())),
            ("org policy", text::list(self.policy.unchecked_keys())),
        ];
        keys.into_iter()
            .filter(|(_, keys)| !keys.is_empty())
            .map(|(file, keys)| format!("the {file} has keys that Gantry does not enforce: {keys}"))
            .collect()
    }

    /// Warnings about entries and keys that have no effect. Verify and legislate both show them.
    pub fn mistakes(&self) -> &[Finding] {
        &self.mistakes
    }
}
