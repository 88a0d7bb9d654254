//! Where a verdict goes, and in which formats.

use std::io::Write;
use std::path::PathBuf;

use clap::ValueEnum;

use super::{context, output};
use crate::finding::{Code, Context, Result, fail};
use crate::report::{self, Format};
use crate::verify::Report;

#[derive(clap::Args)]
pub struct ReportArgs {
    /// text, json, sarif, junit, github, gitlab or markdown; with =FILE, written there. Repeat for more
    #[arg(long, value_name = "FORMAT[=FILE]", value_parser = parse_sink)]
    format: Vec<Sink>,
    /// Short for --format json
    #[arg(long)]
    json: bool,
    /// OpenGantry's spelling of --format json=FILE.
    #[arg(long, hide = true)]
    json_out: Option<PathBuf>,
}

#[derive(Clone, PartialEq)]
struct Sink {
    format: Format,
    file: Option<PathBuf>,
}

fn parse_sink(text: &str) -> std::result::Result<Sink, &'static str> {
    let (format, file) =
        text.split_once('=').map_or((text, None), |(format, file)| (format, Some(file.into())));
    let format = Format::from_str(format, true)
        .map_err(|_| "the formats are text, json, sarif, junit, github, gitlab and markdown")?;
    Ok(Sink { format, file })
}

pub struct Reports(Vec<Sink>);

impl ReportArgs {
    /// Removes the files of the last run, which would be stale, and would count as changes.
    pub fn prepare(&self) -> Result<Reports> {
        let mut sinks = self.format.clone();
        sinks.extend(self.json.then_some(Sink { format: Format::Json, file: None }));
        sinks.extend(self.json_out.clone().map(|file| Sink { format: Format::Json, file: Some(file) }));
        sinks.dedup();
        match sinks.iter().filter(|sink| sink.file.is_none()).count() {
            0 => sinks.push(Sink { format: Format::Text, file: None }),
            1 => {}
            _ => {
                return fail(
                    Code::InvalidArgument,
                    "only one format can go to standard output",
                    "send the others to files: `--format sarif=gantry.sarif`",
                );
            }
        }
        for file in sinks.iter().filter_map(|sink| sink.file.as_ref()) {
            if file.symlink_metadata().is_ok_and(|meta| meta.is_file()) {
                std::fs::remove_file(file).trying_to(format_args!("replace {}", file.display()))?;
            }
        }
        Ok(Reports(sinks))
    }
}

impl Reports {
    /// A run that could not judge is reported too, so that no platform reads silence as a pass.
    pub fn deliver(&self, verdict: &Result<Report>) -> Result<()> {
        for Sink { format, file } in self
            .0
            .iter()
            .filter(|sink| sink.file.is_some())
            .chain(self.0.iter().filter(|sink| sink.file.is_none()))
        {
            let rendered = report::render(*format, verdict);
            match (file, format) {
                (Some(file), _) => (file.parent().map_or(Ok(()), std::fs::create_dir_all))
                    .and_then(|()| std::fs::write(file, crate::text::without_colour(&rendered)))
                    .trying_to(format_args!("write {}", file.display()))?,
                // The caller prints an error, to standard error.
                (None, Format::Text | Format::Json) if verdict.is_err() => {}
                (None, Format::Text | Format::Markdown) => output::out(&rendered),
                (None, Format::Github) => {
                    verdict.iter().for_each(|report| output::out(&report::text::report(report)));
                    output::raw_out(rendered.as_bytes());
                }
                (None, _) => output::raw_out(rendered.as_bytes()),
            }
        }
        if let Some(path) = context::variable("GITHUB_STEP_SUMMARY")
            .filter(|_| self.0.iter().any(|sink| sink.format == Format::Github))
        {
            (std::fs::OpenOptions::new().append(true).create(true).open(path))
                .and_then(|mut summary| {
                    summary.write_all(report::render(Format::Markdown, verdict).as_bytes())
                })
                .trying_to("write the step summary")?;
        }
        Ok(())
    }
}
