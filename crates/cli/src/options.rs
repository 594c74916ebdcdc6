//! The command line.

use std::path::PathBuf;

use lexopt::{Arg, Parser, ValueExt};
use smallblock::{Builder, Isolate, Tier};

pub const HELP: &str = "\
Smallblock, a JavaScript engine

Usage: smallblock [FLAGS] FILE [ARGS...]
       smallblock [FLAGS] -e CODE [ARGS...]

FILE runs as a module if it ends in .mjs, and otherwise in a function scope of its own.
It finds ARGS in process.argv.

Running:
  -e, --eval CODE               Run CODE as a global script
  -p, --print CODE              Run CODE and print its value
      --script                  Run FILE as a global script
      --module                  Run FILE or CODE as a module
      --preload=SCRIPT          Run the file SCRIPT as a global script first
      --max-tier=TIER           interpreter, baseline or optimized (the default)
      --jitless                 Make no machine code; the same as --max-tier=interpreter
      --always-baseline         Compile each function to machine code on its first call

Looking inside:
      --print-ast               Print each script's syntax tree
      --print-bytecode          Print each function's bytecode when it is compiled
      --print-bytecode-filter=NAME
                                The same, only for functions called NAME; a final * matches any ending
      --trace-ic                Print each change to an inline cache
      --trace-opt               Print a line for each function that is optimized
      --trace-deopt             Print where and why optimized code is dropped
      --print-ir                Print the optimizer's graph of each function
      --trace-gc                Print a line for each garbage collection

Testing:
      --no-atomics-wait         Make Atomics.wait throw instead of blocking
      --expose-gc               Define gc()
      --expose-test262          Define print() and $262, and ignore unhandled rejections
      --allow-natives-syntax    Allow calls such as %HaveSameMap(a, b)
      --script-name=PATH        Run FILE as if it were at PATH, for errors and imports
      --stress-jit              Optimize functions almost at once
      --stress-gc               Collect every few allocations

  -h, --help                    Print this help
  -v, --version                 Print the version

Underscores in a flag work like dashes.
The exit status is 1 after an uncaught error, and 2 for bad usage or an unreadable file.";

pub enum Command {
    Help,
    Version,
    Run(Program, Box<Options>),
}

pub enum Program {
    File(PathBuf),
    Code { code: String, print: bool },
}

/// How to run the program's text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    FunctionBody,
    Script,
    Module,
}

#[derive(Default)]
pub struct Options {
    pub isolate: Builder,
    pub arguments: Vec<String>,
    pub goal: Option<Goal>,
    pub preload: Vec<PathBuf>,
    pub script_name: Option<PathBuf>,
    pub expose_gc: bool,
    pub expose_test262: bool,
}

pub fn parse(mut parser: Parser) -> Result<Command, lexopt::Error> {
    let (mut options, mut isolate) = (Options::default(), Isolate::builder());
    let (mut program, mut filter, mut jitless) = (None, None, false);
    while let Some(argument) = parser.next()? {
        let flag = match argument {
            Arg::Short(letter) => format!("-{letter}"),
            Arg::Long(name) => format!("--{}", name.replace('_', "-")),
            Arg::Value(first) => {
                let mut rest = std::iter::once(first).chain(parser.raw_args()?);
                program = program.or_else(|| rest.next().map(|path| Program::File(path.into())));
                options.arguments = rest.map(|argument| argument.to_string_lossy().into()).collect();
                break;
            }
        };
        match flag.as_str() {
            "-h" | "--help" => return Ok(Command::Help),
            "-v" | "-V" | "--version" => return Ok(Command::Version),
            "-e" | "--eval" => program = Some(Program::Code { code: parser.value()?.string()?, print: false }),
            "-p" | "--print" => program = Some(Program::Code { code: parser.value()?.string()?, print: true }),
            "--script" => options.goal = Some(Goal::Script),
            "--module" => options.goal = Some(Goal::Module),
            "--preload" => options.preload.push(parser.value()?.into()),
            "--script-name" => options.script_name = Some(parser.value()?.into()),
            "--max-tier" => isolate = isolate.max_tier(parser.value()?.parse_with(parse_tier)?),
            "--jitless" => jitless = true,
            "--always-baseline" => isolate = isolate.always_baseline(true),
            "--print-ast" => isolate = isolate.print_ast(true),
            "--print-bytecode" => filter = filter.or(Some("*".into())),
            "--print-bytecode-filter" => filter = Some(parser.value()?.string()?),
            "--trace-ic" => isolate = isolate.trace_ic(true),
            "--trace-opt" => isolate = isolate.trace_opt(true),
            "--trace-deopt" => isolate = isolate.trace_deopt(true),
            "--print-ir" => isolate = isolate.print_ir(true),
            "--stress-jit" => isolate = isolate.stress_jit(true),
            "--trace-gc" => isolate = isolate.trace_gc(true),
            "--no-atomics-wait" => isolate = isolate.can_block(false),
            "--expose-gc" => options.expose_gc = true,
            "--expose-test262" => options.expose_test262 = true,
            "--allow-natives-syntax" => isolate = isolate.allow_natives_syntax(true),
            "--stress-gc" => isolate = isolate.stress_gc(true),
            _ => return Err(lexopt::Error::UnexpectedOption(flag)),
        }
    }
    if options.goal == Some(Goal::Module) && matches!(program, Some(Program::Code { print: true, .. })) {
        return Err("--print cannot be used with --module, since a module has no value".into());
    }
    if let Some(filter) = filter {
        isolate = isolate.print_bytecode(filter);
    }
    options.isolate = if jitless { isolate.max_tier(Tier::Interpreter) } else { isolate };
    Ok(Command::Run(program.ok_or("no script to run: give a FILE, or -e CODE")?, Box::new(options)))
}

fn parse_tier(name: &str) -> Result<Tier, &'static str> {
    match name {
        "interpreter" => Ok(Tier::Interpreter),
        "baseline" => Ok(Tier::Baseline),
        "optimized" => Ok(Tier::Optimized),
        _ => Err("--max-tier takes interpreter, baseline or optimized"),
    }
}
