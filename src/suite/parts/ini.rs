//! The sections of setup.cfg and tox.ini that belong to test runners, linters and type checkers.

const TOOLS: &[&str] = &[
    "pytest",
    "tox",
    "testenv",
    "nosetests",
    "coverage",
    "mypy",
    "flake8",
    "pycodestyle",
    "pydocstyle",
    "pylint",
    "isort",
    "aliases",
];

/// Each line, and whether it lies in a tool's section.
fn lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut is_test_part = false;
    text.lines().map(move |line| {
        if let Some(section) = line.strip_prefix('[') {
            let section = section.trim_start().trim_start_matches("tool:");
            is_test_part =
                section.split([']', ':', '-', '.']).next().is_some_and(|tool| TOOLS.contains(&tool));
        }
        (line, is_test_part)
    })
}

pub fn test_parts(text: &str) -> String {
    let says_something = |line: &str| !line.trim().is_empty() && !line.trim().starts_with(['#', ';']);
    let parts = lines(text).filter(|&(line, is_test_part)| is_test_part && says_something(line));
    parts.map(|(line, _)| format!("{}\n", line.trim_end())).collect()
}

pub fn merge(code: &str, tests: &str) -> String {
    let parts = test_parts(tests);
    if parts == test_parts(code) {
        return code.to_owned();
    }
    let rest = lines(code).filter(|(_, is_test_part)| !is_test_part);
    rest.map(|(line, _)| format!("{line}\n")).chain([parts]).collect()
}
