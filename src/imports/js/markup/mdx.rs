//! The script parts of an MDX file: blocks of `import` and `export`, and expressions in braces.

use std::sync::LazyLock;

use regex::Regex;

use super::Part;
use super::skim::{self, Code};
use crate::imports::js::script::Dialect;
use crate::text;

/// How a statement starts, and a sentence such as "import the data from a file" does not.
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let import = r#"import\s*(?:["'{*]|/[/*])|import\s+(?:(?:type|defer|source)\s+)?(?:[{*]|[^\s,/]+\s*(?:/[/*]|,\s*[{*/])|\S+\s+from\s*["'/])"#;
    let export =
        r"export\s*(?:[{*]|/[/*])|export\s+(?:default|const|let|var|function|class|async|type|interface)\b";
    text::regex(&format!("^(?:{import}|{export})"))
});
/// The marks of the quotes and lists around a fence, and the fence.
static FENCE: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r"^((?:[ \t>]|[-*+][ \t]|[0-9]+[.)][ \t])*)(?:(`{3,})[^`]*$|(~{3,}))"));
/// The start of a JSX tag, as far as its attributes are plain, or one such attribute after an expression.
static TAG: LazyLock<Regex> =
    LazyLock::new(|| text::regex(r#"^(?:<[A-Za-z][\w.:-]*)?(?:\s+[\w:-]+(?:=(?:"[^"]*"|'[^']*'))?)*"#));

struct Reader<'s> {
    source: &'s str,
    at: usize,
    parts: Vec<Part>,
    last_comment_end: usize,
    /// After one brace that never closes, no other is followed past its paragraph. That keeps the work linear.
    has_unclosed_brace: bool,
}

pub fn parts(source: &str) -> Vec<Part> {
    let last_comment_end = source.rfind("-->").unwrap_or(0);
    let mut reader = Reader { source, at: 0, parts: Vec::new(), last_comment_end, has_unclosed_brace: false };
    reader.skip_front_matter();
    // A statement cannot interrupt a paragraph.
    let mut is_in_paragraph = false;
    while reader.at < source.len() {
        let start = reader.at;
        if reader.skip_fenced_code() {
            is_in_paragraph = false;
        } else if !is_in_paragraph
            && source[start..].starts_with(['i', 'e'])
            && STATEMENT.is_match(&source[start..])
        {
            reader.statements();
        } else {
            reader.text_line();
            is_in_paragraph = is_paragraph(source[start..reader.at].trim());
        }
    }
    reader.parts
}

fn is_paragraph(line: &str) -> bool {
    let is_blank_or_rule = line.trim_matches(['-', '=', '*', '_', ' ']).is_empty();
    let is_jsx = line.ends_with(['>', '}']) && (line.starts_with(['<', '{', '/', '>']) || line.contains('='));
    !(is_blank_or_rule || is_jsx || line.starts_with('#') || line.starts_with(":::"))
}

impl<'s> Reader<'s> {
    /// The rest of the line at `at`, with its end.
    fn line(&self, at: usize) -> &'s str {
        self.source[at..].split_inclusive('\n').next().unwrap_or_default()
    }

    fn is_blank_line(&self, at: usize) -> bool {
        let rest = self.source[at..].trim_start_matches([' ', '\t', '\r']);
        rest.is_empty() || rest.starts_with('\n')
    }

    fn skip_front_matter(&mut self) {
        let first = self.line(0);
        if !matches!(first.trim_end(), "---" | "+++") {
            return;
        }
        let mut end = first.len();
        for line in self.source[end..].split_inclusive('\n') {
            end += line.len();
            if line.trim_end() == first.trim_end() {
                self.at = end;
                return;
            }
        }
    }

    /// False if no fence opens on this line.
    fn skip_fenced_code(&mut self) -> bool {
        let first = self.line(self.at);
        if !first.contains("```") && !first.contains("~~~") {
            return false;
        }
        let Some((_, [around, fence])) = FENCE.captures(first).map(|found| found.extract()) else {
            return false;
        };
        self.at += first.len();
        let (is_quoted, is_list_item) =
            (around.contains('>'), !around.trim_matches([' ', '\t', '>']).is_empty());
        for line in self.source[self.at..].split_inclusive('\n') {
            // The code ends with the quote or the list that holds it.
            let has_left_list = is_list_item && !line.starts_with([' ', '\t', '>', '\r', '\n']);
            if has_left_list || (is_quoted && !line.trim_start().starts_with('>')) {
                break;
            }
            self.at += line.len();
            let text = if is_quoted { line.trim_start_matches([' ', '\t', '>']) } else { line }.trim();
            if text.starts_with(fence) && text.trim_start_matches(&fence[..1]).is_empty() {
                break;
            }
        }
        true
    }

    /// A block of statements ends at the first blank line at which it is complete.
    fn statements(&mut self) {
        let source = self.source;
        let (mut depth, mut code_end) = (0_usize, self.at);
        let mut end = source.len();
        // The blank lines after one at which the block went on need no second look.
        let mut looked_at = 0;
        for (at, byte) in Code::new(source, self.at) {
            match byte {
                b'{' | b'(' | b'[' => depth += 1,
                b'}' | b')' | b']' => depth = depth.saturating_sub(1),
                b'\n' if depth == 0 && code_end > looked_at && self.is_blank_line(at + 1) => {
                    looked_at = code_end;
                    if is_complete(&source.as_bytes()[..code_end], source[at..].trim_start()) {
                        end = at + 1;
                        break;
                    }
                }
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                code_end = at + 1;
            }
        }
        self.parts.push(Part::Script(self.at..end, Dialect::JavaScript));
        self.at = end;
    }

    /// Reads to the end of the line, or of the later line on which a span of code or an expression ends.
    fn text_line(&mut self) {
        let source = self.source;
        let mut is_in_tag = false;
        while let Some(offset) = source[self.at..].find(['\n', '\\', '`', '{', '<', '>']) {
            let start = self.at + offset;
            self.at = start + 1;
            match source.as_bytes()[start] {
                b'\n' => return,
                b'\\' => self.at += usize::from(source[self.at..].starts_with(['\\', '`', '{', '<'])),
                b'`' => self.skip_inline_code(start),
                b'{' => {
                    self.expression(start);
                    if is_in_tag {
                        self.skip_attributes(self.at);
                    }
                }
                b'<' if source[start..].starts_with("<!--") && start < self.last_comment_end => {
                    self.at += source[self.at..].find("-->").unwrap_or(0);
                }
                b'<' => is_in_tag = self.skip_attributes(start),
                _ => is_in_tag = false,
            }
        }
        self.at = source.len();
    }

    /// Their values may hold a brace or a backtick that means nothing. False if there is no tag at `start`.
    fn skip_attributes(&mut self, start: usize) -> bool {
        let length = TAG.find(&self.source[start..]).map_or(0, |found| found.len());
        self.at = self.at.max(start + length);
        length > 0
    }

    /// The span ends at the next run of as many backticks in the paragraph. Without one, they are text.
    fn skip_inline_code(&mut self, start: usize) {
        let source = self.source;
        let run_at = |at: usize| source[at..].bytes().take_while(|&byte| byte == b'`').count();
        let length = run_at(start);
        self.at = start + length;
        let mut at = self.at;
        while let Some(offset) = source[at..].find(['`', '\n']) {
            at += offset;
            match run_at(at) {
                0 if self.is_blank_line(at + 1) || FENCE.is_match(self.line(at + 1)) => return,
                0 => at += 1,
                run if run == length => {
                    self.at = at + run;
                    return;
                }
                run => at += run,
            }
        }
    }

    fn expression(&mut self, start: usize) {
        let mut open = 1;
        if !self.has_unclosed_brace {
            self.at = skim::through_braces(self.source, start + 1, &mut open, |_| false);
        }
        if open > 0 {
            self.has_unclosed_brace = true;
            self.at = start;
            while !self.is_blank_line(self.at) {
                self.at += self.line(self.at).len();
            }
        }
        self.parts.push(Part::Script(start..self.at, Dialect::Braces));
    }
}

/// Whether statements with no open bracket may end after `code`, when `next` follows a blank line.
fn is_complete(code: &[u8], next: &str) -> bool {
    let ends_with_word = |word: &&str| {
        code.strip_suffix(word.as_bytes())
            .is_some_and(|before| !before.last().is_some_and(u8::is_ascii_alphanumeric))
    };
    let awaits_operand = code.ends_with(b"=>") || code.last().is_some_and(|last| b"=,.+*&|?:".contains(last));
    let awaits_from =
        next.strip_prefix("from").is_some_and(|rest| rest.trim_start().starts_with(['"', '\'']));
    !(awaits_operand
        || awaits_from
        || ["import", "export", "from", "default", "await"].iter().any(ends_with_word))
}
