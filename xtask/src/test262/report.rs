//! Prints the outcome of a run.

use std::collections::BTreeMap;

use super::expectations::Expectations;
use super::options::Options;
use super::runner::{FailureKind, TestResult};

/// How many surprises are listed without `--verbose`.
const MAX_LISTED: usize = 20;
const MAX_MESSAGE_LENGTH: usize = 240;

/// Returns whether every test did what was expected of it.
pub fn print(results: &[TestResult], expectations: &Expectations, options: &Options) -> bool {
    let is_surprise = |result: &&TestResult| result.failure.is_some() != expectations.expects_failure(result.name);
    let surprises = results.iter().filter(is_surprise).count();
    if options.verbose {
        results.iter().filter(|result| result.failure.is_some() || is_surprise(result)).for_each(print_result);
    } else {
        results.iter().filter(is_surprise).take(MAX_LISTED).for_each(print_result);
        if surprises > MAX_LISTED {
            println!("and {} more; --verbose lists them", surprises - MAX_LISTED);
        }
    }
    print_pass_rates(results, options.depth);

    let failures = || results.iter().filter_map(|result| result.failure.as_ref());
    let [crashes, timeouts] = [FailureKind::Crash, FailureKind::Timeout]
        .map(|kind| failures().filter(|failure| failure.kind == kind).count());
    println!("of the failures, {crashes} crashed and {timeouts} timed out");

    let failed = results.iter().filter(is_surprise).filter(|result| result.failure.is_some()).count();
    if surprises > failed {
        println!("{} passed unexpectedly; record that with --update", surprises - failed);
    }
    println!("{} passed, {failed} failed, {} skipped", results.len() - failures().count(), failures().count() - failed);
    surprises == 0
}

fn print_result(TestResult { name, failure }: &TestResult) {
    let Some(failure) = failure else { return println!("PASS {name}: expected to fail") };
    let label = match failure.kind {
        FailureKind::Wrong => "FAIL",
        FailureKind::Crash => "CRASH",
        FailureKind::Timeout => "TIMEOUT",
    };
    println!("{label} {name}: {:.MAX_MESSAGE_LENGTH$}", failure.message);
}

fn print_pass_rates(results: &[TestResult], depth: usize) {
    let mut directories = BTreeMap::<&str, Vec<&TestResult>>::new();
    for result in results {
        if let Some((end, _)) = result.name.match_indices('/').take(depth).last() {
            directories.entry(&result.name[..end]).or_default().push(result);
        }
    }
    for (directory, results) in directories.into_iter().chain([("total", results.iter().collect())]) {
        let passed = results.iter().filter(|result| result.failure.is_none()).count();
        let rate = 100.0 * passed as f64 / results.len().max(1) as f64;
        println!("{rate:6.2}% {passed:6} / {:<6} {directory}", results.len());
    }
}
