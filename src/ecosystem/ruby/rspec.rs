//! RSpec. Its output names the failures, and the script that asks for names writes a JUnit file with all.

use std::collections::HashMap;

use crate::results::record::{Group, PrintedTest, RunnerLog, Why};
use crate::results::syntax::{self, after_number, number_before};
use crate::results::{Counts, OutputReader, Promise, TestRunner, TestStatus};
use crate::text;

pub const RUNNER: TestRunner = TestRunner {
    name: "RSpec",
    started_by: |command| (command.name() == "rspec").then_some(Promise::Summary),
    takes_test_files: true,
    has_one_summary: true,
    readers: || vec![Box::<RSpec>::default()],
    ask_for_names: |request| {
        let script = request.write("gantry-names.rb", include_str!("names.rb"))?;
        request
            .add_options("SPEC_OPTS", &format!("--require {}", text::shell_word(&script.to_string_lossy())));
        request.words.push("gantry-names.rb");
        Ok(())
    },
    names_tests_in_reports: true,
    ..TestRunner::PLAIN
};

#[derive(Default)]
struct RSpec {
    is_in_failures: bool,
    /// The messages by description. Only the list after the summary says in which file each example stands.
    messages: HashMap<String, Why>,
    current: Option<(String, Why)>,
    not_loaded: Option<PrintedTest>,
    after_time: bool,
}

impl OutputReader for RSpec {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        if std::mem::take(&mut self.after_time) {
            let (Some(all), Some(failed)) = (number_before(line, "example"), number_before(line, "failure"))
            else {
                return;
            };
            let counts = Counts::out_of(all, failed, number_before(line, "pending").unwrap_or(0));
            record.summary(Some(Counts { not_loaded: number_before(line, "error").unwrap_or(0), ..counts }));
        } else if line.starts_with("Finished in ") {
            self.flush(record);
            (self.after_time, self.is_in_failures) = (true, false);
        } else if line == "Failures:" {
            self.is_in_failures = true;
        } else if let Some(rest) = line.strip_prefix("An error occurred while loading ") {
            self.flush(record);
            let file = rest.split(". - ").next().unwrap_or(rest).trim_end_matches('.');
            self.not_loaded = Some(PrintedTest::new(file_of(file), "", TestStatus::NotLoaded));
        } else if let Some(description) = after_number(line).filter(|_| self.is_in_failures) {
            self.flush(record);
            self.current = Some((description.to_owned(), Why::default()));
        } else if let Some((place, description)) =
            line.strip_prefix("rspec ").and_then(|rest| rest.split_once(" # "))
        {
            let why = self.messages.remove(description).unwrap_or_default();
            record.explain(PrintedTest::new(file_of(place), description, TestStatus::Failed).because(why));
        } else if let Some(why) =
            self.current.as_mut().map(|(_, why)| why).or(self.not_loaded.as_mut().map(|test| &mut test.why))
        {
            match line.trim_start().strip_prefix("# ") {
                Some(frame) => why.at(syntax::place(frame)),
                None if line.trim_start().starts_with("rspec ") => {}
                None => why.say(line),
            }
        }
    }
}

impl RSpec {
    fn flush(&mut self, record: &mut RunnerLog) {
        self.messages
            .extend(self.current.take().filter(|(name, why)| record.budget.take(name.len() + why.size())));
        self.not_loaded.take().into_iter().for_each(|test| record.add(test));
    }
}

/// From `./spec/a_spec.rb:5` or `'./spec/a_spec.rb[1:2]'`.
fn file_of(place: &str) -> Group {
    let path = place.trim_start_matches('\'').split([':', '[']).next().unwrap_or(place);
    Group::File(path.trim_start_matches("./").to_owned())
}
