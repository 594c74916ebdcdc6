//! The list of tests that are known to fail. Each line is a path, a colon and the reason. It may only shrink.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use super::runner::TestResult;
use crate::Result;

pub struct Expectations<'a> {
    path: &'a Path,
    /// `None` if there is no file yet.
    failures: Option<BTreeMap<String, String>>,
}

impl<'a> Expectations<'a> {
    pub fn load(path: &'a Path) -> Result<Expectations<'a>> {
        let failures = match fs::read_to_string(path) {
            Ok(text) => {
                let rows = text.lines().map(|line| line.split_once(": ").unwrap_or((line, "")));
                Some(rows.map(|(name, reason)| (name.into(), reason.into())).collect())
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(format!("{}: {error}", path.display()).into()),
        };
        Ok(Expectations { path, failures })
    }

    pub fn exists(&self) -> bool {
        self.failures.is_some()
    }

    pub fn expects_failure(&self, name: &str) -> bool {
        self.failures.as_ref().is_some_and(|failures| failures.contains_key(name))
    }

    /// Removes the tests that passed from the file, or creates it from those that failed.
    pub fn update(&mut self, results: &[TestResult]) -> Result<()> {
        let (failed, passed): (Vec<_>, Vec<_>) = results.iter().partition(|result| result.failure.is_some());
        let failures = self
            .failures
            .get_or_insert_with(|| failed.iter().map(|result| (result.name.into(), String::new())).collect());
        for result in passed {
            failures.remove(result.name);
        }
        let line = |(name, reason): (&String, &String)| {
            if reason.is_empty() { format!("{name}\n") } else { format!("{name}: {reason}\n") }
        };
        Ok(fs::write(self.path, failures.iter().map(line).collect::<String>())?)
    }
}
