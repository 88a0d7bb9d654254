//! Reports a statement that takes several names out of a module, such as `from os import path, system`.

use std::collections::HashSet;

use super::scan::ImportJudge;
use super::{Found, Import, Scanner, Specifier};
use crate::finding::Result;
use crate::git::File;

impl Scanner<'_> {
    /// Like [`Scanner::find`], but a member is judged by its full name. Where its module alone is at fault for
    /// the same cause, the module is reported, and only once. So one more name in an old
    /// `from requests import get` is no new violation.
    pub fn find_faults<T: Send>(
        &self,
        files: &[File],
        judge: &ImportJudge<T>,
        have_same_cause: fn(&T, &T) -> bool,
    ) -> Result<Vec<Found<T>>> {
        let judge_member = |import: &Import| {
            let member = match import.specifier {
                Specifier::Literal(name) => import.language.member(name),
                _ => None,
            };
            let Some(member) = member else { return Ok(judge(import)?.map(|verdict| (verdict, None))) };
            let judge_as = |name: &str| judge(&import.with(&Specifier::Literal(name.into())));
            let Some(verdict) = judge_as(&member.full_name)? else { return Ok(None) };
            Ok(Some(match judge_as(member.module)? {
                Some(of_module) if have_same_cause(&of_module, &verdict) => {
                    (of_module, Some(member.module.to_owned()))
                }
                _ => (verdict, Some(member.full_name)),
            }))
        };
        let (mut faults, mut reported) = (Vec::new(), HashSet::new());
        for found in self.find(files, &judge_member)? {
            let Found { verdict: (verdict, name), specifier, location, is_too_large } = found;
            let is_new = |name: &String| {
                reported.insert((location.path.clone(), location.line, location.column, name.clone()))
            };
            if name.as_ref().is_none_or(is_new) {
                faults.push(Found { verdict, specifier: name.unwrap_or(specifier), location, is_too_large });
            }
        }
        Ok(faults)
    }
}
