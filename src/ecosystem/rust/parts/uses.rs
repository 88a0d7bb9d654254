//! A test module often takes names from its parent with `use super::*`. If the parent no longer imports one
//! of them, the tests must bring the import along.

use std::collections::HashSet;

use super::items::Item;
use crate::ecosystem::outline::words_of;
use crate::text;

/// The imports that `theirs` has, that its tests may need, and that `ours` lacks.
pub fn missing(ours: &[&Item], theirs: &[Item]) -> String {
    let mut taken: HashSet<String> = ours.iter().map(|item| item.name.clone()).collect();
    taken.extend(ours.iter().flat_map(|item| paths(item)).map(|path| bound_name(&path).to_owned()));
    let tests = theirs.iter().filter(|item| item.is_test_part());
    let mentioned: HashSet<&str> = tests.flat_map(|item| words_of(item.code)).collect();
    let mut missing = String::new();
    for path in
        theirs.iter().filter(|item| !item.is_test_part() && !item.has_attribute("#[cfg(")).flat_map(paths)
    {
        let name = bound_name(&path);
        // The standard library is always there, and a trait of it is used without being named.
        let is_standard = matches!(words_of(&path)[..], ["std" | "core", ..]);
        let is_needed = mentioned.contains(name) || (is_standard && !mentioned.is_empty());
        if is_needed && name != "*" && taken.insert(name.to_owned()) {
            missing += &format!("\n#[cfg(test)]\n#[allow(unused_imports)]\nuse {path};");
        }
    }
    missing
}

fn bound_name(path: &str) -> &str {
    path.rsplit([':', ' ']).next().unwrap_or(path)
}

/// `use a::{b, c::{self, d}};` has the paths `a::b`, `a::c` and `a::c::d`.
fn paths(item: &Item) -> Vec<String> {
    let Some((_, tree)) = item.code.split_once("use ").filter(|_| item.keyword == "use") else {
        return Vec::new();
    };
    let (mut prefixes, mut paths) = (Vec::new(), Vec::new());
    for piece in tree.split_inclusive(['{', '}', ',', ';']) {
        let segment = text::collapse_whitespace(piece.trim_end_matches(['{', '}', ',', ';']));
        if piece.ends_with('{') {
            prefixes.push(segment);
            continue;
        }
        if !segment.is_empty() {
            paths.push((prefixes.concat() + &segment).replace("::self", ""));
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}
