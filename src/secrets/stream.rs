//! Masking output as it comes, in bounded memory.

use super::MARGIN;

/// Holds back an unfinished line, since it may end in the first half of a secret.
#[derive(Default)]
pub struct StreamMasker {
    buffer: Vec<u8>,
    /// How much of `buffer` has been passed on. That part is kept only to recognise what follows it.
    passed: usize,
}

impl StreamMasker {
    pub const fn new() -> Self {
        Self { buffer: Vec::new(), passed: 0 }
    }

    /// Returns what can be shown now.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        self.buffer.extend_from_slice(chunk);
        let held = &self.buffer[self.passed..];
        let lines = memchr::memrchr2(b'\n', b'\r', held).map_or(0, |at| at + 1);
        let rest = &held[lines..];
        // Someone may be waiting to see a question, or a row of dots.
        let is_wanted_now = rest.iter().all(|&byte| byte == b'.')
            || [b"? ", b": ", b"> ", b"] ", b") ", b". "].iter().any(|end| rest.ends_with(*end));
        let ready = match rest.len() {
            _ if is_wanted_now => held.len(),
            length if length > 4 * MARGIN => held.len() - MARGIN,
            _ => lines,
        };
        self.pass(self.passed + ready)
    }

    /// Returns the rest, once the output has ended.
    pub fn finish(&mut self) -> Vec<u8> {
        let rest = self.pass(self.buffer.len());
        *self = Self::new();
        rest
    }

    fn pass(&mut self, end: usize) -> Vec<u8> {
        if end == self.passed {
            return Vec::new();
        }
        let masked = super::mask_part(&self.buffer, self.passed..end).into_owned();
        // Only a private key needs the lines before it to be recognised.
        let oldest = end.saturating_sub(MARGIN);
        let recent = &self.buffer[oldest..end];
        let line_start = memchr::memrchr(b'\n', recent).map_or(0, |at| at + 1);
        let kept = oldest
            + memchr::memmem::rfind(recent, b"-----BEGIN").map_or(line_start, |key| key.min(line_start));
        self.buffer.drain(..kept);
        self.passed = end - kept;
        masked
    }
}
