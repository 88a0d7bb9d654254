//! `use a::{b, c::{self, d as e}, f::*};` gives a path for each name that it brings in.

use super::{MOST_SEGMENTS, Reader};
use crate::imports::rust::syntax::{Glob, Item, Role, Start};

/// The path up to some point of the tree.
#[derive(Clone)]
struct Branch<'s> {
    segments: Vec<&'s str>,
    start: Start,
    /// Whether a macro's variable stands in it. The segments then end before the variable.
    has_variable: bool,
}

impl<'s> Reader<'s> {
    /// Stops at the first token that cannot be part of the tree.
    pub(super) fn use_tree(&mut self) {
        let mut groups = vec![Branch { segments: Vec::new(), start: Start::Name, has_variable: false }];
        while let Some(group) = groups.last() {
            let first_token = self.at;
            let branch = self.extend_branch(group.clone());
            if self.take("{") {
                groups.push(branch);
                continue;
            }
            self.leaf(branch, first_token);
            while groups.len() > 1 && self.take("}") {
                groups.pop();
            }
            if groups.len() == 1 || !self.take(",") {
                break;
            }
        }
        // The braces that are still open will be closed by the caller.
        for _ in 1..groups.len() {
            let super::Bracket { scope, is_in_macro, is_transparent, .. } = self.bracket;
            self.enter(super::Bracket { scope, is_in_macro, is_transparent, ..Default::default() });
        }
    }

    fn extend_branch(&mut self, mut branch: Branch<'s>) -> Branch<'s> {
        if self.take("::") && branch.segments.is_empty() {
            branch.start = Start::Global;
        }
        loop {
            let has_sign = self.take("$") || self.take("#");
            let Some(name) = self.take_name() else { return branch };
            branch.has_variable |= has_sign && name != "crate";
            if !branch.has_variable && branch.segments.len() < MOST_SEGMENTS {
                branch.segments.push(name);
            }
            if !self.take("::") {
                return branch;
            }
        }
    }

    fn leaf(&mut self, Branch { mut segments, start, has_variable }: Branch<'s>, first_token: usize) {
        let is_glob = self.take("*") && !has_variable;
        if self.at == first_token {
            return;
        }
        let span = self.span_from(first_token);
        let alias = if self.take("as") { self.take_name() } else { None };
        if segments.len() > 1 && segments.last() == Some(&"self") {
            segments.pop();
        }
        let Some(&last) = segments.last() else { return };
        let path = self.add_path(span, segments, if is_glob { Role::Glob } else { Role::Use }, start);
        if is_glob {
            let glob = Glob { path, is_public: self.bracket.item.is_public };
            self.syntax.scopes[self.bracket.scope].globs.push(glob);
        } else if !has_variable {
            self.declare(alias.unwrap_or(last), Item::Import(path));
        }
    }
}
