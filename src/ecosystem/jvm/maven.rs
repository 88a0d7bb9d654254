//! pom.xml, and what Maven prints. The names of tests come from Surefire's JUnit files.

use crate::ecosystem::description::{PackageManifest, Requirement};
use crate::ecosystem::mixed::nested::{NestedFile, NestedPart};
use crate::ecosystem::mixed::xml::Element;
use crate::ecosystem::patterns;
use crate::file_path::file_name;
use crate::results::record::{Group, PrintedTest, RunnerLog, StartSign};
use crate::results::syntax::number_after;
use crate::results::{Counts, OutputReader, Promise, TestRunner, TestStatus};

pub const MANIFEST: PackageManifest = PackageManifest {
    is_at: |path| file_name(path) == "pom.xml",
    makes_a_package: true,
    is_needed_to_build: true,
    is_a_program: true,
    test_parts: Some(&NestedFile {
        parse: |text| {
            Some(without_own_name(
                Element::parse(text)?.as_part(&["groupId", "artifactId", "id"], is_test_part),
            ))
        },
    }),
    dependencies: |text| {
        let file = Element::parse(text)?;
        Some(
            file.all("dependency")
                .into_iter()
                .map(|it| Requirement::new(&coordinates(it), it.get("version")))
                .collect(),
        )
    },
    ..PackageManifest::NONE
};

fn coordinates(dependency: &Element) -> String {
    format!("{}:{}", dependency.get("groupId"), dependency.get("artifactId"))
}

/// A project that gets another name is still the same one.
fn without_own_name(mut file: NestedPart) -> NestedPart {
    file.inside
        .iter_mut()
        .for_each(|project| project.key.truncate(project.key.find(' ').unwrap_or(project.key.len())));
    file
}

/// A plugin that tests or checks, or any setting whose name says that it is about that.
fn is_test_part(element: &Element) -> bool {
    let checks = patterns::regex(
        r"(?i)surefire | failsafe | jacoco | checkstyle | pmd | spotbugs | spotless | enforcer | ktlint | detekt | (?:\b|scala|pi)test",
    );
    let other_setting = patterns::regex(
        r"(?i)skip | argLine | failOn | ^(?:excluded)?groups$ | ^activation$ | [a-z](?-i:Test)",
    );
    match &*element.name {
        "plugin" => checks.is_match(element.get("artifactId")),
        name => {
            !name.to_lowercase().contains("version")
                && (checks.is_match(name) || other_setting.is_match(name))
        }
    }
}

pub const RUNNER: TestRunner = TestRunner {
    name: "Maven",
    started_by: |command| matches!(command.name(), "mvn" | "mvnw" | "mvnd").then_some(Promise::Nothing),
    readers: || vec![Box::<Maven>::default()],
    names_tests_in_reports: true,
    ..TestRunner::PLAIN
};

#[derive(Default)]
struct Maven {
    /// Maven prints the compiler's errors twice.
    has_listed_errors: bool,
}

impl OutputReader for Maven {
    fn line(&mut self, line: &str, record: &mut RunnerLog) {
        let Some(text) =
            ["[INFO] ", "[WARNING] ", "[ERROR] "].iter().find_map(|level| line.strip_prefix(level))
        else {
            return;
        };
        if text.starts_with("Tests run: ") && !text.contains("Time elapsed") {
            let failed = number_after(text, "Failures:") + number_after(text, "Errors:");
            record.summary(Some(Counts::out_of(
                number_after(text, "run:"),
                failed,
                number_after(text, "Skipped:"),
            )));
        } else if matches!(text, "Tests are skipped." | "No tests to run.") {
            record.summary(Some(Counts::default()));
        } else if text.contains("The forked VM terminated without properly saying goodbye")
            && !record.is_open()
        {
            record.start(StartSign::Certain);
        } else if text == "BUILD FAILURE" {
            if record.is_open() && record.run().start != StartSign::Certain {
                record.summary(None);
            }
            self.has_listed_errors = true;
        } else if let Some((path, rest)) =
            text.split_once(":[").filter(|_| line.starts_with("[ERROR]") && !self.has_listed_errors)
        {
            // `/shop/src/test/java/CartTest.java:[12,5] cannot find symbol`
            let mut test = PrintedTest::new(Group::File(path.to_owned()), "", TestStatus::NotLoaded);
            test.why.say(rest.split_once("] ").map_or(rest, |(_, message)| message));
            test.why.at(Some((path.to_owned(), number_after(text, ":["))));
            if path.ends_with(".java") {
                record.add_once(test);
            }
        }
    }

    fn end(&mut self, _rest: &str, record: &mut RunnerLog) {
        // With `-q`, no line closes the compiler's errors.
        if record.is_open() && record.run().start != StartSign::Certain {
            record.summary(None);
        }
    }
}
