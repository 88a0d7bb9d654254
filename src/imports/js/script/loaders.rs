//! The calls that load a module: `require`, however it is reached, and whatever was made from it.
//!
//! A loader is followed into variables, within one file. It is not followed into a function's arguments,
//! its result, or an object.

use std::collections::{HashMap, HashSet};

use oxc_ast::AstKind;
use oxc_ast::ast::{Argument, AssignmentTarget, BindingPattern, ChainElement, Expression, Program};
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};

use super::mentions::HOLDERS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// A function that takes a specifier.
    Loader,
    /// `createRequire`, which gives a loader.
    Factory,
}

/// A name, and the scope that declares it. A global has none.
type Variable<'a> = (&'a str, Option<Span>);

#[derive(Default)]
struct Facts<'a> {
    ancestors: Vec<AstKind<'a>>,
    /// For each name, the scopes that declare it.
    scopes: HashMap<&'a str, Vec<Span>>,
    /// A variable's name where it is written, and what it is given.
    assignments: Vec<(&'a str, Span, Given<'a>)>,
    calls: Vec<(&'a Expression<'a>, &'a [Argument<'a>])>,
    roles: HashMap<Variable<'a>, Role>,
    /// The names in `roles`, since most names can be ruled out without their scope.
    names_with_roles: HashSet<&'a str>,
}

#[derive(Clone, Copy)]
enum Given<'a> {
    Value(&'a Expression<'a>),
    Role(Role),
}

/// Where the specifier stands, and its expression, which a spread of a variable does not show.
type Passed<'a> = (Span, Option<&'a Expression<'a>>);

/// What each call that loads a module is given for a specifier.
pub fn specifiers<'a>(program: &Program<'a>) -> Vec<Passed<'a>> {
    let mut facts = Facts::default();
    facts.visit_program(program);
    while facts.learn_roles() {}
    facts.calls.iter().filter_map(|(callee, arguments)| facts.specifier(callee, arguments)).collect()
}

/// These two names are rare enough to mean the same on any object.
fn role_by_name(name: &str) -> Option<Role> {
    match name {
        "createRequire" => Some(Role::Factory),
        "getBuiltinModule" => Some(Role::Loader),
        _ => None,
    }
}

fn role_of_property(object: &Expression, name: &str) -> Option<Role> {
    let holder = match object.get_inner_expression() {
        Expression::Identifier(identifier) => Some(identifier.name.as_str()),
        Expression::ImportMeta(_) => Some("meta"),
        other => member(other).map(|(_, name)| name),
    };
    if name == "require" && holder.is_some_and(|holder| HOLDERS.contains(&holder)) {
        Some(Role::Loader)
    } else {
        role_by_name(name)
    }
}

/// The object and the name in `a.b`, `a?.b` and `a["b"]`.
pub fn member<'a>(expression: &'a Expression<'a>) -> Option<(&'a Expression<'a>, &'a str)> {
    let member = match expression.get_inner_expression() {
        Expression::ChainExpression(chain) => chain.expression.member_expression(),
        other => other.as_member_expression(),
    }?;
    Some((member.object(), member.static_property_name()?))
}

fn first_element<'a>(list: &'a Expression<'a>) -> Option<&'a Expression<'a>> {
    let Expression::ArrayExpression(array) = list.get_inner_expression() else { return None };
    array.elements.first()?.as_expression()
}

impl<'a> Facts<'a> {
    /// True if another round may find more.
    fn learn_roles(&mut self) -> bool {
        let known = self.roles.len();
        for &(name, at, given) in &self.assignments {
            let role = match given {
                Given::Value(value) => self.role(value),
                Given::Role(role) => Some(role),
            };
            if let Some(role) = role {
                let variable = self.variable(name, at);
                self.roles.entry(variable).or_insert(role);
                self.names_with_roles.insert(name);
            }
        }
        self.roles.len() > known
    }

