//! The block at the top of a task file. A gate that is written there is either used or refused.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::finding::{Code, Finding, Location, Result};
use crate::law::document;

const GATE_KEYS: [&str; 5] = ["gate", "Gate", "GATE", "gate_command", "gate-command"];

/// Other keys, such as a title, are for other tools.
#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct FrontMatter {
    #[serde(alias = "Gate", alias = "GATE", alias = "gate_command", alias = "gate-command")]
    pub gate: Option<String>,
    #[serde(alias = "Prompt", alias = "PROMPT")]
    pub prompt: Option<String>,
}

/// The key that the line sets, if it looks meant for the gate.
fn gate_key(line: &str) -> Option<&str> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)^["']?(gate(?:s|[-_ ]?(?:commands?|cmd|success[-_]?substring))?)["']?\s*[:=]"#)
            .expect("the pattern is valid")
    });
    Some(KEY.captures(line)?.get(1)?.as_str())
}

fn is_rule(line: &str) -> bool {
    let line = line.trim();
    line.len() >= 3 && (line.bytes().all(|byte| byte == b'-') || line == "+++")
}

/// The block, if there is one, and the task's own words. Blank lines may come first.
pub fn split(text: &str) -> (Option<&str>, &str) {
    let blank: usize =
        text.split_inclusive('\n').take_while(|line| line.trim().is_empty()).map(str::len).sum();
    match document::front_matter(&text[blank..]) {
        // After a blank line, two rules may just as well enclose prose.
        (Some(block), body) if blank == 0 || block.lines().any(sets_a_key) => {
            (Some(&text[..blank + block.len()]), body)
        }
        _ => (None, text),
    }
}

fn sets_a_key(line: &str) -> bool {
    gate_key(line).is_some() || line.to_lowercase().starts_with("prompt:")
}

pub fn read(path: &str, text: &str) -> Result<FrontMatter> {
    let refuse = |index: usize, problem: String| {
        let location = Location { line: index + 1, ..Location::file(path) };
        Finding::new(Code::ParseError, format!("{path} {problem}"), "correct the task").at(location).stop()
    };
    let Some(block) = split(text).0 else {
        return match stray_gate(text) {
            Some(index) => refuse(
                index,
                "names a gate outside front matter, which must come first, between two lines of `---`"
                    .to_owned(),
            ),
            None => Ok(FrontMatter::default()),
        };
    };
    let front_matter =
        document::parse::<Option<FrontMatter>>(path, block, Code::ParseError)?.unwrap_or_default();
    for (index, line) in block.lines().enumerate() {
        if let Some(key) = gate_key(line).filter(|key| !GATE_KEYS.contains(key)) {
            return refuse(
                index,
                format!("sets `{key}`, and a task's gate is one command, under the key `gate`"),
            );
        }
    }
    Ok(front_matter)
}

/// The index of a line that sets a gate in what was meant as front matter: at the very top, or among the
/// keys that follow a rule. Examples in code blocks do not count.
fn stray_gate(text: &str) -> Option<usize> {
    let (mut is_among_keys, mut is_in_code) = (true, false);
    for (index, line) in text.lines().enumerate() {
        if line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~") {
            is_in_code = !is_in_code;
            is_among_keys = false;
        } else if is_rule(line) {
            is_among_keys = !is_in_code;
        } else if is_among_keys && gate_key(line.trim_start()).is_some() {
            return Some(index);
        } else if !line.trim().is_empty() && !line.starts_with(' ') && !line.contains([':', '=']) {
            is_among_keys = false;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gate_is_used_or_refused_and_prose_is_left_alone() {
        let gate =
            |text| read("t.md", text).map(|block| block.gate).map_err(|error| error.location.unwrap().line);
        for text in
            ["---\ngate: x\n---\n", "\n \n---\ngate: x\n---\n# T", "---\ngate_command: x\ngateway: y\n---\n"]
        {
            assert_eq!(gate(text), Ok(Some("x".to_owned())), "{text}");
        }
        for (text, line) in [
            ("---\ngate: x\n\n# T", 2),
            ("gate: x\n---\n# T", 1),
            ("# T\n---\ntitle: t\ngate: x\n---\n", 4),
            ("+++\ngate = 'x'\n+++\n", 2),
            ("---\ngates: [x]\n---\n", 2),
            ("\n---\ngateCommand: x\n---\n", 3),
        ] {
            assert_eq!(gate(text), Err(line), "{text}");
        }
        for text in
            ["# T\n\nGate: the tests pass", "\n---\nProse, [\n---\n", "# T\n```\n---\ngate: x\n---\n```"]
        {
            assert_eq!(gate(text), Ok(None), "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_gate_below_a_rule_is_never_dropped(
            top in "( *\n){0,2}", rule in "---|----|\\+\\+\\+", key in "gate|Gate|gates|gate_command|GATE_CMD",
            end in "(---\n|\\.\\.\\.\n|\n)?",
        ) {
            let result = read("t.md", &format!("{top}{rule}\n{key}: x\n{end}# Title\n"));
            proptest::prop_assert!(result.map_or(true, |block| block.gate.as_deref() == Some("x")));
        }
    }
}
