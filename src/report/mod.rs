//! A report, in each format that it is read in.

pub mod brief;
pub mod github;
mod gitlab;
pub mod history;
mod html;
pub mod json;
mod junit;
mod located;
pub mod markdown;
mod sarif;
pub mod schema;
mod summary;
pub mod text;

use crate::background::Background;
use crate::finding::Result;
use crate::verify::Report;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    Github,
    Gitlab,
    Markdown,
    Html,
}

impl Format {
    /// Whether `content` has the marks of a report in this format.
    pub fn could_be(self, content: &str) -> bool {
        let has_code = content.contains("GXT_");
        match self {
            Self::Text => {
                let last_line = content.lines().last().unwrap_or_default();
                ["PASSED", "FAILED"].iter().any(|verdict| last_line.starts_with(verdict))
                    || content.starts_with("error[GXT_")
            }
            Self::Json => content.starts_with('{') && content.contains("\"exit_code\""),
            Self::Sarif => content.starts_with('{') && content.contains("sarif-2.1.0") && has_code,
            Self::Junit => content.contains("<testsuites name=\"gantry\""),
            Self::Github => content.is_empty() || (content.starts_with("::") && has_code),
            Self::Gitlab => content.trim() == "[]" || (content.starts_with('[') && has_code),
            Self::Markdown => content.starts_with("## Gantry: "),
            Self::Html => content.starts_with(html::START),
        }
    }
}

/// An error is a run that could not judge. Only the brief, in Markdown or HTML, shows the `background`.
pub fn render(format: Format, verdict: &Result<Report>, background: &Background) -> String {
    match (format, verdict) {
        (Format::Text, Ok(report)) => text::report(report),
        (Format::Text, Err(error)) => text::finding(error),
        (Format::Json, Ok(report)) => json::pretty(&json::Envelope::of(report)),
        (Format::Json, Err(error)) => json::pretty(&json::Envelope::of_error(error)),
        (Format::Sarif, _) => json::pretty(&sarif::log(verdict)),
        (Format::Junit, _) => junit::document(verdict),
        (Format::Github, _) => github::annotations(verdict),
        (Format::Gitlab, _) => json::pretty(&gitlab::code_quality(verdict)),
        (Format::Markdown, _) => markdown::summary(verdict, background),
        (Format::Html, _) => html::page(verdict, background),
    }
}
