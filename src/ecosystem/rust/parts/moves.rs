//! Inline tests follow the code that they test. Where that code lies in another file on the side that gives the
//! code, the tests would not compile in their own.

use std::collections::{BTreeSet, HashSet};

use super::items::{Block, Item, code_of};
use super::test_parts;
use crate::ecosystem::mixed::BothSides;
use crate::ecosystem::outline::words_of;
use crate::ecosystem::rust::cargo_test::module_for_tests_from;

/// The names of the functions in the test parts.
fn test_functions(text: &str) -> BTreeSet<String> {
    let code = code_of(&test_parts(text));
    let words = words_of(&code);
    words.windows(2).filter(|pair| pair[0] == "fn").map(|pair| pair[1].to_owned()).collect()
}

/// Rewrites each file's `tests`, so that a test stands in the file where `code` has what it tests.
pub fn follow_code(files: &mut [BothSides]) {
    if files.len() < 2 {
        return;
    }
    for from in 0..files.len() {
        // From `a.rs` to `a/mod.rs`, the module stays the same.
        let module = files[from].path.trim_end_matches(".rs").trim_end_matches("/mod");
        let is_same_module = |file: &BothSides| {
            file.code.is_some()
                && [".rs", "/mod.rs"].iter().any(|end| file.path.strip_suffix(end) == Some(module))
        };
        if let Some(to) = files.iter().position(is_same_module).filter(|_| files[from].code.is_none()) {
            files[to].tests = std::mem::take(&mut files[from].tests);
        }
    }
    let outlines = Vec::from_iter(files.iter().map(Outline::of));
    let mut arrivals = vec![String::new(); files.len()];
    for (from, file) in files.iter_mut().enumerate() {
        if !outlines[from].lost_tests.is_empty() {
            file.tests =
                Departure { file, outline: &outlines[from], outlines: &outlines }.send(&mut arrivals);
        }
    }
    for (file, arrived) in files.iter_mut().zip(arrivals) {
        file.tests += &arrived;
    }
}

type Key = (String, String);

/// What a file has lost and gained, going from the side of the tests to that of the code.
struct Outline {
    lost_items: BTreeSet<Key>,
    gained_items: BTreeSet<Key>,
    lost_tests: BTreeSet<String>,
    gained_tests: BTreeSet<String>,
    /// The words in its imports on the side of the code.
    imported: HashSet<String>,
    /// The imports of its test module on the side of the code, which know where things are now.
    test_imports: String,
}

impl Outline {
    fn of(file: &BothSides) -> Self {
        let texts = [file.tests.as_str(), file.code.as_deref().unwrap_or_default()];
        let codes = texts.map(code_of);
        let blocks = [0, 1].map(|side| Block::parse(texts[side], &codes[side]));
        let [old_items, new_items] =
            blocks.each_ref().map(|block| BTreeSet::from_iter(block.items.iter().filter_map(key_of_code)));
        let [old_tests, new_tests] = texts.map(test_functions);
        let imports =
            blocks[1].items.iter().find_map(test_module).into_iter().flat_map(|(_, body)| body.items);
        let own_imports = blocks[1].items.iter().filter(|item| item.keyword == "use");
        Self {
            imported: own_imports.flat_map(|item| words_of(item.code)).map(str::to_owned).collect(),
            lost_items: &old_items - &new_items,
            gained_items: &new_items - &old_items,
            lost_tests: &old_tests - &new_tests,
            gained_tests: &new_tests - &old_tests,
            test_imports: imports.filter(|item| item.keyword == "use").map(|item| whole(&item)).collect(),
        }
    }
}

/// A file that has lost tests.
struct Departure<'a> {
    file: &'a BothSides,
    outline: &'a Outline,
    outlines: &'a [Outline],
}