    fn variable(&self, name: &'a str, at: Span) -> Variable<'a> {
        let around = self.scopes.get(name).into_iter().flatten().filter(|scope| scope.contains_inclusive(at));
        (name, around.copied().min_by_key(|scope| scope.size()))
    }

    fn role(&self, expression: &'a Expression<'a>) -> Option<Role> {
        match expression.get_inner_expression() {
            Expression::Identifier(identifier) => match identifier.name.as_str() {
                "require" => Some(Role::Loader),
                name if self.names_with_roles.contains(name) => {
                    self.roles.get(&self.variable(name, identifier.span)).copied().or(role_by_name(name))
                }
                name => role_by_name(name),
            },
            Expression::SequenceExpression(list) => self.role(list.expressions.last()?),
            Expression::AssignmentExpression(assignment) => self.role(&assignment.right),
            Expression::ConditionalExpression(it) => {
                self.role(&it.consequent).or_else(|| self.role(&it.alternate))
            }
            Expression::LogicalExpression(it) if it.operator.is_and() => self.role(&it.right),
            Expression::LogicalExpression(it) => self.role(&it.right).or_else(|| self.role(&it.left)),
            Expression::CallExpression(call) => self.role_of_result(&call.callee),
            Expression::ChainExpression(chain)
                if let ChainElement::CallExpression(call) = &chain.expression =>
            {
                self.role_of_result(&call.callee)
            }
            other => member(other).and_then(|(object, name)| role_of_property(object, name)),
        }
    }

    fn role_of_result(&self, callee: &'a Expression<'a>) -> Option<Role> {
        match member(callee) {
            Some((function, "bind")) => self.role(function),
            _ => (self.role(callee)? == Role::Factory).then_some(Role::Loader),
        }
    }

    fn specifier(&self, callee: &'a Expression<'a>, arguments: &'a [Argument<'a>]) -> Option<Passed<'a>> {
        let method = member(callee);
        let (function, argument) = match method {
            Some((function, "call" | "apply")) => (function, arguments.get(1)?),
            // A browser's `window.require([...])` is an AMD loader, and fetches what is no part of the project.
            Some(_) if matches!(arguments.first()?, Argument::ArrayExpression(_)) => return None,
            _ => (callee, arguments.first()?),
        };
        let expression = match (argument, method) {
            (Argument::SpreadElement(spread), _) => first_element(&spread.argument),
            (_, Some((_, "apply"))) => {
                argument.as_expression().map(|list| first_element(list).unwrap_or(list))
            }
            _ => argument.as_expression(),
        };
        (self.role(function)? == Role::Loader).then_some((argument.span(), expression))
    }

    /// The scope of the name that is being declared. `None` for a name that hides no variable, as a type's.
    fn scope_of_binding(&self) -> Option<Span> {
        let is_function = |node: &&AstKind| {
            matches!(node, AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) | AstKind::Program(_))
        };
        let mut outwards = self.ancestors.iter().rev();
        while let Some(node) = outwards.next() {
            match node {
                AstKind::VariableDeclaration(it) if it.kind.is_var() => {
                    return outwards.find(is_function).map(GetSpan::span);
                }
                AstKind::Function(it) if it.is_expression() => return Some(it.span),
                AstKind::VariableDeclaration(_)
                | AstKind::FormalParameters(_)
                | AstKind::CatchParameter(_)
                | AstKind::ImportDeclaration(_)
                | AstKind::Function(_) => {
                    let is_export = |node: &&AstKind| {
                        matches!(node, AstKind::ExportDeclaration(_) | AstKind::ExportDefaultDeclaration(_))
                    };
                    return outwards.find(|node| !is_export(node)).map(GetSpan::span);
                }
                AstKind::Class(_)
                | AstKind::TSTypeParameter(_)
                | AstKind::BlockStatement(_)
                | AstKind::FunctionBody(_) => {
                    return None;
                }
                _ => {}
            }
        }
        None
    }

    fn declare(&mut self, pattern: &'a BindingPattern<'a>, value: &'a Expression<'a>) {
        match pattern {
            BindingPattern::BindingIdentifier(it) => {
                self.assignments.push((it.name.as_str(), it.span, Given::Value(value)));
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    if let Some(role) =
                        property.key.static_name().and_then(|key| role_of_property(value, &key))
                        && let Some(it) = property.value.get_binding_identifier()
                    {
                        self.assignments.push((it.name.as_str(), it.span, Given::Role(role)));
                    }
                }
            }
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Facts<'a> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::BindingIdentifier(it) => {
                let scope = self.scope_of_binding();
                self.scopes.entry(it.name.as_str()).or_default().extend(scope);
            }
            AstKind::VariableDeclarator(it) => {
                if let Some(value) = &it.init {
                    self.declare(&it.id, value);
                }
            }
            AstKind::AssignmentExpression(it) => {
                if let AssignmentTarget::AssignmentTargetIdentifier(left) = &it.left {
                    self.assignments.push((left.name.as_str(), left.span, Given::Value(&it.right)));
                }
            }
            AstKind::ImportSpecifier(it) => {
                if let Some(role) = role_by_name(&it.imported.name()) {
                    self.assignments.push((it.local.name.as_str(), it.local.span, Given::Role(role)));
                }
            }
            AstKind::CallExpression(it) => self.calls.push((&it.callee, &it.arguments)),
            AstKind::NewExpression(it) => self.calls.push((&it.callee, &it.arguments)),
            _ => {}
        }
        self.ancestors.push(node);
    }

    fn leave_node(&mut self, _node: AstKind<'a>) {
        self.ancestors.pop();
    }
}
