//! Turns the syntax tree of a script into simple commands. The grammar is Bash's, which takes in that of `sh`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::command::{Flow, SimpleCommand};
use crate::file_path::file_name;

/// The parser reports about every 100 steps. A script of 1 MB takes some 15,000 reports.
const MOST_REPORTS: usize = 50_000;
/// How many stages of a pipeline, changes of folder and redirections a command is told of.
const MOST_REMEMBERED: usize = 32;
const LONGEST_VALUE: usize = 4096;
/// Stands for an expansion while the quotes around it are taken off.
const PLACEHOLDER: char = '\u{fffc}';

pub fn commands(script: &str) -> Vec<SimpleCommand> {
    let script = script.replace("\r\n", "\n") + "\n";
    let Some(tree) = tree_of(&script) else { return Vec::new() };
    let mut walk = Walk { script: &script, variables: HashMap::new(), found: Vec::new() };
    // A long chain of `&&` is a deep tree, so there is no recursion.
    let mut waiting = vec![(tree.root_node(), Context::default())];
    while let Some((node, context)) = waiting.pop() {
        waiting.extend(walk.visit(node, context).into_iter().rev());
    }
    walk.found
}

fn tree_of(script: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut reports = 0..MOST_REPORTS;
    let mut progress =
        |_: &ParseState| reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
    let mut read = |at: usize, _| script.as_bytes().get(at..).unwrap_or_default();
    parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)))
}

/// What the statements around a node say about the commands in it.
#[derive(Clone, Default)]
struct Context<'t> {
    flow: Flow,
    /// Shared by the commands of one shell, so that a `cd` reaches those after it.
    folders: Rc<RefCell<Vec<String>>>,
    redirects: Vec<Node<'t>>,
    /// The grammar reads `a && b >log | c` as if the pipe and the redirection were those of `a && b`. This is
    /// the flow from before that pipe, which is the right one for `a`.
    flow_before_pipe: Option<Flow>,
    /// The variable of the innermost `for` loop, and its values.
    each: Option<Rc<(String, Vec<String>)>>,
}

impl Context<'_> {
    fn with(&self, change: impl FnOnce(&mut Flow)) -> Self {
        let mut context = Self { flow_before_pipe: None, ..self.clone() };
        change(&mut context.flow);
        context
    }

    fn in_subshell(self) -> Self {
        let folders = self.folders.borrow().clone();
        Self { folders: Rc::new(RefCell::new(folders)), flow_before_pipe: None, ..self }
    }
}

struct Walk<'s> {
    script: &'s str,
    variables: HashMap<String, String>,
    found: Vec<SimpleCommand>,
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn has_token(node: Node, token: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == token)
}

