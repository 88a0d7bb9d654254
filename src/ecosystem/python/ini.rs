//! The sections of setup.cfg and tox.ini that belong to test runners, linters and type checkers.

use crate::ecosystem::mixed::MixedFile;
use crate::ecosystem::programs::GatePrograms;
use crate::text::{Words, has_word};

const TOOLS: Words = "pytest tox testenv nosetests coverage mypy flake8 pycodestyle pydocstyle pylint isort importlinter aliases";

pub struct IniFile;

/// Each line, and whether it lies in a tool's section.
fn lines<'t>(text: &'t str, programs: &GatePrograms) -> impl Iterator<Item = (&'t str, bool)> {
    let mut is_test_part = false;
    text.lines().map(move |line| {
        if let Some(section) = line.strip_prefix('[') {
            let section = section.trim_start().trim_start_matches("tool:");
            let name = section.split([']', ':', '.']).next().unwrap_or_default();
            is_test_part = has_word(TOOLS, name.split('-').next().unwrap_or(name)) || programs.own(name);
        }
        (line, is_test_part)
    })
}

impl MixedFile for IniFile {
    fn test_parts(&self, text: &str, programs: &GatePrograms) -> String {
        let says_something = |line: &str| !line.trim().is_empty() && !line.trim().starts_with(['#', ';']);
        let parts =
            lines(text, programs).filter(|&(line, is_test_part)| is_test_part && says_something(line));
        parts.map(|(line, _)| format!("{}\n", line.trim_end())).collect()
    }

    fn merge(&self, code: &str, tests: &str, programs: &GatePrograms) -> String {
        let parts = self.test_parts(tests, programs);
        if parts == self.test_parts(code, programs) {
            return code.to_owned();
        }
        let rest = lines(code, programs).filter(|(_, is_test_part)| !is_test_part);
        rest.map(|(line, _)| format!("{line}\n")).chain([parts]).collect()
    }

    fn parts_stand_alone(&self) -> bool {
        true
    }
}
