//! Reads a JUnit XML file, from any runner.

use std::io::BufRead;

use quick_xml::events::{BytesStart, Event};

use super::record::{Group, MemoryBudget, PrintedTest, RunnerLog, StartSign};
use super::{TestStatus, syntax};

/// `None` for other XML, and for a file that is broken or cut off.
pub fn read(source: impl BufRead, folder: &str, budget: &MemoryBudget) -> Option<RunnerLog> {
    let mut reader = quick_xml::Reader::from_reader(source);
    reader.config_mut().expand_empty_elements = true;
    let mut record = RunnerLog::new("JUnit", budget);
    record.folder = folder.into();
    let mut buffer = Vec::new();
    let (mut depth, mut is_to_do) = (0, false);
    let mut case: Option<PrintedTest> = None;
    let mut trace: Option<String> = None;
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).ok()? {
            Event::Start(element) => {
                depth += 1;
                match (element.local_name().as_ref(), &mut case) {
                    (b"testsuites" | b"testsuite", _) if depth == 1 => drop(record.start(StartSign::Certain)),
                    _ if depth == 1 || depth > 100 => return None,
                    (b"testcase", _) => (case, is_to_do) = (Some(test_case(&element)), false),
                    // A test that is marked as to do may fail too.
                    (b"failure" | b"error", Some(case)) if !is_to_do => {
                        case.status = TestStatus::Failed;
                        attribute(&element, "message").lines().for_each(|line| case.why.say(line));
                        trace = Some(String::new());
                    }
                    (b"skipped", Some(case)) => {
                        is_to_do = attribute(&element, "type") == "todo";
                        case.status =
                            if is_to_do { TestStatus::Skipped } else { case.status.max(TestStatus::Skipped) };
                    }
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

fn test_case(element: &BytesStart) -> PrintedTest {
    let class = attribute(element, "classname");
    let group = if class.is_empty() { Group::Unknown } else { Group::Package(class.clone()) };
    let mut case = PrintedTest::new(group, &attribute(element, "name"), TestStatus::Passed);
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
fn add_trace(case: &mut PrintedTest, trace: &str) {
    if case.why.lines.is_empty() {
        trace.lines().for_each(|line| case.why.say(line));
    }
    let start = case.why.places.pop();
    let mut places = Vec::from_iter(trace.split([' ', '\n', '\t', '(', ')']).filter_map(syntax::place));
    if let Some((file, _)) = &start {
        // In `shop.CartTest`, the class's name is that of its file.
        let class = file.rsplit('.').next().unwrap_or(file);
        places.sort_by_key(|(path, _)| !path.ends_with(file) && path.split('.').next() != Some(class));
    }
    places.into_iter().for_each(|place| case.why.at(Some(place)));
    case.why.places.extend(start);
}