impl<'s> Walk<'s> {
    fn text(&self, node: Node) -> &'s str {
        self.script.get(node.byte_range()).unwrap_or_default()
    }

    /// Whether the node holds a syntax error, and is better read in pieces.
    fn is_misread(&self, node: Node) -> bool {
        let text = self.text(node).trim();
        if text.contains('\n') { node.is_error() } else { node.has_error() && text.contains(';') }
    }

    /// Notes the node if it is a command, and returns the nodes below it.
    fn visit<'t>(&mut self, node: Node<'t>, mut context: Context<'t>) -> Vec<(Node<'t>, Context<'t>)> {
        let inside = children(node);
        match node.kind() {
            "for_statement" => {
                self.note(node, &context);
                let name = field(node, "variable").first().map_or("", |name| self.text(*name)).to_owned();
                let values = field(node, "value")
                    .into_iter()
                    .flat_map(|value| self.words(value))
                    .take(MOST_REMEMBERED);
                context.each = Some(Rc::new((name, values.collect())));
                let stops_early = ["break", "exit 0"].iter().any(|word| self.text(node).contains(word));
                context = context.with(|flow| {
                    (flow.is_conditional, flow.may_be_a_retry) = (true, flow.may_be_a_retry || stops_early)
                });
            }
            "command" | "declaration_command" | "unset_command" | "test_command" | "variable_assignment" => {
                self.note_for_each_value(node, &context);
                let context = Context { redirects: Vec::new(), ..context.with(|_| {}) };
                // An assignment inside a command is no command, but its value may hold one.
                let parts = inside.into_iter().flat_map(|part| match part.kind() {
                    "variable_assignment" => children(part),
                    _ => vec![part],
                });
                return parts.map(|part| (part, context.clone())).collect();
            }
            // The grammar rejects a few valid scripts, and those of other shells, and then makes little of what follows.
            "ERROR" | "program" if self.is_misread(node) => {
                let text = self.text(node).trim().replace("\\\n", " ");
                for line in text.split(if text.contains('\n') { '\n' } else { ';' }) {
                    let flow = Flow { is_conditional: true, ..context.flow.clone() };
                    self.found.extend(commands(line).into_iter().map(|command| SimpleCommand {
                        flow: command.flow.clone().within(&flow),
                        ..command
                    }));
                }
                return Vec::new();
            }
            "list" => return self.list(node, &inside, context),
            "pipeline" => return self.pipeline(&inside, &context),
            "redirected_statement" => {
                let (body, redirects): (Vec<_>, Vec<_>) =
                    inside.into_iter().partition(|part| !part.kind().ends_with("_redirect"));
                let outside = context.with(|_| {});
                // What follows `<<END` on its line lies inside that redirection.
                let own = redirects
                    .iter()
                    .flat_map(|&redirect| [vec![redirect], field(redirect, "redirect")].concat());
                context.redirects.splice(..0, own);
                context.redirects.truncate(MOST_REMEMBERED);
                let body = body.into_iter().map(|part| (part, context.clone()));
                return body.chain(redirects.into_iter().map(|part| (part, outside.clone()))).collect();
            }
            "subshell" => context = context.in_subshell(),
            "command_substitution" | "process_substitution" => {
                let flow = Flow {
                    is_captured: true,
                    is_conditional: context.flow.is_conditional,
                    ..Flow::default()
                };
                context = Context { flow, redirects: Vec::new(), ..context.in_subshell() };
            }
            "negated_command" => context.flow.must_fail ^= true,
            "while_statement" => {
                context = context.with(|flow| (flow.is_conditional, flow.may_be_a_retry) = (true, true));
            }
            "if_statement" => {
                return self.branches(&inside, &context.with(|flow| flow.is_conditional = true));
            }
            "case_statement" | "c_style_for_statement" | "function_definition" => {
                context = context.with(|flow| flow.is_conditional = true);
            }
            _ => context.flow_before_pipe = None,
        }
        inside.into_iter().map(|part| (part, context.clone())).collect()
    }

    /// `if check; then exit 1; fi` asks for a failure, and `if ! check; then exit 1; fi` does not.
    fn branches<'t>(&self, parts: &[Node<'t>], context: &Context<'t>) -> Vec<(Node<'t>, Context<'t>)> {
        let Some((&condition, others)) = parts.split_first() else { return Vec::new() };
        let gives_up = others.iter().any(|&part| self.fails(part));
        let asked = context.with(|flow| flow.must_fail ^= gives_up || condition.kind() == "negated_command");
        [(condition, asked)].into_iter().chain(others.iter().map(|&part| (part, context.clone()))).collect()
    }

    fn fails(&self, statement: Node) -> bool {
        let text = self.text(statement);
        text == "false"
            || text.strip_prefix("exit ").is_some_and(|code| code.parse().is_ok_and(|code: u8| code != 0))
    }

    fn note_for_each_value(&mut self, node: Node, context: &Context) {
        let text = self.text(node);
        let is_used = |each: &&(String, Vec<String>)| {
            !each.1.is_empty()
                && [format!("${}", each.0), format!("${{{}", each.0)].iter().any(|it| text.contains(it))
        };
        let Some((name, values)) = context.each.as_deref().filter(is_used) else {
            return self.note(node, context);
        };
        for value in values {
            self.variables.insert(name.clone(), value.clone());
            self.note(node, context);
        }
    }

    fn list<'t>(
        &self,
        node: Node<'t>,
        parts: &[Node<'t>],
        mut right: Context<'t>,
    ) -> Vec<(Node<'t>, Context<'t>)> {
        let Some((&last, earlier)) = parts.split_last() else { return Vec::new() };
        let mut left = right.with(|_| {});
        if node.parent().is_some_and(|parent| parent.kind() == "redirected_statement") {
            left.redirects.clear();
        }
        if let Some(flow) = right.flow_before_pipe.take() {
            left.flow = flow;
        }
        if has_token(node, "||") {
            left.flow.failure_is_caught = true;
            (right.flow.is_conditional, right.flow.may_be_a_retry) = (true, true);
        }
        earlier.iter().map(|&part| (part, left.clone())).chain([(last, right)]).collect()
    }

    fn pipeline<'t>(&self, stages: &[Node<'t>], context: &Context<'t>) -> Vec<(Node<'t>, Context<'t>)> {
        let program = |stage: &Node| {
            let first_word = self.text(*stage).split_whitespace().next();
            file_name(first_word.unwrap_or_default()).to_owned()
        };
        let place = |(index, &stage): (usize, &Node<'t>)| {
            let mut own = context.clone();
            if index + 1 < stages.len() {
                own.flow
                    .piped_into
                    .splice(..0, stages[index + 1..].iter().take(MOST_REMEMBERED).map(program));
                own.flow.piped_into.truncate(MOST_REMEMBERED);
                own.redirects.clear();
            }
            own.flow_before_pipe = Some(context.flow.clone());
            (stage, own)
        };
        stages.iter().enumerate().map(place).collect()
    }

    fn note(&mut self, node: Node, context: &Context) {
        let keyword = node.child(0).map(|keyword| self.text(keyword));
        let (keyword, parts) = match node.kind() {
            "command" => (None, children(node)),
            "variable_assignment" => (None, vec![node]),
            "for_statement" => (keyword, field(node, "value")),
            "test_command" => return self.note_line(keyword, &leaves(node), context),
            _ => (keyword, children(node)),
        };
        // The grammar sometimes runs one line into the next, as after `a=1 b=2`.
        let script = self.script;
        let on_one_line = |one: &Node, next: &Node| {
            !script
                .get(one.end_byte()..next.start_byte())
                .unwrap_or_default()
                .replace("\\\n", "")
                .contains('\n')
        };
        let lines = Vec::from_iter(parts.chunk_by(on_one_line));
        let Some((last, earlier)) = lines.split_last() else { return self.note_line(keyword, &[], context) };
        let mut keyword = keyword;
        for line in earlier {
            self.note_line(keyword.take(), line, &Context { redirects: Vec::new(), ..context.clone() });
        }
        self.note_line(keyword, last, context);
    }

    fn note_line(&mut self, keyword: Option<&str>, parts: &[Node], context: &Context) {
        let mut command = SimpleCommand { flow: context.flow.clone(), ..SimpleCommand::default() };
        command.folders = context.folders.borrow().clone();
        let (mut words, mut redirects) =
            (Vec::from_iter(keyword.map(str::to_owned)), context.redirects.clone());
        let only_assigns = keyword.is_some() || parts.iter().all(|part| part.kind() == "variable_assignment");
        for &part in parts {
            match part.kind() {
                "variable_assignment" => {
                    let assignment = self.assignment(part, only_assigns);
                    if words.is_empty() { command.prefix.push(assignment) } else { words.push(assignment) }
                }
                kind if kind.ends_with("_redirect") => redirects.push(part),
                _ => {
                    command.is_expanded |= self.is_expanded(part);
                    words.extend(self.words(part));
                }
            }
        }
        for redirect in redirects {
            // The grammar takes the words after a redirection for part of it.
            let mut targets = field(redirect, "destination").into_iter();
            let file = targets.next().map(|target| self.word(target));
            words.extend(targets.chain(field(redirect, "argument")).flat_map(|word| self.words(word)));
            if has_token(redirect, "<") {
                command.reads.extend(file);
            } else if !has_token(redirect, ">&") && !has_token(redirect, "<&") {
                command.writes.extend(file);
            }
        }
        if !words.is_empty() {
            command.program = words.remove(0);
            command.arguments = words;
        }
        if matches!(&*command.program, "cd" | "pushd") && command.folders.len() < MOST_REMEMBERED {
            context.folders.borrow_mut().extend(command.operands().next().map(str::to_owned));
        } else if command.program == "popd" || (command.program == "cd" && command.has_argument("-")) {
            context.folders.borrow_mut().pop();
        }
        self.found.push(command);
    }

    /// `NAME=value`. It `lasts` if it is for the rest of the script, and not for one command.
    fn assignment(&mut self, node: Node, lasts: bool) -> String {
        let name = node.child_by_field_name("name").map_or("", |name| self.text(name));
        let value = node.child_by_field_name("value").map(|value| self.word(value)).unwrap_or_default();
        if lasts && value.len() <= LONGEST_VALUE && !has_token(node, "+=") {
            self.variables.insert(name.to_owned(), value.clone());
        }
        format!("{name}={value}")
    }

    /// A variable without quotes may hold several words.
    fn words(&self, node: Node) -> Vec<String> {
        let node = if node.kind() == "command_name" { node.child(0).unwrap_or(node) } else { node };
        match self.value_of(node).filter(|value| !value.contains(['$', '`'])) {
            Some(value) => value.split_whitespace().map(str::to_owned).collect(),
            None => vec![self.word(node)],
        }
    }

    fn is_expanded(&self, word: Node) -> bool {
        let mut waiting = vec![word];
        while let Some(part) = waiting.pop() {
            let is_expanded = match part.kind() {
                "word" => self.text(part).contains(['*', '?', '{']) || self.text(word).starts_with("~/"),
                kind => {
                    (kind.ends_with("expansion") || kind.ends_with("substitution"))
                        && self.value_of(part).is_none()
                }
            };
            if is_expanded {
                return true;
            }
            waiting.extend(
                children(part).into_iter().filter(|_| matches!(part.kind(), "concatenation" | "string")),
            );
        }
        false
    }

    /// For `${PYTHON:-python3}` this is the default, which is a guess, since the environment may set the variable.
    fn value_of(&self, expansion: Node) -> Option<&str> {
        let name = self.text(expansion).trim_start().strip_prefix('$')?;
        let name = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
        let (name, default) =
            name.split_once(":-").map_or((name, None), |(name, default)| (name, Some(default)));
        self.variables
            .get(name)
            .map(String::as_str)
            .or(default.filter(|it| !it.is_empty() && !it.contains(['"', '\''])))
    }

    fn word(&self, node: Node) -> String {
        let mut expansions = Vec::new();
        let mut waiting = vec![node];
        while let Some(part) = waiting.pop() {
            match part.kind() {
                "concatenation" | "string" => waiting.extend(children(part).into_iter().rev()),
                kind if kind.ends_with("expansion") || kind.ends_with("substitution") => {
                    expansions.push(part)
                }
                _ => {}
            }
        }
        let (mut quoted, mut at) = (String::new(), node.start_byte());
        for expansion in &expansions {
            // Inside quotes, the grammar counts the space before an expansion as part of it.
            let start = expansion.end_byte() - self.text(*expansion).trim_start().len();
            quoted += self.script.get(at..start).unwrap_or_default();
            quoted.push(PLACEHOLDER);
            at = expansion.end_byte();
        }
        quoted += self.script.get(at..node.end_byte()).unwrap_or_default();
        let quoted = if node.kind() == "ansi_c_string" { &quoted[1..] } else { &quoted };
        let plain = shlex::split(quoted).map_or(quoted.to_owned(), |words| words.join(" "));
        let values =
            expansions.iter().map(|&part| self.value_of(part).unwrap_or(self.text(part).trim_start()));
        plain
            .split(PLACEHOLDER)
            .zip(values.chain(std::iter::repeat("")))
            .flat_map(<[&str; 2]>::from)
            .collect()
    }
}

/// The words of a test, such as `[ -f a ]`.
fn leaves(test: Node) -> Vec<Node> {
    let (mut leaves, mut waiting) = (Vec::new(), vec![test]);
    while let Some(node) = waiting.pop() {
        if node == test || node.kind().ends_with("_expression") {
            waiting.extend(children(node).into_iter().rev());
        } else {
            leaves.push(node);
        }
    }
    leaves
}
