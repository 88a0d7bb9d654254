//! The strings that the argument of a loader may give.
//!
//! `argument` tells by bytes alone where this can find none, so a form that is added here must be known there.
//!
//! Types, brackets, `,`, `=` and `await` hand a value on. `+` and templates join, and each branch of `?:`,
//! `||`, `??` and `&&` counts. `String(…)` and `String.raw` count as computed too, since a program can
//! redefine them. Any other call is only computed.

use oxc_ast::ast::{
    AssignmentOperator, BinaryOperator, Expression, LogicalOperator, TemplateElement, TemplateLiteral,
};

use super::loaders::member;
use crate::imports::values::Values;

pub fn values(expression: &Expression) -> Values {
    // This takes off brackets and all that only TypeScript reads: `as`, `satisfies`, `<T>` and `!`.
    match expression.get_inner_expression() {
        Expression::StringLiteral(literal) => Values::of(literal.value.as_str()),
        Expression::TemplateLiteral(template) => of_template(template, cooked),
        Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
            match (digits(&sum.left), digits(&sum.right)) {
                (Some(_), Some(_)) => Values::COMPUTED,
                _ => as_text(&sum.left).followed_by(&as_text(&sum.right)),
            }
        }
        Expression::ConditionalExpression(it) => values(&it.consequent).or(values(&it.alternate)),
        Expression::LogicalExpression(it) => match it.operator {
            LogicalOperator::Or => values(&it.left).or_if_empty(values(&it.right)),
            LogicalOperator::And => values(&it.left).and(values(&it.right)),
            LogicalOperator::Coalesce => values(&it.left).or(values(&it.right)),
        },
        Expression::SequenceExpression(list) => list.expressions.last().map_or(Values::COMPUTED, values),
        Expression::AwaitExpression(it) => values(&it.argument),
        Expression::AssignmentExpression(it) if it.operator == AssignmentOperator::Assign => {
            values(&it.right)
        }
        Expression::AssignmentExpression(it) if it.operator.is_logical() => {
            values(&it.right).or(Values::COMPUTED)
        }
        Expression::TaggedTemplateExpression(it)
            if member(&it.tag).is_some_and(|(object, name)| is_name(object, "String") && name == "raw") =>
        {
            of_template(&it.quasi, |text| Some(text.value.raw.as_str())).through_call()
        }
        // In a file that may be no module, the parser takes `await` before a bracket or a template for a name.
        Expression::TaggedTemplateExpression(it) if is_name(&it.tag, "await") => {
            of_template(&it.quasi, cooked).through_call()
        }
        Expression::CallExpression(call) if is_name(&call.callee, "await") => {
            let argument = call.arguments.last().and_then(|argument| argument.as_expression());
            argument.map_or(Values::COMPUTED, values).through_call()
        }
        Expression::CallExpression(call) if is_name(&call.callee, "String") => {
            let argument = call.arguments.first().and_then(|argument| argument.as_expression());
            argument.map_or(Values::COMPUTED, values).through_call()
        }
        _ => Values::COMPUTED,
    }
}

fn is_name(expression: &Expression, name: &str) -> bool {
    matches!(expression.get_inner_expression(), Expression::Identifier(it) if it.name == name)
}

/// The text with its escapes decoded.
fn cooked<'t>(text: &'t TemplateElement) -> Option<&'t str> {
    text.value.cooked.as_ref().map(|cooked| cooked.as_str())
}

fn of_template(
    template: &TemplateLiteral,
    text_of: for<'t> fn(&'t TemplateElement) -> Option<&'t str>,
) -> Values {
    let mut substitutions = template.expressions.iter();
    template.quasis.iter().fold(Values::of(""), |start, text| {
        let start = start.followed_by(&text_of(text).map_or(Values::COMPUTED, Values::of));
        match substitutions.next() {
            Some(substitution) => start.followed_by(&as_text(substitution)),
            None => start,
        }
    })
}

/// The values of a part that is joined to a string, as the number is in `"http" + 2`.
fn as_text(part: &Expression) -> Values {
    digits(part).map_or_else(|| values(part), Values::of)
}

/// The text of a whole number that is written as JavaScript would print it.
fn digits(expression: &Expression) -> Option<String> {
    let Expression::NumericLiteral(number) = expression.get_inner_expression() else { return None };
    let written = number.raw.as_ref()?.as_str();
    Some(written.parse::<u32>().ok()?.to_string()).filter(|printed| printed == written)
}
