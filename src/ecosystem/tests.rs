//! What must hold for every ecosystem.

use proptest::prelude::*;

use super::description::Syntax;
use super::lexing::Lexed;
use super::programs::GatePrograms;
use super::{ALL, manifest_at, of_source, patterns};

#[test]
fn every_pattern_compiles() {
    for it in ALL {
        let (signs, suppressions) = (&it.signs, &it.suppressions);
        let in_source = [signs.title, signs.skip, signs.exit, signs.under_test, suppressions.in_code];
        let others = [it.tests.stems, suppressions.in_comments];
        let Syntax { test, group, definition, import, switch_off, .. } = it.syntax;
        for pattern in
            in_source.into_iter().chain(others).chain([test, group, definition, import, switch_off.0])
        {
            assert!(!patterns::regex(pattern).is_match(""), "{pattern} matches any text");
        }
    }
}

#[test]
fn comments_are_told_from_strings() {
    for (path, text) in [
        ("a.js", "a = '// no' + `/* ${ {b: `//`}.b } // no` + /[/']\\//.source / 2 // yes"),
        ("a.jsx", "<p>Don't see https://a.example</p> // yes"),
        ("a.py", "a = '# no' + \"\"\"\n# no \" \n\"\"\" + f'{b}# no' # yes"),
        ("a.go", "a := `\n// no \\` + string('\"') // yes"),
        ("a.rs", "fn a<'a>(b: &'a u8) { ('\"', '\\'', r#\"\" // no\\\"#, \"\n// no\") } // yes"),
        ("a.java", "a('\"', \"// no\", \"\"\"\n// no \"\n\"\"\"); // yes"),
        ("a.cs", "A(@\"c:\\\", @\"\"\"// no\", \"\"\"\n// no\n\"\"\"); // yes"),
        ("a.rb", "a = \"#{b[\"'\"]} # no\" + <<~TEXT\n  it's # no\nTEXT\nb =~ /#'/ && %w[it's #] # yes"),
        ("a.php", "<p>It's</p><?php #[A]\n$a = '# no' . <<<'TEXT'\n it's // no\n TEXT; // yes"),
        ("a.sh", "echo $# ${#a} 'b # no\\' a#b # yes"),
    ] {
        let comments = Lexed::new(text, of_source(path).unwrap().lexer).comments;
        let comments = Vec::from_iter(comments.into_iter().map(|range| &text[range]));
        assert!(matches!(comments[..], ["// yes" | "# yes"]), "{text}: {comments:?}");
    }
}

