//! The places where source names a file: `#[path = "..."] mod` and `include!`.

use super::Reader;
use crate::ecosystem::rust::tokens::string_value;
use crate::imports::rust::syntax::{MODULE_FOLDER, PACKAGE_FOLDER, PathId, Role, Start};

/// An `include!` with a longer argument counts as computed.
const MOST_ARGUMENT_TOKENS: usize = 64;

fn join(folder: &str, path: &str) -> String {
    if path.starts_with('/') || (folder == "." && (path.starts_with("./") || path.starts_with("../"))) {
        path.to_owned()
    } else {
        format!("{folder}/{path}")
    }
}

/// The text that `concat!` makes of a literal.
fn concatenated_text(literal: &str) -> Option<String> {
    match literal.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        Some(character) => string_value(&format!("\"{character}\"")),
        None if literal.parse::<bool>().is_ok() => Some(literal.to_owned()),
        None => {
            literal.parse::<u64>().map(|number| number.to_string()).ok().or_else(|| string_value(literal))
        }
    }
}

impl Reader<'_> {
    fn add_file(&mut self, token: usize, specifier: String) -> PathId {
        self.add_path(self.tokens[token].span.clone(), Vec::new(), Role::File(specifier), Start::Name)
    }

    /// The current item's `#[path]` attributes, each as its token and a file specifier.
    fn take_path_attributes(&mut self) -> Vec<(usize, String)> {
        let tokens = std::mem::take(&mut self.bracket.item.path_attributes);
        // At the top of a file, the path counts from the file. In an inline module, it counts from the module.
        let folder = self.current_module().folder.as_str();
        let folder = if folder == MODULE_FOLDER { "." } else { folder };
        let specifier = |token| Some((token, join(folder, &string_value(self.text(token))?)));
        tokens.into_iter().filter_map(specifier).collect()
    }

    /// The files of `mod name;`, if they are not at the usual place.
    pub(super) fn module_files(&mut self, name: &str, name_token: usize) -> Vec<PathId> {
        let mut files = self.take_path_attributes();
        let folder = &self.current_module().folder;
        if files.is_empty() && (!folder.starts_with(MODULE_FOLDER) || folder.contains("..")) {
            files.push((name_token, format!("{folder}/{name}.rs")));
        }
        files.into_iter().map(|(token, specifier)| self.add_file(token, specifier)).collect()
    }

    pub(super) fn inline_module_folder(&mut self, name: &str) -> String {
        let mut folders = self.take_path_attributes().into_iter();
        let first = folders.next().map(|(_, folder)| folder);
        // Only the first is followed to its submodules, so each other one is a site itself.
        for (token, folder) in folders {
            self.add_file(token, format!("{folder}/mod.rs"));
        }
        first.unwrap_or_else(|| format!("{}/{name}", self.current_module().folder))
    }

    /// Looks at the `!(...)` after `include`, and leaves it to be read as any macro's argument.
    pub(super) fn include(&mut self) {
        if !matches!(self.text(self.at + 1), "(" | "[" | "{") {
            return;
        }
        let first = self.at + 2;
        let (mut end, mut depth) = (first, 0);
        while end < self.tokens.len().min(first + MOST_ARGUMENT_TOKENS) {
            match self.text(end) {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" if depth == 0 => break,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            end += 1;
        }
        if end == first {
            return;
        }
        let mut path = Some(String::new()).filter(|_| end < first + MOST_ARGUMENT_TOKENS);
        for index in first..end {
            let piece = match (self.before(index, 3), self.text(index)) {
                ("env", "\"CARGO_MANIFEST_DIR\"") => Some(PACKAGE_FOLDER.to_owned()),
                // The build says where this is, and it is usually what a build script wrote into `OUT_DIR`.
                ("env", variable) if variable.starts_with('"') => return,
                ("stringify", name) if self.before(index, 2) == "!" => Some(name.to_owned()),
                (_, "concat" | "stringify" | "env" | "std" | "core" | "::" | "!" | ",") => continue,
                (_, "(" | ")" | "[" | "]" | "{" | "}") => continue,
                (_, literal) => concatenated_text(literal),
            };
            path = path.zip(piece).map(|(path, piece)| path + &piece);
        }
        let role = match path {
            Some(path) if path.starts_with(PACKAGE_FOLDER) => Role::File(path),
            Some(path) => Role::File(join(".", &path)),
            None => Role::ComputedFile,
        };
        let span = self.tokens[first].span.start..self.tokens[end - 1].span.end;
        self.add_path(span, Vec::new(), role, Start::Name);
    }
}
