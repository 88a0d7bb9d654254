//! The block at the top of a task file. A gate or a prompt that is written there is either used or refused.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::finding::{Code, Finding, Location, Result};
use crate::law::document;
use crate::{secrets, text};

const KEYS: [&str; 8] =
    ["gate", "Gate", "GATE", "gate_command", "gate-command", "prompt", "Prompt", "PROMPT"];

/// Other keys, such as a title, are for other tools.
#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct FrontMatter {
    #[serde(alias = "Gate", alias = "GATE", alias = "gate_command", alias = "gate-command")]
    pub gate: Option<String>,
    #[serde(alias = "Prompt", alias = "PROMPT")]
    pub prompt: Option<String>,
}

/// `gate` or `prompt`, if `key` looks meant for that. Only its letters count, so neither does markup, nor a
/// character that no editor shows.
fn meaning_of(key: &str) -> Option<&'static str> {
    const GATE: &str = "gate gates gatecommand gatecommands gatecmd gatesuccesssubstring gaet gtae";
    const PROMPT: &str = "prompt prompts promptid promptname promptfile promt pormpt propmt";
    let letters = key.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    [("gate", GATE), ("prompt", PROMPT)]
        .into_iter()
        .find(|(_, spellings)| text::has_word(spellings, &letters))
        .map(|(meaning, _)| meaning)
}

/// What a line outside valid front matter looks meant to set. A prompt has a name, so `Prompt: write a poem` is prose.
fn set_by(line: &str) -> Option<&'static str> {
    let (key, value) = line.split_once([':', '=', '：'])?;
    // A heading or an item of a list is prose too. But a formatter that knows no front matter takes a key above the
    // closing rule for a heading, and writes it as `## gate: …`.
    let is_prose =
        key.trim_start().starts_with(['#', '*', '-', '>']) && !["## gate", "## prompt"].contains(&key);
    let words = value.split(" #").next().unwrap_or(value).split_whitespace().count();
    meaning_of(key).filter(|&meaning| !is_prose && (meaning == "gate" || words == 1))
}

/// Also what an editor or a word processor makes of `---`, and the openers of other tools, such as `---yaml`.
fn is_rule(line: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| {
        text::regex(
            r"^[\s\p{Cf}]*(\\?-{2,}|[\p{Pd}--\-]\p{Pd}*|[+*_=;]{3,}|<!--)(ya?ml|toml|[\s\p{Cf}])*(#.*)?$",
        )
    });
    RULE.is_match(line)
}

/// The block, if there is one, and the task's own words. Blank lines may come first.
pub fn split(text: &str) -> (Option<&str>, &str) {
    let blank: usize =
        text.split_inclusive('\n').take_while(|line| line.trim().is_empty()).map(str::len).sum();
    match document::front_matter(&text[blank..]) {
        // After a blank line, two rules may just as well enclose prose.
        (Some(block), body) if blank == 0 || block.lines().any(|line| set_by(line).is_some()) => {
            (Some(&text[..blank + block.len()]), body)
        }
        _ => (None, text),
    }
}

/// `text` has plain line ends.
pub fn read(path: &str, text: &str) -> Result<FrontMatter> {
    let refuse = |index: usize, problem: &str| {
        let location = Location { line: index + 1, ..Location::file(path) };
        Finding::new(Code::ParseError, format!("{path} {problem}"), "correct the task").at(location).stop()
    };
    // UTF-16 without a byte order mark reads as text with a NUL beside each letter.
    if text.chars().take(8).any(|c| c == '\0') {
        return refuse(0, "is not text in an encoding that Gantry reads, so save it as UTF-8");
    }
    let (block, body) = split(text);
    if let Some((index, meaning)) = stray_key(body) {
        let problem = format!(
            "names a {meaning} outside front matter, which must come first, between two lines of `---`"
        );
        return refuse(text[..text.len() - body.len()].lines().count() + index, &problem);
    }
    let Some(block) = block else { return Ok(FrontMatter::default()) };
    let front_matter =
        document::parse::<Option<FrontMatter>>(path, block, Code::ParseError)?.unwrap_or_default();
    let line_of = |key: &str| block.lines().position(|line| line.contains(key)).unwrap_or(0);
    if let Some((key, meaning)) = unused_key(&document::parse(path, block, Code::ParseError)?, true) {
        let problem = format!(
            "sets `{}`, and a task has one {meaning}, under the key `{meaning}` at the top level",
            key.escape_debug()
        );
        return refuse(line_of(&key), &problem);
    }
    // YAML would take the `!` of `! grep TODO` for a tag, and leave a gate that says the opposite.
    let loses_its_start = |line: &str| {
        line.split_once(':')
            .is_some_and(|(key, value)| KEYS.contains(&key.trim()) && value.trim_start().starts_with('!'))
    };
    if let Some(index) = block.lines().position(loses_its_start) {
        return refuse(
            index,
            "has a value that starts with `!`, which YAML drops unless the value is in quotes",
        );
    }
    if let Some(gate) = front_matter.gate.as_ref().filter(|gate| secrets::is_masked(gate)) {
        return refuse(line_of(gate), "has a gate whose secret was masked, so write the whole command again");
    }
    Ok(front_matter)
}

