//! Every site in a file, from a full parse with oxc.

use oxc_allocator::Allocator;
use oxc_ast::ast;
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType, Span};

use super::expression::values;
use super::{Dialect, Site, Specifier, loaders};
use crate::imports::values::Values;

/// `None` if the file cannot be parsed, or an argument has too many values. Nothing bounds its cost, so users'
/// files go through `isolate`.
pub fn sites(source: &str, dialect: Dialect) -> Option<Vec<Site<'static>>> {
    let source_types: &[SourceType] = match dialect {
        Dialect::TypeScript => &[SourceType::ts()],
        Dialect::Tsx => &[SourceType::tsx()],
        // Flow's annotations mostly read as TypeScript.
        Dialect::JavaScript => &[SourceType::unambiguous().with_jsx(true), SourceType::tsx()],
        Dialect::Braces => return sites_in_braces(source),
    };
    source_types.iter().find_map(|&kind| sites_as(source, kind))
}

/// As the child of a JSX element, braces may hold an expression, a spread or only a comment.
fn sites_in_braces(source: &str) -> Option<Vec<Site<'static>>> {
    const OPENING: &str = "<>";
    // What is not in braces would be taken for text.
    if !(source.starts_with('{') && source.ends_with('}')) {
        return None;
    }
    let mut sites = sites_as(&format!("{OPENING}{source}</>"), SourceType::tsx())?;
    for Site { span, .. } in &mut sites {
        *span = span.start - OPENING.len()..span.end - OPENING.len();
    }
    Some(sites)
}

fn sites_as(source: &str, source_type: SourceType) -> Option<Vec<Site<'static>>> {
    let allocator = Allocator::default();
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, source, source_type).with_options(options).parse();
    if parsed.panicked || parsed.is_flow_language {
        return None;
    }
    let mut collector = Collector(Vec::new());
    collector.visit_program(&parsed.program);
    for (span, expression) in loaders::specifiers(&parsed.program) {
        collector.push(span, expression.map_or(Values::COMPUTED, values));
    }
    if collector.0.iter().any(|site| site.specifier == Specifier::Unreadable) {
        return None;
    }
    collector.0.sort_by_key(|site| site.span.start);
    Some(collector.0)
}

struct Collector(Vec<Site<'static>>);

impl Collector {
    fn push(&mut self, span: Span, values: Values) {
        let site = |specifier| Site { span: span.start as usize..span.end as usize, specifier };
        self.0.extend(values.into_specifiers().map(site));
    }

    fn literal(&mut self, literal: &ast::StringLiteral) {
        self.push(literal.span, Values::of(literal.value.as_str()));
    }
}

impl<'a> Visit<'a> for Collector {
    fn visit_import_declaration(&mut self, node: &ast::ImportDeclaration<'a>) {
        self.literal(&node.source);
    }

    fn visit_export_from_declaration(&mut self, node: &ast::ExportFromDeclaration<'a>) {
        self.literal(&node.source);
    }

    fn visit_export_all_declaration(&mut self, node: &ast::ExportAllDeclaration<'a>) {
        self.literal(&node.source);
    }

    fn visit_ts_external_module_reference(&mut self, node: &ast::TSExternalModuleReference<'a>) {
        self.literal(&node.expression);
    }

    fn visit_ts_import_type(&mut self, node: &ast::TSImportType<'a>) {
        self.literal(&node.source);
        walk::walk_ts_import_type(self, node);
    }

    fn visit_import_expression(&mut self, node: &ast::ImportExpression<'a>) {
        self.push(node.source.span(), values(&node.source));
        walk::walk_import_expression(self, node);
    }
}
