//! Runs tests in parallel, and judges what each process did.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::metadata::Metadata;
use super::options::Options;
use super::suite::Suite;
use crate::Result;

const MAX_OUTPUT: u64 = 64 << 10;
const WATCHDOG_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FailureKind {
    Wrong,
    Crash,
    Timeout,
}

pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

pub struct TestResult<'a> {
    pub name: &'a str,
    pub failure: Option<Failure>,
}

/// The results, in the order of `tests`.
pub fn run_all<'a>(suite: &Suite, tests: &'a [String], options: &Options) -> Result<Vec<TestResult<'a>>> {
    let directory = std::env::temp_dir().join(format!("smallblock-test262-{}", std::process::id()));
    fs::create_dir(&directory)?;
    let workers: Vec<_> =
        (0..options.jobs.get()).map(|_| Worker { suite, options, process: Mutex::new(None) }).collect();
    let next = AtomicUsize::new(0);
    let work = |worker: &Worker, script: &Path| -> Result<Vec<TestResult<'a>>> {
        std::iter::from_fn(|| tests.get(next.fetch_add(1, Ordering::Relaxed)))
            .map(|name| Ok(TestResult { name, failure: worker.run_test(name, script)? }))
            .collect::<Result<_>>()
            .inspect_err(|_| next.store(tests.len(), Ordering::Relaxed))
    };
    let batches: Result<Vec<_>> = thread::scope(|scope| {
        let mut threads = Vec::new();
        for (index, worker) in workers.iter().enumerate() {
            let script = directory.join(format!("{index}.js"));
            threads.push(scope.spawn(move || work(worker, &script)));
        }
        while !threads.iter().all(|thread| thread.is_finished()) {
            thread::sleep(WATCHDOG_INTERVAL);
            workers.iter().for_each(Worker::kill_if_late);
        }
        threads.into_iter().map(|thread| thread.join().expect("a worker panicked")).collect()
    });
    fs::remove_dir_all(&directory)?;
    let mut results: Vec<_> = batches?.into_iter().flatten().collect();
    results.sort_unstable_by_key(|result| result.name);
    Ok(results)
}

struct Process {
    child: Child,
    started: Instant,
    timed_out: bool,
}

struct Worker<'a> {
    suite: &'a Suite,
    options: &'a Options,
    /// Shared with the watchdog.
    process: Mutex<Option<Process>>,
}

impl Worker<'_> {
    fn process(&self) -> MutexGuard<'_, Option<Process>> {
        self.process.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn kill_if_late(&self) {
        if let Some(process) =
            self.process().as_mut().filter(|process| process.started.elapsed() > self.options.timeout)
        {
            process.timed_out |= process.child.kill().is_ok();
        }
    }

    fn run_test(&self, name: &str, script: &Path) -> Result<Option<Failure>> {
        let source = self.suite.test(name)?;
        let metadata = Metadata::parse(&source);
        let mut harness = String::new();
        if !metadata.has_flag("raw") {
            let for_async = metadata.has_flag("async").then_some("doneprintHandle.js");
            for include in ["assert.js", "sta.js"].into_iter().chain(for_async).chain(metadata.includes.iter().copied())
            {
                harness += &self.suite.harness(include)?;
                harness.push('\n');
            }
        }
        let path = self.suite.test_path(name);
        if metadata.has_flag("module") {
            // The harness is global, and the test runs where it is, since its fixtures may import it.
            fs::write(script, &harness)?;
            let (status, output) = self.execute(&metadata, ["--module", "--preload"], script, &path)?;
            fs::remove_file(script)?;
            return Ok(judge(&metadata, status, &output));
        }
        for &strict in metadata.strict_modes() {
            // Some file systems flush a file that is truncated and rewritten, but not a new one.
            fs::write(script, [if strict { "\"use strict\";\n" } else { "" }, &harness, &source].concat())?;
            let (status, output) = self.execute(&metadata, ["--script", "--script-name"], &path, script)?;
            fs::remove_file(script)?;
            if let Some(mut failure) = judge(&metadata, status, &output) {
                if strict {
                    failure.message += " (strict mode)";
                }
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }

    /// The exit status, or `None` after a timeout, and both output streams together. The last flag takes `value`.
    fn execute(
        &self,
        metadata: &Metadata,
        flags: [&str; 2],
        value: &Path,
        script: &Path,
    ) -> Result<(Option<ExitStatus>, String)> {
        let (mut reader, writer) = io::pipe()?;
        let child = Command::new(&self.options.engine)
            .arg("--expose-test262")
            .args(metadata.has_flag("CanBlockIsFalse").then_some("--no-atomics-wait"))
            .args(flags)
            .arg(value)
            .args(&self.options.flags)
            .arg(script)
            // Printing one would take far longer than the test.
            .env_remove("RUST_BACKTRACE")
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .map_err(|error| format!("cannot run {}: {error}", self.options.engine.display()))?;
        *self.process() = Some(Process { child, started: Instant::now(), timed_out: false });

        // The pipe closes when the process ends, or the watchdog ends it.
        let mut output = Vec::new();
        reader.by_ref().take(MAX_OUTPUT).read_to_end(&mut output)?;
        io::copy(&mut reader, &mut io::sink())?;
        let mut process = self.process().take().expect("only this worker removes its process");
        let status = process.child.wait()?;
        Ok(((!process.timed_out).then_some(status), String::from_utf8_lossy(&output).into_owned()))
    }
}

/// The name and the whole line of the first thing in `output` that reports an uncaught error.
fn uncaught_error(output: &str) -> Option<(&str, &str)> {
    output.lines().find_map(|line| {
        let text = line.strip_prefix("Uncaught ").unwrap_or(line);
        let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()));
        let is_error = name.ends_with("Error") && (rest.is_empty() || rest.starts_with(':'));
        (is_error || text != line).then_some((name, line))
    })
}

fn judge(metadata: &Metadata, status: Option<ExitStatus>, output: &str) -> Option<Failure> {
    let failure = |kind, message| Some(Failure { kind, message });
    let Some(status) = status else { return failure(FailureKind::Timeout, "timed out".into()) };
    let mut lines = output.lines().filter(|line| !line.trim().is_empty());
    let message = match (status.code(), metadata.negative) {
        (Some(0), Some(expected)) => format!("expected {expected}, but nothing was thrown"),
        (Some(0), None) if metadata.has_flag("async") => {
            match lines.find(|line| line.starts_with("Test262:AsyncTestFailure")) {
                Some(line) => line.into(),
                None if output.lines().any(|line| line == "Test262:AsyncTestComplete") => return None,
                None => "$DONE was not called".into(),
            }
        }
        (Some(0), None) => return None,
        (Some(1), negative) => {
            let (name, line) = uncaught_error(output).unwrap_or(("", lines.next().unwrap_or("no output")));
            match negative {
                Some(expected) if expected == name => return None,
                Some(expected) => format!("expected {expected}, but got {line}"),
                None => line.into(),
            }
        }
        // A panic takes two lines: where, and why.
        _ => return failure(FailureKind::Crash, format!("{status}: {}", lines.take(2).collect::<Vec<_>>().join(" "))),
    };
    failure(FailureKind::Wrong, message)
}
