//! Files of nested parts, such as XML elements or the blocks of a build script, of which some are test parts.

use std::collections::HashMap;

use super::file::MixedFile;
use crate::ecosystem::programs::GatePrograms;

/// Parts that lie deeper make a file unreadable.
pub const DEEPEST: usize = 64;

#[derive(Default)]
pub struct NestedPart<'t> {
    /// The same for the part's two versions. Among parts with one key, the first pairs with the first.
    pub key: String,
    pub kind: PartKind,
    pub text: &'t str,
    /// What stands before and after the parts inside it.
    pub frame: [String; 2],
    pub inside: Vec<NestedPart<'t>>,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum PartKind {
    Test,
    /// It says which part the one around it is, so it goes wherever that goes.
    Label,
    #[default]
    Other,
}

pub struct NestedFile {
    /// The whole file, as one part. `None` if it cannot be read.
    pub parse: fn(&str) -> Option<NestedPart<'_>>,
}

impl MixedFile for NestedFile {
    fn test_parts(&self, text: &str, _: &GatePrograms) -> String {
        (self.parse)(text).map_or(text.to_owned(), |file| file.test_parts())
    }

    fn merge(&self, code: &str, tests: &str, _: &GatePrograms) -> String {
        match ((self.parse)(code), (self.parse)(tests)) {
            (Some(ours), Some(theirs)) => ours.with_tests_of(&theirs),
            _ => tests.to_owned(),
        }
    }

    fn parts_stand_alone(&self) -> bool {
        false
    }
}

impl NestedPart<'_> {
    /// Each line starts with the keys of the parts around it.
    fn test_parts(&self) -> String {
        if self.kind == PartKind::Test {
            let lines = self.text.lines().map(str::trim).filter(|line| !line.is_empty());
            return lines.map(|line| format!("{line}\n")).collect();
        }
        let lines = String::from_iter(self.inside.iter().map(NestedPart::test_parts));
        if self.key.is_empty() {
            lines
        } else {
            lines.lines().map(|line| format!("{} > {line}\n", self.key)).collect()
        }
    }

    fn framing(&self, inside: impl IntoIterator<Item = String>) -> String {
        let [opening, closing] = self.frame.clone();
        let lines = [opening].into_iter().chain(inside).chain([closing]);
        Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n")
    }

    /// Only the test parts, with what must stand around them. Empty if there are none.
    fn only_tests(&self) -> String {
        if self.kind == PartKind::Test {
            return self.text.to_owned();
        }
        if self.test_parts().is_empty() {
            return String::new();
        }
        let kept = |part: &NestedPart| {
            if part.kind == PartKind::Label { part.text.to_owned() } else { part.only_tests() }
        };
        self.framing(self.inside.iter().map(kept))
    }

    fn with_tests_of(&self, theirs: &NestedPart) -> String {
        if self.kind == PartKind::Test || theirs.kind == PartKind::Test {
            return theirs.only_tests();
        }
        if self.test_parts() == theirs.test_parts() {
            return self.text.to_owned();
        }
        let mut unpaired: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, part) in self.inside.iter().enumerate().rev() {
            unpaired.entry(&part.key).or_default().push(index);
        }
        // The order can matter, so a part that only they have follows the one that it followed there.
        let mut partners = vec![None; self.inside.len()];
        let mut arrivals = vec![Vec::new(); self.inside.len() + 1];
        let mut place = 0;
        for part in &theirs.inside {
            match unpaired.get_mut(&*part.key).and_then(Vec::pop) {
                Some(index) => (partners[index], place) = (Some(part), index + 1),
                None => arrivals[place].push(part.only_tests()),
            }
        }
        let mut arrivals = arrivals.into_iter();
        let mut inside = arrivals.next().unwrap_or_default();
        for ((part, partner), after) in self.inside.iter().zip(partners).zip(arrivals) {
            inside.push(part.with_tests_of(partner.unwrap_or(&NestedPart::default())));
            inside.extend(after);
        }
        self.framing(inside)
    }
}
