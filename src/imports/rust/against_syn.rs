//! On the crates that Gantry is built from, the reader finds the paths that `syn` finds, at the same places.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

use super::syntax::{Role, Start};
use super::{confirm, reader};

/// Between them, they use macros, `cfg`, the 2015 edition and much of the grammar.
const SAMPLE: &[&str] =
    &["serde_core", "rayon-core", "tempfile", "either", "globset", "memchr", "signal-hook"];

#[derive(Default)]
struct Expected {
    /// Each with the offset at which it starts.
    paths: BTreeSet<(usize, String)>,
    /// The arguments of macros and attributes. There `syn` finds only those that parse as expressions.
    unparsed: Vec<Range<usize>>,
}

impl Expected {
    fn use_tree(&mut self, tree: &syn::UseTree, start: usize, mut names: Vec<String>) {
        let last = match tree {
            syn::UseTree::Path(path) => {
                names.push(path.ident.unraw().to_string());
                return self.use_tree(&path.tree, start, names);
            }
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.use_tree(item, item.span().byte_range().start, names.clone());
                }
                return;
            }
            syn::UseTree::Name(name) => name.ident.unraw().to_string(),
            syn::UseTree::Rename(rename) => rename.ident.unraw().to_string(),
            syn::UseTree::Glob(_) => "*".to_owned(),
        };
        if last != "self" || names.is_empty() {
            names.push(last);
        }
        self.paths.insert((start, names.join("::")));
    }

    /// The path up to its first generic arguments, and at most `length` segments of it.
    fn path(&mut self, path: &syn::Path, length: usize) {
        let mut names = Vec::new();
        for segment in path.segments.iter().take(length) {
            names.push(segment.ident.unraw().to_string());
            if !segment.arguments.is_none() {
                break;
            }
        }
        if names.len() > 1 && names[0] != "Self" {
            let first = path.leading_colon.map_or(path.segments[0].ident.span(), |colons| colons.spans[0]);
            self.paths.insert((first.byte_range().start, names.join("::")));
        }
        visit::visit_path(self, path);
    }

    /// In `<T as a::B>::C`, the path is `a::B`.
    fn qualified_path(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path) {
        qself.inspect(|qself| self.visit_qself(qself));
        self.path(path, qself.map_or(usize::MAX, |qself| qself.position));
    }

    fn arguments(&mut self, delimiter: &syn::MacroDelimiter, tokens: proc_macro2::TokenStream) {
        let (syn::MacroDelimiter::Paren(syn::token::Paren { span })
        | syn::MacroDelimiter::Brace(syn::token::Brace { span })
        | syn::MacroDelimiter::Bracket(syn::token::Bracket { span })) = delimiter;
        self.unparsed.push(span.join().byte_range());
        let parser = Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        for expression in syn::parse::Parser::parse2(parser, tokens).iter().flatten() {
            self.visit_expr(expression);
        }
    }
}

impl Visit<'_> for Expected {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        item.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        let first = item.leading_colon.map_or(item.tree.span(), |colons| colons.spans[0]);
        self.use_tree(&item.tree, first.byte_range().start, Vec::new());
    }

    fn visit_item_extern_crate(&mut self, item: &syn::ItemExternCrate) {
        let name = if item.ident == "self" { "crate".to_owned() } else { item.ident.unraw().to_string() };
        self.paths.insert((item.ident.span().byte_range().start, name));
        visit::visit_item_extern_crate(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.path(path, usize::MAX);
    }

    fn visit_type_path(&mut self, node: &syn::TypePath) {
        self.qualified_path(node.qself.as_ref(), &node.path);
    }

    fn visit_expr_path(&mut self, node: &syn::ExprPath) {
        node.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        self.qualified_path(node.qself.as_ref(), &node.path);
    }

    fn visit_vis_restricted(&mut self, _: &syn::VisRestricted) {}

    fn visit_macro(&mut self, node: &syn::Macro) {
        self.visit_path(&node.path);
        self.arguments(&node.delimiter, node.tokens.clone());
    }

    fn visit_meta_list(&mut self, node: &syn::MetaList) {
        self.visit_path(&node.path);
        self.arguments(&node.delimiter, node.tokens.clone());
    }

    fn visit_token_stream(&mut self, tokens: &proc_macro2::TokenStream) {
        self.unparsed.push(tokens.span().byte_range());
    }
}

/// The number of paths in the file, and the differences.
fn compare(file: &Path) -> (usize, Vec<String>) {
    let source = crate::text::decode(&std::fs::read(file).unwrap()).into_owned();
    let Ok(parsed) = syn::parse_str::<syn::File>(&source) else { return (0, Vec::new()) };
    let mut expected = Expected::default();
    expected.visit_file(&parsed);
    proc_macro2::extra::invalidate_current_thread_spans();

    let mut found = BTreeSet::new();
    let tree = std::cell::LazyCell::new(|| confirm::parse(&source));
    for path in reader::read(&source).unwrap().paths.iter().filter(|path| !path.segments.is_empty()) {
        let entry =
            (path.span.start, path.segments.join("::") + if path.role == Role::Glob { "::*" } else { "" });
        let is_real = match (path.start == Start::AfterAngle).then(|| tree.as_ref()) {
            None => true,
            Some(Some(tree)) => confirm::starts_path(tree, path.span.start),
            // The path stays a suspect. It is `Item::new` in `<T>::Item::new`, which names no crate.
            Some(None) => expected.paths.contains(&entry) || !super::standard::is_capitalized(&entry.1),
        };
        if is_real {
            found.insert(entry);
        }
    }
    let is_parsed =
        |(offset, _): &&(usize, String)| !expected.unparsed.iter().any(|range| range.contains(offset));
    let missed = expected.paths.difference(&found).map(|path| ("missed", path));
    let invented = found.difference(&expected.paths).filter(is_parsed).map(|path| ("invented", path));
    let describe = |(what, (offset, path)): (&str, &(usize, String))| {
        format!("{what} {path} at {}:{}", file.display(), source[..*offset].matches('\n').count() + 1)
    };
    (expected.paths.len(), missed.chain(invented).map(describe).collect())
}

fn source_files(is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let arguments = ["metadata", "--format-version=1", "--offline", "--filter-platform=host-tuple"];
    let output =
        Command::new(env!("CARGO")).args(arguments).current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let (mut waiting, mut files) = (Vec::new(), Vec::new());
    for package in metadata["packages"].as_array().unwrap() {
        if package["source"].is_string() && is_wanted(package["name"].as_str().unwrap()) {
            waiting.push(Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap().to_owned());
        }
    }
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            files.push(path);
        }
    }
    files
}

/// With `GANTRY_TEST_ALL_CRATES` set, it reads every crate. That takes minutes, and for the deepest expressions
/// `syn` needs `RUST_MIN_STACK=500000000`.
#[test]
fn every_path_in_real_crates_is_the_one_that_syn_finds() {
    let reads_all = std::env::var_os("GANTRY_TEST_ALL_CRATES").is_some();
    let files = source_files(|name| reads_all || SAMPLE.contains(&name));
    let (counts, differences): (Vec<usize>, Vec<Vec<String>>) =
        files.iter().map(|file| compare(file)).unzip();
    let paths: usize = counts.iter().sum();
    println!("{paths} paths in {} files", files.len());
    assert!(paths > 3_000, "the sample has only {paths} paths");
    assert_eq!(differences.concat(), Vec::<String>::new());
}
