//! test-unit, which names only the tests that fail. Ids are such as `CartTest::test_adds`.

use crate::results::record::{Group, PrintedTest, RunnerLog, StartSign};
use crate::results::syntax::{self, number_before};
use crate::results::{Counts, OutputReader, TestRunner, TestStatus};

pub const RUNNER: TestRunner =
    TestRunner { name: "test-unit", readers: || vec![Box::<TestUnit>::default()], ..TestRunner::PLAIN };

#[derive(Default)]
struct TestUnit {
    has_loaded: bool,
    failure: Option<PrintedTest>,
}

impl OutputReader for TestUnit {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        let has_loaded = std::mem::replace(&mut self.has_loaded, line.starts_with("Loaded suite "));
        if has_loaded && line == "Started" {
            record.start(StartSign::Certain);
        } else if !record.is_open() {
        } else if line.starts_with("=====") {
            self.failure.take().into_iter().for_each(|test| record.explain(test));
        } else if let Some(all) = number_before(line, "test").filter(|_| line.contains(" omissions")) {
            let sum = |nouns: [&str; 2]| nouns.iter().filter_map(|noun| number_before(line, noun)).sum();
            record.summary(Some(Counts::out_of(
                all,
                sum(["failure", "error"]),
                sum(["pending", "omission"]),
            )));
        } else if let Some(title) = line.strip_prefix("Failure: ").or(line.strip_prefix("Error: ")) {
            // `test_adds(CartTest)`, and for an error its message.
            let (title, message) =
                title.split_once("): ").unwrap_or((title.trim_end_matches([')', ':']), ""));
            let Some((name, class)) = title.rsplit_once('(') else { return };
            self.failure
                .insert(PrintedTest::new(Group::Package(class.to_owned()), name, TestStatus::Failed))
                .why
                .say(message);
        } else if let Some(PrintedTest { why, .. }) = self.failure.as_mut().filter(|_| !line.starts_with(' '))
        {
            match syntax::place(line).filter(|(path, _)| path.ends_with(".rb")) {
                None => why.say(line),
                place => why.at(place),
            }
        }
    }
}
