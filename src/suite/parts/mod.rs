//! Mixed files, which hold test parts beside code or dependencies.

mod ini;
pub mod rust;
mod tables;

use super::Role;
use crate::file_path::file_name;
pub use tables::Table;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mixed {
    Table(Table),
    /// setup.cfg and tox.ini.
    Ini,
    Rust,
}

impl Mixed {
    pub fn of(path: &str) -> Option<Self> {
        match file_name(path) {
            "package.json" => Some(Self::Table(Table::PackageJson)),
            "pyproject.toml" => Some(Self::Table(Table::Pyproject)),
            "Cargo.toml" => Some(Self::Table(Table::Cargo)),
            "setup.cfg" | "tox.ini" => Some(Self::Ini),
            name if name.ends_with(".rs") => Some(Self::Rust),
            _ => None,
        }
    }

    pub fn role(self) -> Role {
        if self == Self::Rust { Role::Test } else { Role::Config }
    }

    /// The test parts, as text to compare and to show. It is empty if there are none.
    pub fn test_parts(self, text: &str) -> String {
        match self {
            Self::Table(table) => table.test_parts(text),
            Self::Ini => ini::test_parts(text),
            Self::Rust => rust::test_parts(text),
        }
    }

    /// The file `code` with the test parts of `tests` in place of its own. A missing file is empty text.
    pub fn merge(self, code: &str, tests: &str) -> String {
        match self {
            Self::Table(table) => table.merge(code, tests),
            Self::Ini => ini::merge(code, tests),
            Self::Rust => rust::merge(code, tests),
        }
    }
}

pub fn lists_members(path: &str) -> bool {
    matches!(Mixed::of(path), Some(Mixed::Table(_)))
        || matches!(file_name(path), "pnpm-workspace.yaml" | "go.work")
}

/// The packages of a workspace, from a file that [`lists_members`].
pub fn workspace_members(path: &str, text: &str) -> Vec<String> {
    if let Some(Mixed::Table(table)) = Mixed::of(path) {
        return table.members(text);
    }
    let words = text.split_whitespace().map(|word| word.trim_matches(['\'', '"']));
    words.filter(|word| word.contains('/')).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_merge_has_one_sides_test_parts_and_the_rest_of_the_other() {
        for (path, template) in [
            ("package.json", r#"{"version": "CODE", "scripts": {"test": "TEST"}, "jest": {"a": "TEST"}}"#),
            (
                "pyproject.toml",
                "[project]\nversion = 'CODE'\n[tool]\nuv.a = 'CODE'\npytest.ini_options.a = 'TEST'",
            ),
            ("Cargo.toml", "[package]\nversion = 'CODE'\nautotests = 'TEST'\n[[test]]\nname = 'TEST'"),
            ("setup.cfg", "[tool:pytest]\naddopts =\n  [x]\n  TEST\n[metadata]\nversion = CODE"),
            ("a.rs", "fn a() { CODE }\n#[cfg(test)]\nmod tests { TEST }\nmod b { #[test] fn c() { TEST } }"),
            ("a.rs", "//! ```\n//! TEST\n//! ```\nimpl A {\n/// ```\n/// TEST\n/// ```\nfn a() { CODE } }"),
        ] {
            let mixed = Mixed::of(path).unwrap();
            let file = |code: &str, test: &str| template.replace("CODE", code).replace("TEST", test);
            let (old, new) = (file("old_code", "old_test"), file("new_code", "new_test"));
            assert_eq!(mixed.test_parts(&old), mixed.test_parts(&file("new_code", "old_test")), "{path}");
            let merged = mixed.merge(&new, &old);
            assert_eq!(mixed.test_parts(&merged), mixed.test_parts(&old), "{merged}");
            for (word, like) in
                [("new_code", &new), ("old_test", &old), ("old_code", &new), ("new_test", &old)]
            {
                assert_eq!(merged.matches(word).count(), like.matches(word).count(), "{word} in {merged}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn broken_files_are_read_without_a_panic(
            texts in prop::array::uniform2(r##"(#\[test\]|#\[cfg\(test\)\]|mod a|impl|use|fn|/// ```|::|[#!\[\]{}();,"=éa \n]){0,24}"##)
        ) {
            for path in ["package.json", "Cargo.toml", "setup.cfg", "a.rs"] {
                let mixed = Mixed::of(path).unwrap();
                mixed.merge(&texts[0], &texts[1]);
                prop_assert_eq!(&mixed.merge(&texts[0], &texts[0]), &texts[0]);
            }
        }
    }
}
