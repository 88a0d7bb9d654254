//! Java, Kotlin, Scala and Groovy, built with Maven or Gradle. Both keep installed packages outside the project.

mod gradle;
mod lexer;
mod maven;

use super::description::*;
use crate::file_path::file_name;

const ENDINGS: &[&str] = &["java", "kt", "scala", "groovy"];

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    endings: ENDINGS,
    lexer: lexer::pieces,
    tests: TestFiles {
        // The source sets besides `src/test`.
        paths: r"(.+/)?src/(it|testFixtures|[a-z]\w*Test)/(java|kotlin|scala|groovy|resources)/.+",
        // For a project with folders of its own.
        declaration_in: |name| {
            let (stem, ending) = name.rsplit_once('.')?;
            let has_the_name = stem.starts_with("Test")
                || ["Test", "Tests", "TestCase", "IT", "Spec"].iter().any(|end| stem.ends_with(end));
            (has_the_name && ENDINGS.contains(&ending))
                .then_some(r"^\s*@(?:\w*Test|TestFactory)\b | \bextends\s+TestCase\b")
        },
        code_folders: "src/main",
        ..TestFiles::NONE
    },
    settings: SettingsFiles {
        with_own_version: "gradle.properties",
        with_versions: "gradle.lockfile gradle-wrapper.properties maven-wrapper.properties",
        names: &[
            r"testng.*\.xml | junit-platform\.properties",
            r"checkstyle.*\.xml | (pmd|spotbugs|findbugs).*\.xml | detekt.*\.(ya?ml|xml)",
        ],
        // Maven adds what these hold to every command.
        paths: &[r"(.+/)?\.mvn/(maven\.config|jvm\.config|extensions\.xml)"],
        ..SettingsFiles::NONE
    },
    syntax: Syntax {
        test: r#"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b
                (?s:.*?)\b(?:void|fun|def|\w+<[^(\n]*>)\s+(`[^`\n]+`|\w+)
            | \bvoid\s+(test\w*)\s*\(\s*\) | (?:^|[^.\w])(?:test|it|should)\s*\(\s*"([^"\n]*)"#,
        group: r"\bclass\s+(\w+)",
        definition: r"\b(?:class|interface|enum|record|object|fun|def)\s+(\w+)
            | \b(?:public|protected|private|static)\ [\w<>\[\],.?\ ]*\ (\w+)\(",
        import: r"^import\s",
        ..Syntax::NONE
    },
    signs: Signs {
        title: r"@Test\s+(?:public\s+)?(?:void|fun)\s+(\w+)",
        skip: r"@(?:[\w.]+\.)?(?:Ignore\w*|Disabled\w*|Enabled\w+|PendingFeature|Tag|Category)\b | \benabled\s*=\s*false
            | \b(?:assum(?:e[A-Z]\w*|ingThat)|Assumptions\.abort)\s*\( | \b(?:SkipException|TestAbortedException)\b",
        exit: r"\bSystem\s*\.\s*exit\b | \bexitProcess\b | \bsys\.exit\b | \bgetRuntime\(\)\s*\.\s*(?:exit|halt)\b",
        under_test: r#""(?:org\.)?(?:junit|testng|surefire|gradle\.test)\b | "org\.apache\.maven\.surefire"#,
    },
    suppressions: Suppressions {
        in_comments: r"NOSONAR | NOPMD | CHECKSTYLE\s*[:.]\s*OFF | ktlint-disable | spotless:off | scalastyle:(?:off|ignore)
            | nosemgrep",
        in_code: r"(?<name>@(?:file:)?Suppress(?:Warnings|FBWarnings|Lint)?|@nowarn)\b(?:\s*\((?<rules>[^)]*)\))?",
        for_whole_file: "^@file:",
        without_rules: "^no(?:sonar|pmd)",
        ..Suppressions::NONE
    },
    shortcuts: Shortcuts {
        stub: r#"\bthrow\s+(?:new\s+)?\w+\(\s*"+ | \b(?<sure>TODO)\("#,
        swallowed_error: Shortcuts::EMPTY_CATCH,
        ..Shortcuts::NONE
    },
    grammar: None,
    manifests: &[
        maven::MANIFEST,
        gradle::BUILD_SCRIPT,
        gradle::OTHER_SCRIPT,
        PackageManifest {
            is_at: |path| file_name(path).ends_with(".versions.toml"),
            dependencies: gradle::catalogue,
            ..PackageManifest::NONE
        },
    ],
    commands: Commands {
        interpreters: &[Interpreter::new("java", "-ea -D* -X*", "-cp -classpath --class-path -p", "-jar")],
        package_managers: "mvn gradle",
        ..Commands::NONE
    },
    runners: &[maven::RUNNER, gradle::RUNNER],
    output: TaskOutput::NONE,
    installed: Installed {
        is_cache: |path| path.ends_with(".gradle") || path.ends_with(".kotlin"),
        build_output: "classes test-classes .gradle",
        path_variables: "CLASSPATH",
        shared_caches: &[
            SharedCache { programs: "mvn ./mvnw", places: "~/.m2/repository/ ~/.m2/wrapper/" },
            SharedCache {
                programs: "gradle ./gradlew",
                places: "${GRADLE_USER_HOME:-~/.gradle}/caches/ ${GRADLE_USER_HOME:-~/.gradle}/wrapper/
                ${GRADLE_USER_HOME:-~/.gradle}/daemon/ ${GRADLE_USER_HOME:-~/.gradle}/native/
                ${GRADLE_USER_HOME:-~/.gradle}/workers/ ${GRADLE_USER_HOME:-~/.gradle}/notifications/
                ${GRADLE_USER_HOME:-~/.gradle}/.tmp/ ${GRADLE_USER_HOME:-~/.gradle}/jdks/",
            },
        ],
        ..Installed::NONE
    },
    proposals: Proposals {
        kinds: &[
            ProjectKind {
                markers: "mvnw",
                gate: "./mvnw test",
                image: "maven:3-eclipse-temurin-21",
                ci_setup: "",
            },
            ProjectKind {
                markers: "pom.xml",
                gate: "mvn test",
                image: "maven:3-eclipse-temurin-21",
                ci_setup: "",
            },
            ProjectKind { markers: "gradlew", gate: "./gradlew test", image: "gradle:jdk21", ci_setup: "" },
            ProjectKind {
                markers: "*.gradle *.gradle.kts",
                gate: "gradle test",
                image: "gradle:jdk21",
                ci_setup: "",
            },
        ],
        ..Proposals::NONE
    },
};
