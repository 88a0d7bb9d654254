use std::ops::Range;

/// A file, and where known a place in it. Lines and columns count from 1; 0 means unknown.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    /// The text of `line`, kept so that showing it needs no second read.
    pub source_line: Option<String>,
}

impl Location {
    pub fn file(path: &str) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    pub fn span(path: &str, text: &str, span: Range<usize>) -> Self {
        LineCounter::new(text).locate(path, span)
    }

    /// Keeps the text of this location's line, taken from `source`, the whole file.
    pub fn with_line_of(self, source: &str) -> Self {
        let line = source.lines().nth(self.line.wrapping_sub(1));
        Self { source_line: line.map(|line| crate::text::shorten(line, LineCounter::LONGEST_SHOWN)), ..self }
    }

    /// The first line that holds `needle`, or just the file.
    pub fn find(path: &str, text: &str, needle: &str) -> Self {
        match text.find(needle) {
            Some(start) => Self::span(path, text, start..start + needle.len()),
            None => Self::file(path),
        }
    }
}

/// Turns byte offsets into lines and columns. Asked in ascending order, it reads the text once.
pub struct LineCounter<'a> {
    text: &'a str,
    line: usize,
    line_start: usize,
    offset: usize,
    column: usize,
}

impl<'a> LineCounter<'a> {
    /// A longer line is minified code, which is no help to show.
    const LONGEST_SHOWN: usize = 1000;

    pub fn new(text: &'a str) -> Self {
        Self { text, line: 1, line_start: 0, offset: 0, column: 1 }
    }

    pub fn locate(&mut self, path: &str, span: Range<usize>) -> Location {
        let text = self.text;
        let start = text.floor_char_boundary(span.start);
        if start < self.offset {
            *self = Self::new(text);
        }
        let bytes = text.as_bytes();
        let from = self.offset;
        for at in memchr::memchr2_iter(b'\n', b'\r', &bytes[from..start]).map(|at| at + from) {
            if !bytes[at..].starts_with(b"\r\n") {
                (self.line, self.line_start) = (self.line + 1, at + 1);
                (self.offset, self.column) = (at + 1, 1);
            }
        }
        self.column += text[self.offset..start].chars().count();
        self.offset = start;

        let horizon = text.floor_char_boundary(start + Self::LONGEST_SHOWN);
        let line_end =
            memchr::memchr2(b'\n', b'\r', &bytes[start..horizon]).map_or(horizon, |length| start + length);
        let end = text.floor_char_boundary(span.end.clamp(start, line_end));
        let source_line = &text[self.line_start..line_end];
        Location {
            path: path.to_owned(),
            line: self.line,
            column: self.column,
            end_line: self.line,
            end_column: self.column + text[start..end].chars().count(),
            source_line: (source_line.len() < Self::LONGEST_SHOWN - 3).then(|| source_line.to_owned()),
        }
    }
}