#[test]
fn each_kind_of_list_of_dependencies_is_read() {
    for (path, text, expected) in [
        (
            "a/package.json",
            r#"{"dependencies": {"ky": "^1"}, "devDependencies": {"@a/b": "2"}}"#,
            "ky ^1; @a/b 2",
        ),
        (
            "Cargo.toml",
            "[dependencies]\na = '1'\n[target.'cfg(unix)'.dev-dependencies]\nb = {git = 'u', features = ['x']}",
            "a 1; b u",
        ),
        (
            "pyproject.toml",
            "[project]\ndependencies = ['A_b >= 1']\n[dependency-groups]\nd = ['c', {include-group = 'e'}]\n[tool.poetry.group.t.dependencies]\nf = '^2'",
            "a-b >=1; c ; f ^2",
        ),
        (
            "requirements/dev.txt",
            "# x\r\na==1 \\\r\n  --hash=sha256:0\r\ngit+https://h/r  # y\r\n",
            "a ==1; git+https://h/r ",
        ),
        (
            "go.mod",
            "module m\nrequire a v1\nrequire (\n\tb v2 // indirect\n)\nexclude (\n\tc v3\n)\n",
            "a v1; b v2",
        ),
        (
            "pom.xml",
            "<project><dependencies><dependency><groupId>a</groupId><artifactId>b</artifactId><version>1</version></dependency></dependencies></project>",
            "a:b 1",
        ),
        (
            "build.gradle.kts",
            "dependencies {\n  api(\"a:b:1\") // \"c:d:2\"\n  testImplementation 'e:f'\n}",
            "a:b 1; e:f ",
        ),
        (
            "libs.versions.toml",
            "[versions]\nv = '1'\n[libraries]\na = { module = 'a:b', version.ref = 'v' }\nc = 'c:d:2'",
            "a:b 1; c:d 2",
        ),
        ("Gemfile", "gem 'a', '~> 1' # why\n# gem 'b'\n  gem(\"c\", git: \"u\")", "a ~> 1; c git: u"),
        (
            "build.gradle",
            "plugins { id 'a.b' version '1' }\napi group: 'c', name: 'd', version: '2'",
            "a.b 1; c:d 2",
        ),
        ("a.gemspec", "s.add_dependency 'a', '>= 1'", "a >= 1"),
        ("composer.json", r#"{"require": {"a/b": "^1"}, "require-dev": {"c/d": "2"}}"#, "a/b ^1; c/d 2"),
        (
            "A.csproj",
            r#"<Project><ItemGroup><PackageReference Include="A" Version="1" /></ItemGroup></Project>"#,
            "A 1",
        ),
    ] {
        let entries = (manifest_at(path).unwrap().dependencies)(text).unwrap();
        let found = Vec::from_iter(entries.iter().map(|entry| format!("{} {}", entry.name, entry.wanted)));
        assert_eq!(found.join("; "), expected, "{path}");
    }
    assert!(
        (manifest_at("package.json").unwrap().dependencies)("{").is_none()
            && manifest_at("notes.txt").is_none()
    );
}

/// The test parts of a file, and a merge of two, for a gate that runs `frob`.
fn test_parts(path: &str, text: &str) -> String {
    match manifest_at(path) {
        Some(manifest) => manifest.test_parts.unwrap().test_parts(text, &programs()),
        None => (of_source(path).unwrap().tests.inline.unwrap().test_parts)(text),
    }
}

fn merge(path: &str, code: &str, tests: &str) -> String {
    match manifest_at(path) {
        Some(manifest) => manifest.test_parts.unwrap().merge(code, tests, &programs()),
        None => (of_source(path).unwrap().tests.inline.unwrap().merge)(code, tests),
    }
}

fn programs() -> GatePrograms {
    let mut programs = GatePrograms::default();
    programs.extend(["frob".to_owned()]);
    programs
}

#[test]
fn a_merge_has_one_sides_test_parts_and_the_rest_of_the_other() {
    for (path, template) in [
        (
            "package.json",
            r#"{"version": "CODE", "scripts": {"test": "TEST"}, "jest": {"a": "TEST"}, "frob": "TEST"}"#,
        ),
        ("deno.jsonc", r#"{"imports": {"a": "CODE"}, /* why */ "tasks": {"test": "TEST"}}"#),
        ("project.json", r#"{"tags": ["CODE"], "targets": {"test": {"command": "TEST"}}}"#),
        (
            "pyproject.toml",
            "[project]\nversion = 'CODE'\n[tool]\nuv.a = 'CODE'\npytest.ini_options.a = 'TEST'\nfrob.a = 'TEST'",
        ),
        (
            "Cargo.toml",
            "[package]\nversion = 'CODE'\nautotests = 'TEST'\nmetadata.frob = 'TEST'\n[[test]]\nname = 'TEST'",
        ),
        (
            "setup.cfg",
            "[tool:pytest]\naddopts =\n  [x]\n  TEST\n[metadata]\nversion = CODE\n[frob]\na = TEST",
        ),
        ("composer.json", r#"{"require": {"a/b": "CODE"}, "scripts": {"test": "TEST"}}"#),
        (
            "pom.xml",
            "<?xml version='1.0'?><project><version>CODE</version><properties><skipTests>TEST</skipTests>\
            <testng.version>CODE</testng.version></properties><build><plugins>\
            <plugin><artifactId>maven-jar-plugin</artifactId><version>CODE</version></plugin>\
            <plugin><artifactId>maven-surefire-plugin</artifactId><configuration><a>TEST</a></configuration></plugin>\
            </plugins></build></project>",
        ),
        (
            "build.gradle",
            "version = 'CODE'\nsubprojects {\n dependencies { testImplementation 'CODE' }\n test {\n exclude 'TEST'\n }\n}\n\
            tasks.named('test')\n  .configure { TEST }",
        ),
        (
            "A.csproj",
            "<Project><PropertyGroup><Version>CODE</Version><NoWarn>TEST</NoWarn></PropertyGroup></Project>",
        ),
        (".editorconfig", "[*.cs]\nindent_size = CODE\ndotnet_diagnostic.CA1.severity = TEST"),
        ("a.rs", "fn a() { CODE }\n#[cfg(test)]\nmod tests { TEST }\nmod b { #[test] fn c() { TEST } }"),
        ("a.rs", "//! ```\n//! TEST\n//! ```\nimpl A {\n/// ```\n/// TEST\n/// ```\nfn a() { CODE } }"),
    ] {
        let file = |code: &str, test: &str| template.replace("CODE", code).replace("TEST", test);
        let (old, new) = (file("old_code", "old_test"), file("new_code", "new_test"));
        assert_eq!(test_parts(path, &old), test_parts(path, &file("new_code", "old_test")), "{path}");
        let merged = merge(path, &new, &old);
        assert_eq!(test_parts(path, &merged), test_parts(path, &old), "{merged}");
        for (word, like) in [("new_code", &new), ("old_test", &old), ("old_code", &new), ("new_test", &old)] {
            assert_eq!(merged.matches(word).count(), like.matches(word).count(), "{word} in {merged}");
        }
    }
}

#[test]
fn a_test_part_comes_back_with_what_stood_around_it() {
    let plain = "<project><version>2</version><build/></project>";
    let with_profile = "<project><version>1</version><profiles><profile><id>ci</id><properties><a>1</a>\
        <skipTests>true</skipTests></properties></profile></profiles></project>";
    let merged = merge("pom.xml", plain, with_profile).replace('\n', "");
    let expected = "<project><version>2</version><profiles><profile><id>ci</id><properties>\
        <skipTests>true</skipTests></properties></profile></profiles><build/></project>";
    assert_eq!(merged, expected);
    assert_eq!(test_parts("pom.xml", &merge("pom.xml", with_profile, plain)), "");
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn blanking_keeps_every_offset_and_line(text in r#"(<<A|A|<\?php|\?>|%w|=begin|[ré'"`/*#$@f\{\}\[\]\\=\n ]){0,40}"#) {
        for ecosystem in ALL {
            let code = Lexed::new(&text, ecosystem.lexer).code();
            prop_assert_eq!(code.len(), text.len());
            prop_assert!(code.match_indices('\n').eq(text.match_indices('\n')));
        }
    }

    #[test]
    fn broken_files_are_read_without_a_panic(
        texts in prop::array::uniform2(r##"(#\[test\]|#\[cfg\(test\)\]|mod a|impl|use|fn|/// ```|::|test|</?a/?>|</?skip>|[#!\[\]{}();,"=éa \n]){0,24}"##)
    ) {
        for path in ["package.json", "Cargo.toml", "setup.cfg", "a.rs", "pom.xml", "build.gradle", "a.csproj"] {
            merge(path, &texts[0], &texts[1]);
            prop_assert_eq!(&merge(path, &texts[0], &texts[0]), &texts[0]);
        }
    }
}
