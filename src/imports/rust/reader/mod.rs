//! Reads a file's [`Syntax`] from its tokens and brackets. It needs no grammar, so it also reads the inside
//! of macros, syntax that is newer than Gantry, and a file with a syntax error.

mod files;
mod use_tree;

use std::ops::Range;

use super::standard::{is_capitalized, is_keyword, is_standard_macro};
use super::syntax::*;
use crate::ecosystem::rust::tokens::{Kind, Token, tokens};

/// The most brackets that may be open at once.
const DEEPEST: usize = 1024;
/// The most bytes in a name, and in the path of an inline module. Both are copied for each use.
const LONGEST_NAME: usize = 1024;
/// Later segments of a path are dropped, since a group repeats the path before it for each of its names.
const MOST_SEGMENTS: usize = 64;

struct Reader<'s> {
    source: &'s str,
    tokens: Vec<Token>,
    /// The index of the next token.
    at: usize,
    bracket: Bracket,
    outer_brackets: Vec<Bracket>,
    syntax: Syntax<'s>,
}

/// What holds between a pair of brackets.
#[derive(Default)]
struct Bracket {
    content: Content,
    first_token: usize,
    scope: ScopeId,
    is_in_macro: bool,
    /// Whether what is declared here counts for the scope around the macro, as in `cfg_if!`.
    is_transparent: bool,
    item: ItemStart,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Content {
    #[default]
    Items,
    Variants,
    /// Of an `impl` or a trait. Their names are not in scope, not even among them.
    Members,
    Attribute,
    Other,
}

/// What has been read of the current item.
#[derive(Default)]
struct ItemStart {
    is_public: bool,
    has_cfg: bool,
    /// What its braces will hold, by its first keyword.
    body: Option<Content>,
    has_value: bool,
    /// The token of each `#[path = "..."]`.
    path_attributes: Vec<usize>,
}

/// `None` if the file is past a limit.
pub fn read(source: &str) -> Option<Syntax<'_>> {
    let file =
        LexicalScope { name: "self".to_owned(), folder: MODULE_FOLDER.to_owned(), ..LexicalScope::default() };
    let mut reader = Reader {
        source,
        tokens: tokens(source).filter(|token| token.kind != Kind::Comment).collect(),
        at: 0,
        bracket: Bracket::default(),
        outer_brackets: Vec::new(),
        syntax: Syntax { scopes: vec![file], ..Syntax::default() },
    };
    if reader.tokens.iter().any(|token| token.kind == Kind::Word && token.span.len() > LONGEST_NAME) {
        return None;
    }
    while reader.at < reader.tokens.len() {
        reader.step();
        let module = reader.current_module();
        if reader.outer_brackets.len() > DEEPEST || module.name.len().max(module.folder.len()) > LONGEST_NAME
        {
            return None;
        }
    }
    Some(reader.syntax)
}

