//! JUnit XML files that the gate wrote, from any runner.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use quick_xml::events::{BytesStart, Event};

use super::command::Clues;
use super::record::{Case, Group, Memory, Record, Start};
use super::{Status, TestRunner, syntax};
use crate::finding::Result;
use crate::gate::Checkout;

const LARGEST_FILE: u64 = 32 << 20;
const MOST_ENTRIES_SEARCHED: usize = 20_000;
/// Large folders that hold no reports.
const NOT_SEARCHED: [&str; 9] =
    [".git", ".gitagent", "node_modules", ".venv", "venv", "__pycache__", "debug", "release", "classes"];

/// The files that the commands name are always read. The checkout is searched only if no runner was recognised.
pub fn written_since(
    start: SystemTime,
    checkout: &Checkout,
    clues: &Clues,
    printed: &[Record],
) -> Result<Vec<Record>> {
    let top = checkout.directory();
    let runs: Vec<_> = printed.iter().flat_map(|record| &record.runs).collect();
    let mut paths: BTreeSet<PathBuf> = clues.xml_files.iter().map(|path| top.join(path)).collect();
    let is_new = |path: &PathBuf| {
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.modified().is_ok_and(|time| time >= start))
    };
    if runs.is_empty() {
        for path in xml_files(top).into_iter().filter(is_new) {
            // A committed file is a fixture. In a temporary checkout it is as new as a report.
            let inside = path.strip_prefix(top).unwrap_or(&path).to_string_lossy();
            if checkout.files().stored(&inside)?.is_none() {
                paths.insert(path);
            }
        }
    }
    let memory = Memory::default();
    let mut records = Vec::new();
    for path in paths.into_iter().filter(is_new) {
        let Ok(file) = fs::File::open(&path) else { continue };
        let folder = path.parent().unwrap_or(top).to_string_lossy();
        let Some(record) = read(BufReader::new(file.take(LARGEST_FILE)), &folder, &memory) else { continue };
        // A runner that printed its results and wrote them too must not count twice.
        let tests = record.runs.iter().map(|run| run.cases.len()).sum::<usize>();
        let printed_too =
            runs.iter().filter_map(|run| run.counts).any(|c| c.passed + c.failed + c.skipped == tests);
        if !printed_too {
            records.push(record);
        }
    }
    Ok(records)
}

/// The folders nearest to the top come first, since the search is limited.
fn xml_files(top: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut folders = VecDeque::from([top.to_owned()]);
    let mut searched = 0;
    while let Some(folder) = folders.pop_front().filter(|_| searched < MOST_ENTRIES_SEARCHED) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_ENTRIES_SEARCHED) {
            searched += 1;
            let name = entry.file_name();
            if name.as_encoded_bytes().ends_with(b".xml") {
                found.push(entry.path());
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir())
                && !NOT_SEARCHED.iter().any(|n| name == *n)
            {
                folders.push_back(entry.path());
            }
        }
    }
    found
}

/// `None` for other XML, and for a file that is broken or cut off.
pub fn read(source: impl BufRead, folder: &str, memory: &Memory) -> Option<Record> {
    let mut reader = quick_xml::Reader::from_reader(source);
    reader.config_mut().expand_empty_elements = true;
    let mut record = Record::new(TestRunner::Junit, memory);
    record.folder = folder.into();
    let mut buffer = Vec::new();
    let mut depth = 0;
    let mut case: Option<Case> = None;
    let mut trace: Option<String> = None;
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).ok()? {
            Event::Start(element) => {
                depth += 1;
                match (element.local_name().as_ref(), &mut case) {
                    (b"testsuites" | b"testsuite", _) if depth == 1 => drop(record.start(Start::Certain)),
                    _ if depth == 1 || depth > 100 => return None,
                    (b"testcase", _) => case = Some(test_case(&element)),
                    (b"failure" | b"error", Some(case)) => {
                        case.status = Status::Failed;
                        attribute(&element, "message").lines().for_each(|line| case.why.say(line));
                        trace = Some(String::new());
                    }
                    (b"skipped", Some(case)) => case.status = case.status.max(Status::Skipped),
                    _ => {}
                }
            }
            Event::Text(text) => add_text(&mut trace, &text),
            Event::CData(text) => add_text(&mut trace, &text),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", String::from_utf8_lossy(&name));
                add_text(&mut trace, quick_xml::escape::unescape(&reference).unwrap_or_default().as_bytes());
            }
            Event::End(element) => {
                depth -= 1;
                if let (Some(trace), Some(case)) = (trace.take(), &mut case) {
                    add_trace(case, &trace);
                }
                if let Some(case) = case.take_if(|_| element.local_name().as_ref() == b"testcase") {
                    record.add(case);
                }
                if depth == 0 {
                    record.summary(None);
                    return Some(record);
                }
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

fn attribute(element: &BytesStart, name: &str) -> String {
    let Ok(Some(attribute)) = element.try_get_attribute(name) else { return String::new() };
    let value = String::from_utf8_lossy(&attribute.value);
    crate::text::shorten(&quick_xml::escape::unescape(&value).unwrap_or(value.clone()), 4096)
}

fn test_case(element: &BytesStart) -> Case {
    let class = attribute(element, "classname");
    let group = if class.is_empty() { Group::Unknown } else { Group::Package(class.clone()) };
    let mut case = Case::new(group, &attribute(element, "name"), Status::Passed);
    // Vitest gives the file as the class.
    let file = Some(attribute(element, "file")).filter(|file| !file.is_empty()).unwrap_or(class);
    case.why.at(Some((file, attribute(element, "line").parse().unwrap_or(0))));
    case
}

fn add_text(trace: &mut Option<String>, text: &[u8]) {
    if let Some(trace) = trace.as_mut().filter(|trace| trace.len() < 1 << 16) {
        trace.push_str(&String::from_utf8_lossy(&text[..text.len().min(1 << 16)]));
    }
}

/// A place in the trace says more than the one where the test starts, so it comes first.
fn add_trace(case: &mut Case, trace: &str) {
    if case.why.lines.is_empty() {
        trace.lines().for_each(|line| case.why.say(line));
    }
    let start = case.why.places.pop();
    for word in trace.split([' ', '\n', '\t', '(', ')']) {
        case.why.at(syntax::place(word));
    }
    if let Some((file, _)) = &start {
        case.why.places.sort_by_key(|(path, _)| !path.ends_with(file));
    }
    case.why.places.extend(start);
}
