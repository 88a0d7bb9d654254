//! Ways to learn from a child's output in bounded memory.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::{secrets, text};

/// The start and the end of a stream.
#[derive(Debug, Default)]
pub struct Excerpt {
    /// Each holds a margin more than is shown, so that a secret at the cut is recognised. They may overlap.
    head: Vec<u8>,
    tail: Vec<u8>,
    total: usize,
}

impl Excerpt {
    const HEAD: usize = 2 * 1024;
    const TAIL: usize = 6 * 1024;

    pub fn push(&mut self, chunk: &[u8]) {
        const KEPT: usize = Excerpt::HEAD + Excerpt::TAIL + secrets::MARGIN;
        self.total += chunk.len();
        self.head.extend_from_slice(&chunk[..chunk.len().min(KEPT - self.head.len())]);
        self.tail.extend_from_slice(&chunk[chunk.len().saturating_sub(KEPT)..]);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT));
    }

    /// Printable lines, with one that says how much is missing from the middle.
    pub fn lines(&self) -> Vec<String> {
        let bytes = match self.total.saturating_sub(Self::HEAD + Self::TAIL) {
            0 => secrets::mask_part(&self.head, 0..self.total).into_owned(),
            missing => [
                &*secrets::mask_part(&self.head, 0..Self::HEAD),
                format!("\n[… {missing} bytes left out …]\n").as_bytes(),
                &self.end(Self::TAIL),
            ]
            .concat(),
        };
        text::plain_lines(&String::from_utf8_lossy(&bytes))
            .map(|line| text::printable(line.trim_end()))
            .collect()
    }

    /// The last `length` bytes, masked. No more than 8 KiB may be asked for.
    pub fn end(&self, length: usize) -> Vec<u8> {
        secrets::mask_part(&self.tail, self.tail.len().saturating_sub(length)..self.tail.len()).into_owned()
    }
}

/// A file for a child's output, made when the first of it comes.
pub struct OutputFile {
    path: PathBuf,
    file: Option<io::Result<File>>,
    length: usize,
}

impl OutputFile {
    /// A child that never stops printing must not fill the disk.
    const LONGEST: usize = 256 << 20;

    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, length: 0 }
    }

    /// Makes the file at once, in place of whatever is there. A link that a branch has planted is not followed.
    pub fn replacing(path: PathBuf) -> io::Result<Self> {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        loop {
            match File::create_new(&path) {
                // It is the last run's, or that of a gate which runs beside this one.
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                    crate::files::empty_if_missing(std::fs::remove_file(&path))?;
                }
                file => return Ok(Self { path, file: Some(Ok(file?)), length: 0 }),
            }
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        let create = || {
            self.path
                .parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| File::create_new(&self.path))
        };
        if self.length < Self::LONGEST {
            self.length += chunk.len();
            self.file = Some(
                self.file
                    .take()
                    .unwrap_or_else(create)
                    .and_then(|mut file| file.write_all(chunk).map(|()| file)),
            );
        }
    }

    /// The file, if there was any output.
    pub fn finish(self) -> io::Result<Option<PathBuf>> {
        Ok(self.file.transpose()?.map(|_| self.path))
    }
}

/// Looks for a substring in a stream, across the borders of its chunks.
pub struct Needle<'a> {
    finder: memchr::memmem::Finder<'a>,
    window: Vec<u8>,
    pub found: bool,
}

impl<'a> Needle<'a> {
    pub fn new(needle: &'a str) -> Self {
        Self { finder: memchr::memmem::Finder::new(needle), window: Vec::new(), found: needle.is_empty() }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        if !self.found {
            self.window.extend_from_slice(chunk);
            self.found = self.finder.find(&self.window).is_some();
            let keep = self.finder.needle().len();
            self.window.drain(..self.window.len().saturating_sub(keep));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn chunk_borders_do_not_hide_a_needle(stream in "[ab]{0,40}", needle in "[ab]{0,6}", size in 1..8usize) {
            let mut search = Needle::new(&needle);
            stream.as_bytes().chunks(size).for_each(|chunk| search.push(chunk));
            prop_assert_eq!(search.found, stream.contains(&needle));
        }

        #[test]
        fn an_excerpt_does_not_depend_on_chunk_borders(lines in 0..3000usize, size in 1..9000usize) {
            let stream: String = (0..lines).map(|n| format!("{n}\n")).collect();
            let (mut whole, mut chunked) = (Excerpt::default(), Excerpt::default());
            whole.push(stream.as_bytes());
            stream.as_bytes().chunks(size).for_each(|chunk| chunked.push(chunk));
            prop_assert_eq!(whole.lines(), chunked.lines());
            prop_assert_eq!(whole.lines().pop(), stream.lines().last().map(str::to_owned));
        }
    }
}
