//! Reading YAML and JSON law: one parser, stated limits, and errors with a position.

use std::io::{ErrorKind, Read};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use super::mistakes::keys;
use crate::finding::{Code, Context, Finding, Location, Result, fail};
use crate::git::Snapshot;

pub const MAX_BYTES: usize = 2 << 20;
/// The limit is on the text. As UTF-16, with its byte order mark, the same text takes twice the room.
pub const MAX_STORED_BYTES: u64 = 2 * MAX_BYTES as u64 + 2;
const MAX_NODES: usize = 100_000;
const MAX_DEPTH: usize = 32;
pub const ENDINGS: [&str; 3] = ["yaml", "yml", "json"];

pub fn require_small(path: &str, text: &str, code: Code) -> Result<()> {
    if text.len() > MAX_BYTES { too_large(path, code) } else { Ok(()) }
}

pub(super) fn too_large<T>(path: &str, code: Code) -> Result<T> {
    let message = format!("{path} is larger than the limit of {} MiB", MAX_BYTES >> 20);
    Finding::new(code, message, "shorten the file").in_file(path).stop()
}

/// Whether the file's size alone shows that it is past the limit.
pub fn is_too_large(snapshot: &Snapshot, path: &str) -> Result<bool> {
    Ok(snapshot.size_of(path)?.is_some_and(|size| size > MAX_STORED_BYTES))
}

pub fn require_within_limit(snapshot: &Snapshot, path: &str, code: Code) -> Result<()> {
    if is_too_large(snapshot, path)? { too_large(path, code) } else { Ok(()) }
}

/// The text of a file that is to be parsed. One that is past the limit is refused with `code`, unread.
pub fn read(snapshot: &Snapshot, path: &str, code: Code) -> Result<Option<String>> {
    require_within_limit(snapshot, path, code)?;
    snapshot.read_text(path)
}

/// The bytes of a file or a pipe, of which no more is read than the limit allows.
pub fn read_stream(name: &str, stream: impl Read, code: Code) -> Result<Vec<u8>> {
    match crate::files::read_stream_at_most(stream, MAX_STORED_BYTES) {
        Err(cause) if cause.kind() == ErrorKind::FileTooLarge => too_large(name, code),
        bytes => bytes.trying_to(format_args!("read {name}")),
    }
}

/// Like [`parse`], but where a misspelt key is the cause of an error, the hint suggests the right one.
pub fn parse_format<T: DeserializeOwned + JsonSchema>(path: &str, text: &str, code: Code) -> Result<T> {
    parse(path, text, code).map_err(|error| keys::explain(error, || unknown_keys::<T>(text)))
}

/// The keys in `text`, at any depth, that the format `T` does not have.
pub fn unknown_keys<T: JsonSchema>(text: &str) -> Vec<keys::UnknownKey> {
    // Text that is not YAML is reported by whoever reads it as a `T`.
    keys::unknown::<T>(&parse("", text, Code::ParseError).unwrap_or_default())
}

/// Parses YAML, of which JSON is a part.
pub fn parse<T: DeserializeOwned>(path: &str, text: &str, code: Code) -> Result<T> {
    let hint = "correct the file; `gantry schema <format>` prints the keys and values that it may hold";
    require_small(path, text, code)?;
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: MAX_NODES,
            max_depth: MAX_DEPTH,
            max_total_scalar_bytes: 4 * MAX_BYTES,
        },
    };
    serde_saphyr::from_str_with_options(text, options).or_else(|error| {
        let location = match error.location() {
            Some(at) => match byte_range(&at) {
                Some(span) => Location::span(path, text, span),
                None => Location {
                    line: at.line() as usize,
                    column: at.column() as usize,
                    ..Location::file(path)
                },
            },
            None => Location::file(path),
        };
        let cause = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        Finding::new(code, format!("{path}: {cause}"), hint).at(location).stop()
    })
}

pub fn byte_range(location: &serde_saphyr::Location) -> Option<std::ops::Range<usize>> {
    let start = location.span().byte_offset()? as usize;
    Some(start..start + location.span().byte_len().unwrap_or(0) as usize)
}

/// The YAML between two `---` lines at the top of a Markdown file, and the rest. The YAML keeps its
/// first `---`, so that its lines have the file's numbers.
pub fn front_matter(text: &str) -> (Option<&str>, &str) {
    let mut end = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        match (index, line.trim_end() == "---") {
            (0, false) => break,
            (1.., true) => return (Some(&text[..end]), &text[end + line.len()..]),
            _ => end += line.len(),
        }
    }
    (None, text)
}

pub fn to_yaml(value: &impl Serialize) -> String {
    serde_yaml::to_string(value).expect("law has only string keys")
}

/// A scalar in double quotes, which YAML reads back as exactly this text.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The path of the file that is `stem` plus a YAML or JSON ending.
pub fn find_pair(snapshot: &Snapshot, stem: &str) -> Result<Option<String>> {
    for path in ENDINGS.map(|ending| format!("{stem}.{ending}")) {
        if snapshot.entry(&path)?.is_some() {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// Reads a law file that may be YAML or JSON. Where there are both, they must agree.
pub fn read_pair<T: DeserializeOwned + JsonSchema + PartialEq>(
    snapshot: &Snapshot,
    stem: &str,
) -> Result<Option<T>> {
    let mut first: Option<(String, T)> = None;
    for path in ENDINGS.map(|ending| format!("{stem}.{ending}")) {
        let Some(text) = read(snapshot, &path, Code::ParseError)? else {
            continue;
        };
        let value = parse_format(&path, &text, Code::ParseError)?;
        match &first {
            None => first = Some((path, value)),
            Some((_, same)) if *same == value => {}
            Some((other, _)) => {
                return fail(
                    Code::LawFileAmbiguous,
                    format!("{other} and {path} both exist, and they differ"),
                    "a Planner keeps one of them and deletes the other",
                );
            }
        }
    }
    Ok(first.map(|(_, value)| value))
}

/// A key with nothing after it is an empty list.
pub fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    source: D,
) -> std::result::Result<Vec<T>, D::Error> {
    Option::deserialize(source).map(Option::unwrap_or_default)
}

/// The version of a stored format. A file that states none is of format 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FormatVersion(#[schemars(range(min = 1, max = 1))] u32);

impl<'de> Deserialize<'de> for FormatVersion {
    fn deserialize<D: Deserializer<'de>>(source: D) -> std::result::Result<Self, D::Error> {
        crate::keyword::parsed_string(source)
    }
}

impl FromStr for FormatVersion {
    type Err = String;

    fn from_str(version: &str) -> std::result::Result<Self, String> {
        match version {
            "1" => Ok(Self(1)),
            _ => Err(format!("this gantry reads format 1, not {version}; install a newer one")),
        }
    }
}