/// A key at any depth that looks meant for the gate or the prompt, and is not read as that.
fn unused_key(value: &Value, is_top: bool) -> Option<(String, &'static str)> {
    match value {
        Value::Object(fields) => fields.iter().find_map(|(key, field)| {
            let unused = meaning_of(key).filter(|_| !is_top || !KEYS.contains(&key.as_str()));
            unused.map(|meaning| (key.clone(), meaning)).or_else(|| unused_key(field, false))
        }),
        Value::Array(items) => items.iter().find_map(|item| unused_key(item, false)),
        _ => None,
    }
}

/// The index of a line that sets a gate or a prompt in what was meant as front matter: at the very top, or among the
/// keys that follow a rule. Examples in code blocks do not count, unless the text starts with that block.
fn stray_key(text: &str) -> Option<(usize, &'static str)> {
    let (mut is_among_keys, mut is_in_code, mut is_at_top) = (true, false, true);
    // Unicode has more line ends than Markdown.
    let lines = text.lines().zip(0..).flat_map(|(line, index)| {
        line.split(['\u{85}', '\u{2028}', '\u{2029}']).map(move |line| (line, index))
    });
    for (line, index) in lines.filter(|(line, _)| !line.trim().is_empty()) {
        if line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~") {
            is_in_code = !is_in_code;
            is_among_keys = is_at_top;
        } else if is_rule(line) {
            is_among_keys |= !is_in_code;
        } else if let Some(meaning) = set_by(line).filter(|_| is_among_keys) {
            return Some((index, meaning));
        } else if !line.starts_with([' ', '\t']) && !line.starts_with("- ") && !line.contains([':', '=']) {
            // A comment among keys looks like a heading, and only a closing rule tells them apart.
            is_among_keys &= line.starts_with('#')
                && !is_at_top
                && text.lines().skip(index).take_while(|line| !line.trim().is_empty()).take(50).any(is_rule);
        }
        is_at_top = false;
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
            ("---\nprompt: x\n\n# T", 2),
            ("---\nprompts: [x]\n---\n", 2),
            ("---\nchecks:\n  gate: x\n---\n", 3),
            ("---\n  gates: x\n---\n", 2),
            ("---\n\u{200b}gate: x\n---\n", 2),
            ("---\ngate: ! grep TODO a\n---\n", 2),
            ("---\ntitle: t\n---\n---\ngate: x\n---\n", 5),
            ("\u{feff}---\ngate: x\n---\n", 2),
            ("—\ngate: x\n—\n", 2),
            ("---yaml\ntags:\n- a\n# The gate\ngate: x\n---\n", 5),
            ("---\u{2028}gate: x\u{2028}---\u{2028}", 1),
            ("```markdown\n---\ngate: x\n---\n```", 3),
            ("***\ngate: x\n***\n", 2),
            ("---\n\n## gate: x\n\n# T", 3),
            ("-\0-\0-\0", 1),
        ] {
            assert_eq!(gate(text), Err(line), "{text}");
        }
        for text in [
            "Prompt: write a poem",
            "---\ntitle: t\n---\n# T\nGate: it passes\n",
            "# T\n\nGate: the tests pass",
            "\n---\nProse, [\n---\n",
            "# T\n```\n---\ngate: x\n---\n```",
        ] {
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