impl Departure<'_> {
    /// Adds what leaves to the `arrivals` of each file, and returns what stays.
    fn send(&self, arrivals: &mut [String]) -> String {
        let code = code_of(&self.file.tests);
        let block = Block::parse(&self.file.tests, &code);
        let mut stays = block.head.to_owned();
        for item in &block.items {
            if let Some((opening, body)) = test_module(item) {
                let places = Vec::from_iter(body.items.iter().map(|test| self.place_of_test(test)));
                if places.iter().all(Option::is_none) {
                    stays += &whole(item);
                    continue;
                }
                let tests = body.items.iter().zip(&places).filter(|(test, _)| test.holds_tests());
                for place in BTreeSet::from_iter(tests.map(|(_, place)| *place)) {
                    let module = part_of_module(opening, &body, |index| places[index] == place);
                    match place {
                        Some(to) => arrivals[to] += &self.wrapped(&module, to),
                        None => stays += &module,
                    }
                }
            } else if let Some(to) = self.place_of_test(item) {
                arrivals[to] += &self.wrapped(&whole(item), to);
            } else if let Some(to) = key_of_code(item).and_then(|key| self.place_of_code(&key)) {
                // It brings the examples in its comments, or is itself a helper of tests.
                arrivals[to] += &whole(item);
            } else {
                stays += &whole(item);
            }
        }
        stays + block.tail
    }

    fn place_of_code(&self, key: &Key) -> Option<usize> {
        let is_lost = self.outline.lost_items.contains(key);
        self.outlines.iter().position(|other| is_lost && other.gained_items.contains(key))
    }

    /// `None` for a test that stays, and for anything that is no test.
    fn place_of_test(&self, test: &Item) -> Option<usize> {
        if !test.holds_tests() || !(test.is_test_part() || test.keyword == "mod") {
            return None;
        }
        let names = if test.keyword == "fn" { [test.name.clone()].into() } else { test_functions(test.text) };
        if names.is_disjoint(&self.outline.lost_tests) {
            return None;
        }
        let has_its_code = |other: &Outline| {
            self.file.code.is_none() || !other.gained_items.is_disjoint(&self.outline.lost_items)
        };
        let has_the_test = |other: &Outline| !other.gained_tests.is_disjoint(&names) && has_its_code(other);
        // A test that was deleted or renamed goes where the code that it names went, unless its file imports that.
        self.outlines.iter().position(has_the_test).or_else(|| {
            let mut words = HashSet::<&str>::from_iter(words_of(test.code));
            words.retain(|word| !self.outline.imported.contains(*word));
            let mut named = self.outline.lost_items.iter().filter(|(_, name)| words.contains(&**name));
            named.find_map(|key| self.place_of_code(key))
        })
    }

    /// A test's id holds its module, and must stay the same for its results to be compared. So the tests go
    /// into a module whose name tells the reader of the results where they come from.
    fn wrapped(&self, tests: &str, to: usize) -> String {
        // The hash keeps apart the modules of several files, and several test modules of one.
        let name = module_for_tests_from(&module_path(&self.file.path), &crate::text::sha256(tests)[..8]);
        let imports = &self.outlines[to].test_imports;
        format!(
            "\n#[cfg(test)]\n#[allow(warnings, clippy::all, clippy::pedantic)]\nmod {name} {{\nuse super::*;{imports}{tests}\n}}\n"
        )
    }
}

/// A module with those of its tests that `keep` accepts by their index, and the helpers that they may need.
fn part_of_module(opening: &str, body: &Block, keep: impl Fn(usize) -> bool) -> String {
    let is_helper_function = |item: &Item| item.keyword == "fn" && !item.holds_tests();
    let mut is_kept = Vec::from_iter(
        (body.items.iter().enumerate())
            .map(|(index, item)| if item.holds_tests() { keep(index) } else { !is_helper_function(item) }),
    );
    // A helper of the other tests may call code that is not here.
    loop {
        let kept = body.items.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept);
        let words: HashSet<&str> = kept.flat_map(|(item, _)| words_of(item.code)).collect();
        let is_missing = |(item, is_kept): (&Item, &bool)| {
            !is_kept && is_helper_function(item) && words.contains(&*item.name)
        };
        let Some(index) = body.items.iter().zip(&is_kept).position(is_missing) else { break };
        is_kept[index] = true;
    }
    let mut module = format!("\n#[allow(unused)]\n{opening}{}", body.head);
    for (item, _) in body.items.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept) {
        // A list of the parent's names may hold some that are now elsewhere.
        let lists_parents_names = item.keyword == "use"
            && item.name.strip_prefix("super::{").is_some_and(|names| !names.contains("::"))
            && !item.code.contains(" as ");
        module += &if lists_parents_names { "\nuse super::*;".to_owned() } else { whole(item) };
    }
    module + "\n}"
}

fn test_module<'t>(item: &Item<'t>) -> Option<(&'t str, Block<'t>)> {
    item.body().filter(|_| item.keyword == "mod" && item.is_test_part() && item.holds_tests())
}

fn key_of_code(item: &Item) -> Option<Key> {
    let is_code = !matches!(item.keyword, "use" | "mod" | "") && !item.holds_tests();
    is_code.then(|| (item.keyword.to_owned(), item.name.clone()))
}

fn whole(item: &Item) -> String {
    format!("\n{}{}", item.lead, item.text)
}

/// The modules from a crate's root down to the file, by Cargo's usual layout.
fn module_path(path: &str) -> Vec<&str> {
    let names = Vec::from_iter(path.trim_end_matches(".rs").split('/'));
    let below_source = &names[names.iter().rposition(|name| *name == "src").map_or(0, |at| at + 1)..];
    match below_source {
        ["lib" | "main"] | ["bin", _] | ["bin", _, "main"] => Vec::new(),
        ["bin", _, modules @ .., "mod"] | ["bin", _, modules @ ..] | [modules @ .., "mod"] | modules => {
            modules.to_vec()
        }
    }
}
