//! Which imports a name stands for at one place. A function may have an import or a variable of its own.

use foldhash::HashMap;
use tree_sitter::Node;

use super::statement::Binding;
use super::words;

const SCOPES: [&str; 7] = [
    "module",
    "function_definition",
    "lambda",
    "list_comprehension",
    "set_comprehension",
    "dictionary_comprehension",
    "generator_expression",
];

/// For one name.
pub struct Scopes<'t, 's> {
    source: &'t str,
    root: Node<'t>,
    name: &'t str,
    /// By the id of a scope's node, as is `uses`.
    imports: HashMap<usize, Vec<&'t Binding<'s>>>,
    uses: HashMap<usize, Use>,
}

/// What a scope does with the name, other than importing it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Reads,
    Assigns,
    /// With `global` or `nonlocal`.
    Shares,
}

impl<'t, 's> Scopes<'t, 's> {
    /// `bindings` all give the same name.
    pub fn new(source: &'t str, root: Node<'t>, bindings: &'t [Binding<'s>]) -> Self {
        let (imports, uses) = Default::default();
        let mut scopes = Self { source, root, name: &bindings[0].name, imports, uses };
        for binding in bindings {
            let owner =
                scopes.around(binding.at).into_iter().find(|scope| scopes.use_in(*scope) != Use::Shares);
            scopes.imports.entry(owner.unwrap_or(root).id()).or_default().push(binding);
        }
        scopes
    }

    /// Empty if the name is that of a variable there, and `None` if nothing around that place gives the name.
    pub fn imports_seen_from(&mut self, at: usize) -> Option<Vec<&'t Binding<'s>>> {
        self.around(at).into_iter().find_map(|scope| {
            let imports = self.imports.get(&scope.id()).cloned();
            imports.or_else(|| (self.use_in(scope) == Use::Assigns).then(Vec::new))
        })
    }

    /// The innermost first.
    fn around(&self, at: usize) -> Vec<Node<'t>> {
        let word = self.root.descendant_for_byte_range(at, at + 1).unwrap_or(self.root);
        let nodes = std::iter::successors(Some(self.root), |node| node.child_with_descendant(word));
        // In `def f(os=os.name)`, the default is worked out before the parameter exists.
        let is_inside = |scope: &Node| {
            scope.child_by_field_name("parameters").is_none()
                || scope.child_by_field_name("body").is_some_and(|body| body.start_byte() <= at)
        };
        let mut scopes =
            Vec::from_iter(nodes.filter(|node| SCOPES.contains(&node.kind()) && is_inside(node)));
        scopes.reverse();
        scopes
    }

    fn use_in(&mut self, scope: Node) -> Use {
        *self.uses.entry(scope.id()).or_insert_with(|| use_in(self.source, scope, self.name))
    }
}

fn use_in(source: &str, scope: Node, name: &str) -> Use {
    let mut found = Use::Reads;
    // Each has whether it is something that is assigned to.
    let mut open = vec![(scope, false)];
    while let Some((node, is_target)) = open.pop() {
        let mut cursor = node.walk();
        let mut has_child = cursor.goto_first_child();
        while has_child {
            let (child, field) = (cursor.node(), cursor.field_name());
            has_child = cursor.goto_next_sibling();
            let is_target = match (node.kind(), field) {
                ("parameters" | "lambda_parameters" | "as_pattern_target" | "case_pattern", _)
                | ("assignment" | "for_statement" | "for_in_clause", Some("left"))
                | ("named_expression", Some("name")) => true,
                ("dotted_name", _) => is_target && node.child_count() == 1,
                ("attribute" | "subscript", _) | (_, Some("type" | "value")) => false,
                _ => is_target,
            };
            let text = &source[child.byte_range()];
            match child.kind() {
                "identifier" if is_target && text == name => found = found.max(Use::Assigns),
                "global_statement" | "nonlocal_statement"
                    if words::all(text).into_iter().any(|it| &text[it] == name) =>
                {
                    found = Use::Shares;
                }
                kind if SCOPES.contains(&kind) || kind == "class_definition" => {}
                _ => open.push((child, is_target)),
            }
        }
    }
    found
}
