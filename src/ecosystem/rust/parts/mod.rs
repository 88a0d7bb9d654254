//! The test parts of a Rust file: items under `#[cfg(test)]`, `#[test]` functions, and examples in doc comments.

mod examples;
mod items;
pub mod moves;
mod uses;

use std::collections::{HashMap, HashSet, VecDeque};

use crate::ecosystem::outline::words_of;
use crate::ecosystem::source_text::text_of;
use crate::file_path::{file_name, folder_of};
use crate::finding::Result;
use crate::git::Snapshot;
use items::{Block, Item, code_of};

/// Code that tests would otherwise never see. A merge lets them see it.
const HIDDEN_FROM_TESTS: &str = "#[cfg(not(test))]";

pub fn test_parts(text: &str) -> String {
    fn collect(block: &Block, parts: &mut String) {
        *parts += &examples::of(block.head);
        for item in &block.items {
            *parts += &examples::of(item.lead);
            if item.is_test_part() {
                *parts += item.text;
                parts.push('\n');
            } else if let Some((_, body)) = item.body() {
                collect(&body, parts);
            }
        }
    }
    let mut parts = String::new();
    collect(&Block::parse(text, &code_of(text)), &mut parts);
    parts
}

pub fn merge(code: &str, tests: &str) -> String {
    if test_parts(code) == test_parts(tests) {
        return code.to_owned();
    }
    merge_blocks(&Block::parse(code, &code_of(code)), &Block::parse(tests, &code_of(tests)))
}

type Key<'i> = (&'i str, &'i str);

/// The items of one block, looked up by key.
struct Side<'i> {
    code: HashMap<Key<'i>, VecDeque<&'i Item<'i>>>,
    tests: HashMap<Key<'i>, &'i Item<'i>>,
}

impl<'i> Side<'i> {
    fn of(block: &'i Block) -> Self {
        let mut side = Self { code: HashMap::new(), tests: HashMap::new() };
        for item in &block.items {
            if item.is_test_part() {
                side.tests.insert(item.key(), item);
            } else {
                side.code.entry(item.key()).or_default().push_back(item);
            }
        }
        side
    }
}

fn merge_blocks(ours: &Block, theirs: &Block) -> String {
    let (our_side, mut their_side) = (Side::of(ours), Side::of(theirs));
    let our_code = ours.items.iter().filter(|item| !item.is_test_part());
    let used_by_code: HashSet<&str> = our_code.flat_map(|item| words_of(item.code)).collect();
    let kept =
        Vec::from_iter(ours.items.iter().filter(|item| stays(item, &our_side, &their_side, &used_by_code)));
    let kept_keys: HashSet<Key> = kept.iter().map(|item| item.key()).collect();

    // A macro must be defined before it is used, so each test part follows the item that it followed before.
    let (mut following, mut last, mut previous) =
        (HashMap::<Option<Key>, String>::new(), String::new(), None);
    let mut after = kept.clone();
    for item in &theirs.items {
        if !item.is_test_part() {
            previous = Some(item.key()).filter(|key| kept_keys.contains(key)).or(previous);
        } else if !(item.is_unique() && kept_keys.contains(&item.key())) {
            let place = if item.holds_tests() { &mut last } else { following.entry(previous).or_default() };
            *place += &format!("\n{}{}", item.lead, item.text);
            after.push(item);
        }
    }

    let mut merged = examples::merge(ours.head, theirs.head);
    merged += &following.remove(&None).unwrap_or_default();
    merged.push('\n');
    for item in kept {
        let counterpart = their_side.code.get_mut(&item.key()).and_then(VecDeque::pop_front);
        merged += &merge_items(item, counterpart);
        merged += &following.remove(&Some(item.key())).unwrap_or_default();
    }
    merged + &uses::missing(&after, &theirs.items) + &last + ours.tail
}

