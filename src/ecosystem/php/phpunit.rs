//! PHPUnit. Its output names the failures, and a JUnit file all tests. Ids are such as `Shop.CartTest::testAdds`.

use crate::results::record::{Group, PrintedTest, RunnerLog, StartSign};
use crate::results::syntax::{self, after_number, number_after};
use crate::results::{Counts, NameRequest, OutputReader, Promise, TestRunner, TestStatus};
use crate::shell::SimpleCommand;

pub const RUNNER: TestRunner = TestRunner {
    name: "PHPUnit",
    started_by,
    takes_test_files: true,
    has_one_summary: true,
    readers: || vec![Box::<PhpUnit>::default()],
    ask_for_names,
    names_tests_in_reports: true,
    ..TestRunner::PLAIN
};

fn started_by(command: &SimpleCommand) -> Option<Promise> {
    let runs_no_tests = |word: &String| {
        ["--version", "--help", "--list-", "--check-", "--atleast", "--warm", "--migrate"]
            .iter()
            .any(|start| word.starts_with(start))
    };
    match command.name().trim_end_matches(".phar") {
        "phpunit" | "simple-phpunit" if !command.arguments.iter().any(runs_no_tests) => {
            Some(Promise::Summary)
        }
        "phpunit" | "simple-phpunit" | "pest" | "paratest" => Some(Promise::Nothing),
        _ => None,
    }
}

/// PHPUnit has no variable for options, but PHP reads settings from each folder in this one. An empty entry stands
/// for its usual folder.
fn ask_for_names(request: &mut NameRequest) -> std::io::Result<()> {
    let script = request.write("gantry-names.php", include_str!("names.php"))?;
    request.write("gantry-names.ini", &format!("auto_prepend_file = '{}'\n", script.display()))?;
    let mut folders = request.variable("PHP_INI_SCAN_DIR").unwrap_or_default();
    folders.extend([":".as_ref(), request.folder.as_os_str()]);
    request.shell.env("PHP_INI_SCAN_DIR", folders);
    request.words.push("gantry-names.");
    Ok(())
}

#[derive(Default)]
struct PhpUnit {
    /// The other lists are of skipped and risky tests, and of warnings.
    is_in_failures: bool,
    failure: Option<PrintedTest>,
}

impl OutputReader for PhpUnit {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        if line.starts_with("PHPUnit ") && line.contains(" by Sebastian Bergmann") {
            // It prints this for `--version` too.
            record.start(StartSign::Likely);
        } else if !record.is_open() {
        } else if let Some(counts) = summary(line) {
            self.flush(record);
            self.is_in_failures = false;
            record.summary(Some(counts));
        } else if line.starts_with("There w") && line.ends_with(':') {
            self.flush(record);
            let kind = line.trim_end_matches([':', 's']).splitn(4, ' ').last();
            self.is_in_failures = matches!(kind, Some("failure" | "error"));
        } else if let Some((class, name)) =
            after_number(line).filter(|_| self.is_in_failures).and_then(|title| title.split_once("::"))
        {
            self.flush(record);
            // The values of a data set follow its name.
            let name =
                if name.contains(" with data set ") { name.split(" (").next().unwrap_or(name) } else { name };
            self.failure =
                Some(PrintedTest::new(Group::Package(class.replace('\\', ".")), name, TestStatus::Failed));
        } else if let Some(PrintedTest { why, .. }) =
            self.failure.as_mut().filter(|_| !matches!(line, "FAILURES!" | "ERRORS!" | "--"))
        {
            match syntax::place(line).filter(|(path, _)| path.starts_with('/')) {
                None => why.say(line),
                // The outermost frame is the test's own.
                place => why.places.splice(..0, place).for_each(drop),
            }
            why.places.truncate(20);
        } else if line.starts_with("Runtime:") || (line.starts_with('.') && !line.starts_with("./")) {
            record.run().start = StartSign::Certain;
        }
    }
}

impl PhpUnit {
    fn flush(&mut self, record: &mut RunnerLog) {
        self.failure.take().into_iter().for_each(|test| record.explain(test));
    }
}

/// `OK (3 tests, 4 assertions)`, or `Tests: 4, Assertions: 3, Failures: 1, Skipped: 1.`
fn summary(line: &str) -> Option<Counts> {
    let sum = |labels: [&str; 2]| labels.iter().map(|label| number_after(line, label)).sum();
    if line.starts_with("OK (") || line == "No tests executed!" {
        Some(Counts::out_of(number_after(line, "("), 0, 0))
    } else {
        let is_summary = line.starts_with("Tests: ") && line.contains(", Assertions: ");
        is_summary.then(|| {
            Counts::out_of(
                number_after(line, "Tests:"),
                sum([", Errors:", ", Failures:"]),
                sum(["Skipped:", "Incomplete:"]),
            )
        })
    }
}
