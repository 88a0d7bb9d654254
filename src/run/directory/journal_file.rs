//! One line of JSON for each checkpoint. Only the end is ever read, so a long run resumes as quickly
//! as a short one.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::RunProgress;
use crate::os;
use crate::run::event::RunEvent;

pub const FILE: &str = "journal.jsonl";
const LONGEST_TAIL: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub struct JournalLine<P = RunProgress> {
    pub seq: u64,
    pub time: String,
    pub events: Vec<RunEvent>,
    pub progress: P,
}

/// The last `count` whole lines, and where they end. What follows is a line that was torn.
pub fn tail(file: &File, count: usize) -> io::Result<(Vec<Vec<u8>>, u64)> {
    let length = file.metadata()?.len();
    let mut window = 64 << 10;
    loop {
        let start = length.saturating_sub(window);
        let mut bytes = vec![0; (length - start) as usize];
        os::read_exact_at(file, &mut bytes, start)?;
        let line_start = |end: usize| memchr::memrchr(b'\n', &bytes[..end]).map_or(0, |at| at + 1);
        // After a loss of power, the end of a line may be there, with zeros in place of its start.
        let last = line_start(bytes.len().saturating_sub(1));
        let whole = if bytes[last..].contains(&0) { last } else { line_start(bytes.len()) };
        let lines: Vec<&[u8]> = bytes[..whole].split_inclusive(|&byte| byte == b'\n').collect();
        if start == 0 || lines.len() > count {
            let wanted = &lines[lines.len().saturating_sub(count)..];
            return Ok((wanted.iter().map(|line| line.to_vec()).collect(), start + whole as u64));
        }
        window *= 4;
        if window > LONGEST_TAIL {
            return Err(io::Error::other("its last lines are too long to be Gantry's"));
        }
    }
}

pub struct JournalFile {
    file: File,
    length: u64,
}

impl JournalFile {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(folder.join(FILE))?;
        Ok(Self { length: tail(&file, 0)?.1, file })
    }

    pub fn append(&mut self, record: &JournalLine<&RunProgress>) -> io::Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        if self.file.metadata()?.len() != self.length {
            self.file.set_len(self.length)?;
        }
        self.file.write_all(&line)?;
        self.file.sync_data()?;
        self.length += line.len() as u64;
        Ok(())
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn the_tail_is_the_last_whole_lines(lengths in proptest::collection::vec(0..90_000usize, 0..6), torn in 0..70_000usize, count in 0..4usize) {
        let lines: Vec<Vec<u8>> = lengths.iter().map(|&length| [vec![b'x'; length], vec![b'\n']].concat()).collect();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&[lines.concat(), vec![b'y'; torn]].concat()).unwrap();
        let expected = (lines[lines.len().saturating_sub(count)..].to_vec(), lines.concat().len() as u64);
        proptest::prop_assert!(tail(&file, count).unwrap() == expected);
    }
}
