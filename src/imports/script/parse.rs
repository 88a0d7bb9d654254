//! Every site in a file, from a full parse with oxc.

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, Expression};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType, Span};

use super::{Dialect, Site, Specifier};

const MAX_BYTES: usize = 16 << 20;
const MAX_NESTING: usize = 10_000;

/// Brackets in strings and comments count too. Real code stays far below the limit all the same.
fn nests_too_deeply(source: &str) -> bool {
    let mut depth = 0_usize;
    source.bytes().any(|byte| {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_NESTING
    })
}

/// `None` if the file cannot be parsed, or is past a limit.
pub fn sites(source: &str, dialect: Dialect) -> Option<Vec<Site<'static>>> {
    if source.len() > MAX_BYTES || nests_too_deeply(source) {
        return None;
    }
    let source_types: &[SourceType] = match dialect {
        Dialect::TypeScript => &[SourceType::ts()],
        Dialect::Tsx => &[SourceType::tsx()],
        // Flow's annotations mostly read as TypeScript.
        Dialect::JavaScript => &[SourceType::unambiguous().with_jsx(true), SourceType::tsx()],
    };
    // The parser recurses as deeply as the source nests. Stack that is not used costs nothing.
    let stack = (source.len().saturating_mul(16 << 10)).clamp(1 << 20, 1 << 30);
    std::thread::scope(|scope| {
        let parse = || source_types.iter().find_map(|&kind| sites_as(source, kind));
        let thread = std::thread::Builder::new().stack_size(stack);
        thread.spawn_scoped(scope, parse).ok()?.join().ok()?
    })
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
    collector.0.sort_by_key(|site| site.span.start);
    Some(collector.0)
}

struct Collector(Vec<Site<'static>>);

impl Collector {
    fn push(&mut self, span: Span, name: Option<&str>) {
        self.0.push(Site {
            span: span.start as usize..span.end as usize,
            specifier: name.map_or(Specifier::Computed, |name| Specifier::Literal(name.to_owned().into())),
        });
    }

    fn literal(&mut self, literal: &ast::StringLiteral) {
        self.push(literal.span, Some(literal.value.as_str()));
    }

    fn argument(&mut self, argument: &Expression) {
        match argument {
            Expression::StringLiteral(literal) => self.literal(literal),
            Expression::TemplateLiteral(template) => {
                self.push(template.span, template.single_quasi().as_ref().map(|text| text.as_str()));
            }
            other => self.push(other.span(), None),
        }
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
        self.argument(&node.source);
        walk::walk_import_expression(self, node);
    }

    fn visit_call_expression(&mut self, node: &ast::CallExpression<'a>) {
        if let (Expression::Identifier(callee), Some(first)) = (&node.callee, node.arguments.first())
            && callee.name == "require"
        {
            match first.as_expression() {
                Some(argument) => self.argument(argument),
                None => self.push(first.span(), None),
            }
        }
        walk::walk_call_expression(self, node);
    }
}
