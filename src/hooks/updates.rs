//! The refs that a push changes, as git lists them on a hook's standard input.

use crate::finding::{Code, Result, fail};
use crate::git::Oid;
use crate::verify::occasion::Update;

#[derive(Debug, Clone, Copy)]
pub enum PushSide {
    /// Local ref, local id, remote ref, remote id.
    Sending,
    /// Old id, new id, ref.
    Receiving,
}

pub fn parse(input: &str, side: PushSide) -> Result<Vec<Update>> {
    let update = |line: &str| {
        // From the right, because a local ref can be an expression with spaces in it.
        let fields: Vec<&str> = line.trim_ascii().rsplitn(4, ' ').collect();
        let (old, new, refname) = match (side, &fields[..]) {
            (PushSide::Sending, &[old, refname, new, _]) | (PushSide::Receiving, &[refname, new, old]) => {
                (old, new, refname)
            }
            _ => return None,
        };
        let id = |hex: &str| hex.parse::<Oid>().ok().map(|id| (!id.is_null()).then_some(id));
        Some(Update { refname: refname.to_owned(), old: id(old)?, new: id(new)? })
    };
    let lines = input.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
    lines
        .map(|(index, line)| match update(line) {
            Some(update) => Ok(update),
            None => fail(
                Code::ParseError,
                format!(
                    "line {} of the hook's input is not a ref update: {}",
                    index + 1,
                    crate::text::shorten(line, 200)
                ),
                "pass git's standard input on to gantry unchanged",
            ),
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_local_ref_leaves_the_rest_readable(local in "[!-~][ -~]{0,20}", name in "[!-~é\u{a0}]{1,9}", id in "1([0-9a-f]{39}|[0-9a-f]{63})") {
            let zeros = "0".repeat(id.len());
            let expected = vec![Update { refname: name.clone(), old: None, new: id.parse().ok() }];
            prop_assert_eq!(&parse(&format!("{local} {id} {name} {zeros}\n"), PushSide::Sending).unwrap(), &expected);
            prop_assert_eq!(&parse(&format!("{zeros} {id} {name}\r\n\n"), PushSide::Receiving).unwrap(), &expected);
        }

        #[test]
        fn a_line_is_read_or_refused_and_never_dropped(line in "(0{40}|a{40}|[a-zé]{1,3})( (0{40}|a{40}|.{0,3})){0,4}") {
            for side in [PushSide::Sending, PushSide::Receiving] {
                prop_assert!(parse(&line, side).map_or(true, |updates| updates.len() == 1));
            }
        }
    }
}
