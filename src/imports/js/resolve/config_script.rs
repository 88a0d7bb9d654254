//! Reads aliases from a config that is a script, such as `vite.config.ts`, without running it.

use std::collections::HashMap;

use tree_sitter::Node;

use crate::imports::grammar;

/// Calls nest no deeper than this in a path that people write.
const DEEPEST_CALL: usize = 8;

/// A value is `None` if only running the script would tell it. Paths count from the script's folder.
#[derive(Debug, Default)]
pub struct ScriptSettings {
    pub aliases: Vec<Alias>,
    /// The settings that move a framework's folders: `files.lib`, `files.src` and `srcDir`.
    pub folders: HashMap<String, Option<String>>,
}

#[derive(Debug)]
pub struct Alias {
    pub name: String,
    pub value: Option<String>,
    /// In Vite's `resolve.alias`, a value such as `src/x` names a package. In SvelteKit's it is a path.
    pub is_under_resolve: bool,
}

/// Adds what `source` says to `written`. `None` if it may say something and cannot be parsed.
pub fn read(source: &str, written: &mut ScriptSettings) -> Option<()> {
    if !["alias", "files", "srcDir"].iter().any(|word| source.contains(word)) {
        return Some(());
    }
    let tree = grammar::parse(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, source)?;
    let script = Script(source);
    // Each node comes with the key of the nearest property around it.
    let mut pending = vec![(tree.root_node(), "")];
    while let Some((node, outer_key)) = pending.pop() {
        let mut key = outer_key;
        if let Some((own_key, value)) = script.property(node) {
            key = own_key;
            match (outer_key, key) {
                (_, "alias") => script.read_aliases(value, outer_key, written),
                ("files", "lib" | "src") => {
                    drop(written.folders.insert(format!("files.{key}"), script.value(value, 0)))
                }
                ("", "srcDir") => drop(written.folders.insert(key.to_owned(), script.value(value, 0))),
                _ => {}
            }
        }
        pending.extend(children(node).into_iter().rev().map(|child| (child, key)));
    }
    Some(())
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

struct Script<'s>(&'s str);

impl<'s> Script<'s> {
    fn text(&self, node: Node) -> &'s str {
        &self.0[node.byte_range()]
    }

    /// The key and the value of `a: b`, or of the short form `a`.
    fn property<'t>(&self, node: Node<'t>) -> Option<(&'s str, Node<'t>)> {
        match node.kind() {
            "pair" => {
                let key = self.text(node.child_by_field_name("key")?).trim_matches(['"', '\'']);
                Some((key, node.child_by_field_name("value")?))
            }
            "shorthand_property_identifier" => Some((self.text(node), node)),
            _ => None,
        }
    }

    /// `list` is `{ name: value }`, or `[{ find: name, replacement: value }]`.
    fn read_aliases(&self, list: Node, outer_key: &str, written: &mut ScriptSettings) {
        for item in children(list) {
            let entry = if list.kind() == "array" {
                let fields =
                    HashMap::<_, _>::from_iter(children(item).into_iter().filter_map(|it| self.property(it)));
                let name = fields.get("find").and_then(|name| self.value(*name, 0));
                name.zip(fields.get("replacement").copied())
            } else {
                self.property(item).map(|(name, value)| (name.to_owned(), value))
            };
            if let Some((name, value)) = entry {
                let is_under_resolve = outer_key == "resolve";
                written.aliases.push(Alias { name, value: self.value(value, 0), is_under_resolve });
            }
        }
    }

    /// A plain string, or a path that is put together from plain strings with Node's own functions.
    fn value(&self, node: Node, depth: usize) -> Option<String> {
        let text = self.text(node);
        match node.kind() {
            _ if depth > DEEPEST_CALL => None,
            _ if matches!(text, "__dirname" | "import.meta.dirname" | "process.cwd()") => {
                Some(".".to_owned())
            }
            "string" | "template_string" if !text.contains('\\') && !text.contains("${") => {
                Some(text.get(1..text.len() - 1)?.to_owned())
            }
            "member_expression" if text.ends_with(".pathname") => {
                self.value(node.child_by_field_name("object")?, depth + 1)
            }
            "call_expression" | "new_expression" => {
                let callee =
                    node.child_by_field_name("function").or(node.child_by_field_name("constructor"))?;
                let arguments = children(node.child_by_field_name("arguments")?);
                let parts = match (self.text(callee).trim_start_matches("path."), &arguments[..]) {
                    ("URL", [path, base]) if self.text(*base) == "import.meta.url" => vec![*path],
                    ("resolve" | "join" | "fileURLToPath" | "url.fileURLToPath", _) => arguments,
                    _ => return None,
                };
                let parts: Option<Vec<String>> =
                    parts.iter().map(|part| self.value(*part, depth + 1)).collect();
                Some(format!("./{}", parts?.join("/")))
            }
            _ => None,
        }
    }
}
