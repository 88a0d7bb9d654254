//! Minitest, also under Rails. Ids are such as `CartTest::test_adds`.

use crate::results::record::{Group, PrintedTest, RunnerLog, StartSign};
use crate::results::syntax::{self, after_number, number_before};
use crate::results::{Counts, OutputReader, TestRunner, TestStatus};

pub const RUNNER: TestRunner = TestRunner {
    name: "Minitest",
    readers: || vec![Box::<Minitest>::default()],
    ask_for_names: |request| {
        let script =
            request.write("gantry-names-minitest.rb", include_str!("verbose.rb"))?.display().to_string();
        // This variable has no quotes.
        if !script.contains(char::is_whitespace) {
            request.add_options("RUBYOPT", &format!("-r{script}"));
            request.words.push("gantry-names-minitest");
        }
        Ok(())
    },
    ..TestRunner::PLAIN
};

#[derive(Default)]
struct Minitest {
    has_options: bool,
    /// With `--verbose`, a test whose result comes on a later line, because it prints something first.
    running: Option<String>,
    after_heading: bool,
    failure: Option<PrintedTest>,
}

impl OutputReader for Minitest {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        if line.starts_with("Run options:") {
            self.has_options = true;
        } else if line == "# Running:" && std::mem::take(&mut self.has_options) {
            record.start(StartSign::Certain);
        } else if !record.is_open() {
        } else if let Some(counts) = summary(line) {
            self.flush(record);
            record.summary(Some(counts));
        } else if let heading @ ("Failure:" | "Error:" | "Skipped:") = after_number(line).unwrap_or(line) {
            self.flush(record);
            self.after_heading = heading != "Skipped:";
        } else if std::mem::take(&mut self.after_heading) {
            // `CartTest#test_counts [test/cart_test.rb:7]:`
            let title = line.trim_end_matches(':');
            let (title, place) =
                title.strip_suffix(']').and_then(|it| it.rsplit_once(" [")).unwrap_or((title, ""));
            self.failure = test(title, TestStatus::Failed);
            self.failure.iter_mut().for_each(|failure| failure.why.at(syntax::place(place)));
        } else if !self.progress(line, record)
            && let Some(PrintedTest { why, .. }) = &mut self.failure
        {
            match syntax::place(line.trim_start()).filter(|_| line.starts_with("    ")) {
                None => why.say(line),
                place => why.at(place),
            }
        }
    }
}

impl Minitest {
    /// Reads `CartTest#test_adds = 0.00 s = .`, and says whether the line had a result.
    fn progress(&mut self, line: &str, record: &mut RunnerLog) -> bool {
        if let Some((title, _)) = line.split_once(" = ").filter(|(title, _)| title.contains("#test_")) {
            self.running = Some(title.to_owned());
        }
        let status = match line.rsplit_once(" s = ").map(|(_, sign)| sign) {
            Some(".") => TestStatus::Passed,
            Some("F" | "E") => TestStatus::Failed,
            Some("S") => TestStatus::Skipped,
            _ => return false,
        };
        self.flush(record);
        self.running
            .take()
            .and_then(|title| test(&title, status))
            .into_iter()
            .for_each(|test| record.add(test));
        true
    }

    fn flush(&mut self, record: &mut RunnerLog) {
        self.failure.take().into_iter().for_each(|test| record.explain(test));
    }
}

fn test(title: &str, status: TestStatus) -> Option<PrintedTest> {
    let (class, name) = title.split_once("#test_")?;
    // A spec's tests are numbered in the order in which they are written, as in `test_0002_adds`.
    let unnumbered =
        name.split_once('_').filter(|(number, _)| number.len() == 4 && syntax::is_number(number));
    let name = unnumbered.map_or(format!("test_{name}"), |(_, title)| title.to_owned());
    Some(PrintedTest::new(Group::Package(class.to_owned()), &name, status))
}

/// `4 runs, 4 assertions, 1 failures, 0 errors, 1 skips`. Some reporters say `tests` for `runs`.
fn summary(line: &str) -> Option<Counts> {
    let all =
        number_before(line, "run").or(number_before(line, "test")).filter(|_| line.contains(" assertion"))?;
    let failed = number_before(line, "failure")? + number_before(line, "error")?;
    Some(Counts::out_of(all, failed, number_before(line, "skip").unwrap_or(0)))
}