/// Whether one of our items is part of the merge.
fn stays(item: &Item, ours: &Side, theirs: &Side, used_by_code: &HashSet<&str>) -> bool {
    let key = item.key();
    if !item.is_test_part() {
        // A test that lost its attribute gives way to the test. A helper that became real code stays.
        let is_switched_off = item.has_attribute("#[cfg(") && !item.has_attribute(HIDDEN_FROM_TESTS);
        let replaces = |test: &&Item| item.is_unique() && (test.holds_tests() || is_switched_off);
        let were_twins = theirs.code.contains_key(&key) && theirs.tests.contains_key(&key);
        return were_twins || !theirs.tests.get(&key).is_some_and(replaces);
    }
    if item.holds_tests() || ours.code.contains_key(&key) || theirs.tests.contains_key(&key) {
        return false;
    }
    // Code that has since become a helper of tests, or a helper that our code calls when it is tested.
    let is_called =
        !matches!(item.keyword, "mod" | "macro_rules") && used_by_code.contains(item.name.as_str());
    theirs.code.contains_key(&key) || is_called
}

fn merge_items(ours: &Item, theirs: Option<&Item>) -> String {
    let lead = theirs.map_or(ours.lead.to_owned(), |theirs| examples::merge(ours.lead, theirs.lead));
    let text = match ours.body().filter(|_| !ours.is_test_part()) {
        Some((opening, body)) => {
            let their_body = theirs.and_then(Item::body).map_or(Block::parse("", ""), |(_, body)| body);
            format!("{opening}{}}}", merge_blocks(&body, &their_body))
        }
        None => ours.text.to_owned(),
    };
    if ours.has_attribute(HIDDEN_FROM_TESTS)
        && theirs.is_some_and(|item| !item.has_attribute(HIDDEN_FROM_TESTS))
    {
        return lead + &text.replacen(HIDDEN_FROM_TESTS, "", 1);
    }
    lead + &text
}

/// Whether the whole file is compiled only for tests, because it or a module above it is declared so.
pub fn is_test_module(files: &Snapshot, path: &str) -> Result<bool> {
    let text = text_of(files, path)?;
    if text.contains("#![cfg(") && Block::parse(&text, &code_of(&text)).is_test_only {
        return Ok(true);
    }
    let module = path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs")).unwrap_or(path);
    let (parent, name) = (folder_of(module), file_name(module));
    if matches!(name, "lib" | "main") || parent.is_empty() {
        return Ok(false);
    }
    for declarer in [".rs", "/mod.rs", "/lib.rs", "/main.rs"].map(|end| format!("{parent}{end}")) {
        let text = text_of(files, &declarer)?;
        let code = code_of(&text);
        let mut declarations = Block::parse(&text, &code).items;
        declarations.retain(|item| item.key() == ("mod", name));
        if !declarations.is_empty() {
            return Ok(declarations.iter().all(Item::is_test_part) || is_test_module(files, &declarer)?);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::collapse_whitespace;

    #[test]
    fn a_merge_defines_each_name_once() {
        for (code, tests, expected) in [
            ("fn a() { 2 }", "#[test] fn a() { 1 }", "#[test] fn a() { 1 }"),
            ("#[cfg(any())] mod tests;", "#[cfg(test)] mod tests;", "#[cfg(test)] mod tests;"),
            ("pub fn help() { 2 }", "#[cfg(test)] fn help() { 1 }", "pub fn help() { 2 }"),
            ("#[cfg(test)] fn help() { 2 }", "fn help() { 1 }", "#[cfg(test)] fn help() { 2 }"),
            ("#[cfg(test)] fn a() { 5 } #[cfg(not(test))] fn a() { 2 }", "fn a() { 1 }", "fn a() { 2 }"),
            ("impl A { fn a() {} }", "#[cfg(test)] impl A {}", "#[cfg(test)] impl A {} impl A { fn a() {} }"),
            ("const A: B = B { c: '}' }; #[cfg(all(unix, test))] mod t {}", "", "const A: B = B { c: '}' };"),
            ("#[cfg(any(test, unix))] fn a() {} #[test] fn b() {}", "", "#[cfg(any(test, unix))] fn a() {}"),
            (
                "use a::B;",
                "use a::{B, c::{self, D}, E}; #[test] fn t() { (B, D) }",
                "use a::B; #[cfg(test)] #[allow(unused_imports)] use a::c::D; #[test] fn t() { (B, D) }",
            ),
        ] {
            assert_eq!(collapse_whitespace(&merge(code, tests)), expected);
        }
    }
}