impl<'s> Reader<'s> {
    /// The text of a token. It is empty past either end of the file.
    fn text(&self, index: usize) -> &'s str {
        self.tokens.get(index).map_or("", |token| &self.source[token.span.clone()])
    }

    fn before(&self, index: usize, distance: usize) -> &'s str {
        self.text(index.wrapping_sub(distance))
    }

    /// The token as a name, if it can be one.
    fn name(&self, index: usize) -> Option<&'s str> {
        let word =
            self.tokens.get(index).filter(|token| token.kind == Kind::Word).map(|_| self.text(index))?;
        (!is_keyword(word)).then(|| word.strip_prefix("r#").unwrap_or(word))
    }

    fn span_from(&self, first_token: usize) -> Range<usize> {
        self.tokens[first_token].span.start..self.tokens[self.at - 1].span.end
    }

    fn take(&mut self, text: &str) -> bool {
        let is_next = self.text(self.at) == text;
        self.at += usize::from(is_next);
        is_next
    }

    fn take_name(&mut self) -> Option<&'s str> {
        self.name(self.at).inspect(|_| self.at += 1)
    }

    /// Reads at least one token.
    fn step(&mut self) {
        let index = self.at;
        self.at += 1;
        match self.tokens[index].kind {
            Kind::Word => self.word(index),
            Kind::Separator => self.path(index),
            Kind::Mark(b'(' | b'[' | b'{') => self.open(index),
            Kind::Mark(b')' | b']' | b'}') => self.close(index),
            Kind::Mark(b';') => self.bracket.item = ItemStart::default(),
            Kind::Mark(b'=') => self.bracket.item.has_value = true,
            _ => {}
        }
    }

    fn word(&mut self, index: usize) {
        let word = self.text(index);
        if word != "crate" && matches!(self.before(index, 1), "$" | "#") {
            // A macro's variable, and the path that goes on from it. A keyword may name a variable too.
            while self.take("::") && self.take_name().is_some() {}
            return;
        }
        self.bracket.item.body = self.bracket.item.body.or(match word {
            "enum" => Some(Content::Variants),
            "impl" | "trait" => Some(Content::Members),
            "fn" => Some(Content::Other),
            _ => None,
        });
        match word {
            "pub" => self.visibility(),
            "use" => self.use_tree(),
            "extern" if self.take("crate") => self.extern_crate(),
            "mod" => self.module(),
            "struct" | "enum" | "trait" | "type" => self.named_item(Item::Type),
            "union" if self.name(self.at).is_some() => self.named_item(Item::Type),
            "fn" => self.named_item(Item::Value),
            "const" | "static" if self.text(self.at + 1) == ":" => self.named_item(Item::Value),
            "macro_rules" if self.take("!") => self.named_item(Item::Value),
            _ if is_keyword(word) => {}
            _ => self.path(index),
        }
    }

    /// The path in `pub(in crate::a)` imports nothing.
    fn visibility(&mut self) {
        self.bracket.item.is_public = true;
        if self.text(self.at) == "(" && self.text(self.at + 1) == "in" {
            self.at += 2;
            while self.take("::") || self.take_name().is_some() {}
            self.take(")");
        }
    }

    fn named_item(&mut self, item: Item) {
        if let Some(name) = self.take_name().filter(|_| self.bracket.content != Content::Members) {
            self.declare(name, item);
        }
    }

    fn declare(&mut self, name: &'s str, item: Item) {
        let Bracket { scope, is_transparent, item: ItemStart { is_public, has_cfg, .. }, .. } = self.bracket;
        let declaration = Declaration { item, is_public, is_conditional: has_cfg || is_transparent };
        self.syntax.scopes[scope].names.entry(name).or_default().push(declaration);
    }

    fn add_path(
        &mut self,
        span: Range<usize>,
        mut segments: Vec<&'s str>,
        role: Role,
        start: Start,
    ) -> PathId {
        segments.truncate(MOST_SEGMENTS);
        let Bracket { scope, is_in_macro, .. } = self.bracket;
        self.syntax.paths.push(Path { span, segments, role, start, scope, is_in_macro });
        self.syntax.paths.len() - 1
    }

    fn path(&mut self, first_token: usize) {
        self.at = first_token;
        let start = match (self.take("::"), self.before(first_token, 1)) {
            (false, _) => Start::Name,
            (true, ">") => Start::AfterAngle,
            (true, _) => Start::Global,
        };
        let Some(first) = self.take_name() else { return };
        let mut last = first;
        if self.text(self.at) == "::" && self.name(self.at + 1).is_some() {
            let mut segments = vec![first];
            while self.text(self.at) == "::"
                && let Some(name) = self.name(self.at + 1)
            {
                segments.push(name);
                (last, self.at) = (name, self.at + 2);
            }
            if first != "Self" {
                self.add_path(self.span_from(first_token), segments, Role::Code, start);
            }
        } else if start == Start::Name && self.may_be_imported(first_token, first) {
            let (span, scope) = (self.span_from(first_token), self.bracket.scope);
            self.syntax.lone_names.push(LoneName { name: first, span, scope });
        }
        if last == "include" && self.text(self.at) == "!" {
            self.include();
        }
    }

    /// Whether a name that stands alone may be an imported one, and not a variable, a field or a built-in.
    fn may_be_imported(&self, index: usize, name: &str) -> bool {
        if self.bracket.content == Content::Variants || self.before(index, 1) == "." {
            return false;
        }
        match self.text(index + 1) {
            _ if is_capitalized(name) => true,
            _ if self.bracket.content == Content::Attribute => false,
            "!" => !is_standard_macro(name) && self.text(index + 2) != "=",
            next => matches!(next, "(" | "::"),
        }
    }

    fn extern_crate(&mut self) {
        let first_token = self.at;
        let Some(name) = self.take_name() else { return };
        let segments = vec![if name == "self" { "crate" } else { name }];
        let path = self.add_path(self.span_from(first_token), segments, Role::ExternCrate, Start::Global);
        let alias = if self.take("as") { self.take_name() } else { None };
        self.declare(alias.unwrap_or(name), Item::Import(path));
    }

    fn module(&mut self) {
        let name_token = self.at;
        let Some(name) = self.take_name() else { return };
        if self.text(self.at) != "{" {
            let files = self.module_files(name, name_token);
            return self.declare(name, Item::FileModule(files));
        }
        let folder = self.inline_module_folder(name);
        let (id, parent) = (self.syntax.scopes.len(), self.bracket.scope);
        let path = format!("{}::{name}", self.current_module().name);
        self.syntax.scopes.push(LexicalScope {
            parent: Some(parent),
            module: id,
            name: path,
            folder,
            ..LexicalScope::default()
        });
        self.declare(name, Item::InlineModule(id));
        self.at += 1;
        self.enter(Bracket { scope: id, is_in_macro: self.bracket.is_in_macro, ..Bracket::default() });
    }

    fn current_module(&self) -> &LexicalScope<'s> {
        &self.syntax.scopes[self.syntax.scopes[self.bracket.scope].module]
    }

    fn open(&mut self, index: usize) {
        let Bracket { scope, is_in_macro, is_transparent, .. } = self.bracket;
        let mut inner =
            Bracket { content: Content::Other, scope, is_in_macro, is_transparent, ..Bracket::default() };
        let (previous, second_previous) = (self.before(index, 1), self.before(index, 2));
        let is_call = previous == "!" && self.name(index.wrapping_sub(2)).is_some();
        let opens_attribute =
            self.text(index) == "[" && (previous == "#" || (second_previous, previous) == ("#", "!"));
        if opens_attribute || self.bracket.content == Content::Attribute {
            (inner.content, inner.is_in_macro) = (Content::Attribute, true);
        } else if is_call || (self.before(index, 3), second_previous) == ("macro_rules", "!") {
            (inner.is_in_macro, inner.is_transparent) = (true, true);
            let is_item = self.bracket.content == Content::Items && !self.bracket.item.has_value;
            self.syntax.scopes[scope].calls_macros |= is_call && is_item;
            if matches!(self.text(index + 2), "," | ")") {
                self.syntax.macro_subjects.extend(self.name(index + 1));
            }
        } else if self.text(index) == "{" {
            inner.content = self.bracket.item.body.unwrap_or(Content::Other);
            if !is_transparent {
                inner.scope = self.syntax.scopes.len();
                let module = self.syntax.scopes[scope].module;
                self.syntax.scopes.push(LexicalScope {
                    parent: Some(scope),
                    module,
                    ..LexicalScope::default()
                });
            }
        }
        self.enter(inner);
    }

    fn enter(&mut self, inner: Bracket) {
        let outer = std::mem::replace(&mut self.bracket, Bracket { first_token: self.at, ..inner });
        self.outer_brackets.push(outer);
    }

    fn close(&mut self, index: usize) {
        let Some(outer) = self.outer_brackets.pop() else { return };
        let inner = std::mem::replace(&mut self.bracket, outer);
        if self.text(index) == "}" {
            self.bracket.item = ItemStart::default();
        } else if self.text(index) == "]" && self.before(inner.first_token, 2) == "#" {
            self.outer_attribute(inner.first_token..index);
        }
    }

    fn outer_attribute(&mut self, tokens: Range<usize>) {
        if !matches!(self.name(tokens.start), Some("cfg" | "cfg_attr" | "path")) {
            return;
        }
        for index in tokens {
            match (self.name(index), self.text(index + 1)) {
                (Some("cfg"), "(") => self.bracket.item.has_cfg = true,
                (Some("path"), "=") => self.bracket.item.path_attributes.push(index + 2),
                _ => {}
            }
        }
    }
}
