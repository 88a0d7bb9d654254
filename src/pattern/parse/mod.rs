//! From TOML to syntax. What one table can get wrong by itself is reported here.

mod fields;
mod step;

use indexmap::IndexMap;
use toml::de::DeTable;

use super::problems::{PatternProblems, suggest};
use super::sources::{SourceFile, Sources};
use super::syntax::{
    At, Header, LANGUAGE, NOTHING, Parameter, ParameterKind, Pattern, Program, StopClass, Word,
};
use crate::finding::Code;
use fields::{Fields, Node};

const MOST_PATTERNS: usize = 1000;
const MOST_STEPS: usize = 5000;

/// What the header includes. A file that is broken or of another version includes nothing.
pub fn includes(text: &str) -> Vec<String> {
    let problems = PatternProblems::default();
    let Ok(table) = DeTable::parse(text) else { return Vec::new() };
    let header = compatible_header(&Fields::new("", At::default(), table.get_ref(), &problems));
    let list = header.and_then(|header| header.get("include"));
    list.iter().flat_map(Node::items).filter_map(|item| Some(item.word()?.text)).collect()
}

pub fn program(sources: Sources, problems: &PatternProblems) -> Program {
    let (mut header, mut patterns) = (Header::default(), IndexMap::<String, Pattern>::new());
    for (number, file) in sources.files.iter().enumerate() {
        let start = At { file: number, ..At::default() };
        let (table, errors) = DeTable::parse_recoverable(&file.text);
        for error in &errors {
            let span = error.span().unwrap_or_default();
            problems.fatal(
                At { start: span.start, end: span.end, ..start },
                Code::PatternInvalid,
                error.message(),
                "correct the TOML",
            );
        }
        let top = Fields::new("a pattern file", start, table.get_ref(), problems);
        let Some(fields) = errors.is_empty().then(|| compatible_header(&top)).flatten() else { continue };
        let own = self::header(fields, file);
        if number == 0 {
            header = own;
        }
        let definitions =
            top.get("patterns").and_then(|node| node.table("`patterns`")).map(Fields::into_entries);
        for pattern in definitions.iter().flatten().filter_map(|node| pattern(node, problems)) {
            let name = &pattern.name;
            if name.text == NOTHING {
                problems.error(
                    name.at,
                    "`nothing` is reserved for the engine's own identity pattern",
                    "give this pattern another name",
                );
            } else if let Some(first) = patterns.get(&name.text) {
                let other = &sources.files[first.name.at.file].label;
                problems.error(
                    name.at,
                    format!("the pattern {name} is already defined in {other}"),
                    "all included files share one namespace; rename one of the two",
                );
            } else {
                patterns.insert(name.text.clone(), pattern);
            }
        }
        top.finish();
    }
    let program = Program { header, patterns, sources };
    if program.patterns.len() > MOST_PATTERNS || program.all_steps().count() > MOST_STEPS {
        let message =
            format!("the closure is past the limit of {MOST_PATTERNS} patterns and {MOST_STEPS} steps");
        problems.fatal(
            At::default(),
            Code::PatternInvalid,
            message,
            "keep lists of work in task files, and iterate with `for`",
        );
    }
    program
}

/// A file of another version is read no further than this.
fn compatible_header<'a>(top: &Fields<'a>) -> Option<Fields<'a>> {
    let wanted = format!(
        "write `pattern_language_compatibility = \"{LANGUAGE}\"` under [header], and keep to that version's grammar"
    );
    let header = top.get("header").and_then(|node| node.table("the header"));
    let retired = header.iter().chain([top]).find_map(|fields| fields.peek("version"));
    let declared = header.as_ref().and_then(|header| header.get("pattern_language_compatibility")?.word());
    let (at, message) = match (retired, declared) {
        (Some(node), _) => (
            node.key.at,
            "the retired key `version` marks an incompatible version of the language".to_owned(),
        ),
        (None, Some(version)) if version.text == LANGUAGE => return header,
        (None, Some(version)) => (
            version.at,
            format!(
                "version {version} of the language is incompatible with this gantry, which reads {LANGUAGE}"
            ),
        ),
        (None, None) => (
            header.map_or(top.at, |header| header.at),
            "the file has no [header] with `pattern_language_compatibility`".to_owned(),
        ),
    };
    top.problems.fatal(at, Code::PatternIncompatible, message, wanted);
    None
}

fn header(fields: Fields, file: &SourceFile) -> Header {
    // An included file need not be runnable.
    let part = |key| if fields.at.file == 0 { fields.require(key) } else { fields.get(key) };
    for include in fields.get("include").iter().flat_map(Node::items).filter_map(|item| item.word()) {
        if file.missing.contains(&include.text) {
            let hint = "it is looked for beside this file, then among those that `gantry pattern list` shows";
            fields.problems.fatal(
                include.at,
                Code::PatternInvalid,
                format!("the include {include} was not found"),
                hint,
            );
        }
    }
    let header = Header {
        entry: part("entry").and_then(|node| node.name()).unwrap_or_default(),
        description: part("description").and_then(|node| node.word()).unwrap_or_default().text,
        on_stop: fields.get("on_stop").map(|node| hooks(&node, fields.problems)).unwrap_or_default(),
    };
    fields.finish();
    header
}

fn hooks(node: &Node, problems: &PatternProblems) -> Vec<(Option<StopClass>, Word)> {
    let Some(table) = node.is_table().then(|| node.table("`on_stop`")).flatten() else {
        return Vec::from_iter(node.name().map(|pattern| (None, pattern)));
    };
    let hook = |entry: Node| {
        let key = &entry.key;
        match key.text.parse() {
            _ if key.text == "any" => return Some((None, entry.name()?)),
            Ok(StopClass::Merge) => problems.error(
                key.at,
                "`merge` is not a hook key: merge stops never enter `on_stop`",
                "choose what resolves conflicts with `--merge-pattern`",
            ),
            Ok(class) => return Some((Some(class), entry.name()?)),
            Err(_) => problems.error(
                key.at,
                format!("{key} is not a stop class"),
                suggest(&key.text, ["step", "absence", "plan", "gate", "record", "any"], ""),
            ),
        }
        None
    };
    table.into_entries().into_iter().filter_map(hook).collect()
}

fn pattern(node: &Node, problems: &PatternProblems) -> Option<Pattern> {
    let fields = node.table("a pattern")?;
    fields.get("description").and_then(|node| node.word());
    let parameters =
        fields::tables(&fields, "parameters", "a parameter").into_iter().filter_map(parameter).collect();
    let steps = fields::tables(&fields, "steps", "a step").into_iter().filter_map(step::parse).collect();
    fields.finish();
    Some(Pattern { name: fields::checked_name(node.key.clone(), problems)?, parameters, steps })
}

fn parameter(fields: Fields) -> Option<Parameter> {
    let name = fields.require("name").and_then(|node| node.name());
    let kind = fields.require("kind").and_then(|node| node.keyword()).unwrap_or(ParameterKind::Text);
    let description = fields.get("description").and_then(|node| node.word()).unwrap_or_default().text;
    let default = fields
        .get("default")
        .and_then(|node| node.literal("a default is a literal; pass the reference in the `call`"));
    fields.finish();
    Some(Parameter { name: name?, kind, description, default })
}
