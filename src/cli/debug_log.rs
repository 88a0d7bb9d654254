//! The log that `GANTRY_LOG=debug` turns on.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;

use super::environment;
use super::output;

/// Without the variable there is no subscriber, and an event costs one comparison.
pub fn start() {
    let Some(value) = environment::variable("GANTRY_LOG") else { return };
    let Ok(level) = value.trim().parse::<LevelFilter>() else {
        output::warn(&format!(
            "GANTRY_LOG is `{value}`, so nothing is logged; the levels are off, error, warn, info, debug and trace"
        ));
        return;
    };
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_writer(|| EventLine)
        .init();
}

/// The subscriber writes a whole event at a time. It goes to standard error as one line, with any
/// control characters from paths and arguments escaped.
struct EventLine;

impl Write for EventLine {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        output::err(&(crate::text::printable(String::from_utf8_lossy(event).trim()) + "\n"));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
