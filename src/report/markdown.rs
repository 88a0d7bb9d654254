//! The brief, for a pull request's reviewer. Whatever users wrote stays text.

use super::brief;
use super::brief::page::{Body, Item, Page, Span};
use crate::background::Background;
use crate::finding::Result;
use crate::text::{markdown_block, markdown_code, markdown_text};
use crate::verify::Report;
use crate::verify::changed_tests::{FourResults, Shown, TestInQuestion};

/// These keep the summary under GitHub's limit of 1 MiB, past which it shows none at all.
const MOST_ITEMS: usize = 50;
const MOST_DETAIL_LINES: usize = 20;
const MOST_QUOTED_LINES: usize = 200;
const LARGEST_SECTION: usize = 200 << 10;
const LARGEST_PAGE: usize = 900 << 10;

pub fn summary(verdict: &Result<Report>, background: &Background) -> String {
    page(&brief::of_verdict(verdict, background), LARGEST_PAGE)
}

/// What does not fit in `largest` bytes is left out.
pub fn page(page: &Page, largest: usize) -> String {
    let mut out = format!("## {}\n", markdown_text(&page.title));
    if !page.summary.is_empty() {
        out += &format!("\n{}\n", markdown_text(&page.summary));
    }
    for section in &page.sections {
        let section = format!("\n### {}\n\n{}", markdown_text(&section.title), body(&section.body));
        if out.len() + section.len() > largest {
            return out + "\nThe rest is too long to show here.\n";
        }
        out += &section;
    }
    out
}

fn body(body: &Body) -> String {
    match body {
        Body::List(items) => {
            let shown = Vec::from_iter(items.iter().take(MOST_ITEMS).map(item));
            within_limit(&shown, items.len())
                .iter()
                .map(|item| format!("- {}\n", item.replace('\n', "\n  ")))
                .collect()
        }
        Body::Quote(lines) => {
            let lines = Vec::from_iter(lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()));
            let shown = Vec::from_iter(lines.iter().take(MOST_QUOTED_LINES).map(|line| markdown_text(line)));
            let quoted = |line: &String| {
                // Right below other words, such a line would make a heading of them.
                let gap = if line.starts_with(['-', '=']) { ">\n" } else { "" };
                // Two spaces keep the line's end.
                format!("{gap}> {line}  \n")
            };
            within_limit(&shown, lines.len()).iter().map(quoted).collect()
        }
        Body::Results(tests) => {
            let row = |test: &TestInQuestion| {
                format!(
                    "| {} | {} |\n",
                    markdown_text(&test.name),
                    test.results.in_order().map(Shown::words).join(" | ")
                )
            };
            let rows: String = tests.iter().take(MOST_ITEMS).map(row).collect();
            format!("| Test | {} |\n|---|---|---|---|---|\n{rows}", FourResults::HEADINGS.join(" | "))
        }
        // The first `text` is the language after the opening fence.
        Body::Diff(lines) => markdown_block(&within_limit(lines, lines.len())).replacen("text", "diff", 1),
        Body::Output(lines) => markdown_block(&within_limit(lines, lines.len())),
    }
}

/// As many of `pieces` as fit in a section, and then how many of `total` are left out.
fn within_limit(pieces: &[String], total: usize) -> Vec<String> {
    // A longer line is cut when it is written.
    const LONGEST_LINE: usize = 2000;
    let mut size = 0;
    let fits = |piece: &&String| {
        size += piece.lines().map(|line| line.len().min(LONGEST_LINE)).sum::<usize>();
        size <= LARGEST_SECTION
    };
    let mut kept = Vec::from_iter(pieces.iter().take_while(fits).cloned());
    if kept.len() < total {
        kept.push(format!("and {} more", total - kept.len()));
    }
    kept
}

fn item(item: &Item) -> String {
    let span = |span: &Span| match span {
        Span::Text(text) => markdown_text(text),
        Span::Code(code) => markdown_code(code),
        Span::Alarm(text) => format!("**{}**", markdown_text(text)),
    };
    let detail = markdown_block(&item.detail[..item.detail.len().min(MOST_DETAIL_LINES)]);
    format!("{}\n{detail}", item.spans.iter().map(span).collect::<String>()).trim_end().to_owned()
}
