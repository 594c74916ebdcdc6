//! The one error type, and its passage to and from the engine.

use std::{fmt, io};

use smallblock_vm::{self as vm, Class, ErrorKind, JsResult, Key, Object, Throw, Vm};

use crate::{Value, function};

/// The result of anything that enters the engine.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A script threw, or did not parse.
    Exception(Box<Exception>),
    /// A script was stopped in a way that it cannot catch. A host function can return this to stop its caller.
    Terminated(Termination),
    /// The system refused something. From a host function, it is thrown as an `Error`.
    Io(io::Error),
}

/// Why a script was stopped.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Termination {
    /// The host asked for it.
    Interrupted,
    /// It reached the memory limit.
    OutOfMemory,
}

/// A thrown value, and what was read from it when it was caught.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exception {
    /// The value itself.
    pub value: Value,
    /// An error's `name`, or the constructor's name for another object that has a `message`.
    pub name: Option<String>,
    /// The `message` if there is a `name`, and otherwise a short description of the value.
    pub message: String,
    /// The frames of the value's `stack`, innermost first, such as `f (app.js:1:20)`.
    pub stack: Vec<String>,
    /// Where it was thrown, or the place of a syntax error.
    pub location: Option<Location>,
}

/// A place in a script.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Location {
    /// The script's name.
    pub file: String,
    /// Counts from 1.
    pub line: u32,
    /// Counts UTF-16 units from 1.
    pub column: u32,
    /// The text of the line.
    pub source_line: String,
}

impl Error {
    /// Takes over the engine's pending exception, or resumes the host panic that it stands for.
    #[cold]
    pub(crate) fn take(vm: &mut Vm, thrown: Throw) -> Error {
        let exception = vm.catch(thrown).and_then(|value| {
            let location = vm.throw_location()?.map(|vm::SourceLocation { file, line, column, source_line }| {
                Location { file, line, column, source_line }
            });
            Ok(Exception { location, ..Exception::new(vm, value)? })
        });
        match exception {
            Ok(exception) => exception.into(),
            Err(thrown) => {
                let reason = vm.finish_termination(thrown);
                function::resume_panic(vm);
                Error::Terminated(match reason {
                    vm::Termination::Interrupted => Termination::Interrupted,
                    vm::Termination::OutOfMemory => Termination::OutOfMemory,
                })
            }
        }
    }

    #[cold]
    pub(crate) fn throw(self, vm: &mut Vm) -> Throw {
        match self {
            Error::Exception(exception) => exception.value.raw(vm).map_or_else(|thrown| thrown, |raw| vm.throw(raw)),
            Error::Terminated(Termination::Interrupted) => vm.terminate(vm::Termination::Interrupted),
            Error::Terminated(Termination::OutOfMemory) => vm.out_of_memory(),
            Error::Io(error) => vm.throw_error(ErrorKind::Error, error.to_string()),
        }
    }

    /// A new `TypeError`, for a host function to return.
    pub fn type_error(cx: &mut impl crate::Context, message: &str) -> Error {
        let vm = crate::context::vm_of(cx);
        let thrown = vm.type_error(message);
        Error::take(vm, thrown)
    }
}

/// A property's text, unless it is not a string or reading it throws.
fn text_of(vm: &mut Vm, object: Object, key: Key) -> JsResult<Option<String>> {
    match object.get(vm, key) {
        Ok(value) => value.as_string().map(|text| text.to_rust(vm)).transpose(),
        Err(thrown) => vm.catch(thrown).map(|_| None),
    }
}

impl Exception {
    /// Fails only with a termination.
    pub(crate) fn new(vm: &mut Vm, raw: vm::Value) -> JsResult<Exception> {
        let (value, message) = (Value::root(vm, raw), raw.describe_bare(vm));
        let mut exception = Exception { value, name: None, message, stack: Vec::new(), location: None };
        let Some(object) = raw.as_object() else { return Ok(exception) };
        let (message, stack) = (text_of(vm, object, vm.names.message)?, text_of(vm, object, vm.names.stack)?);
        let is_error = object.class(vm) == Class::Error || stack.is_some();
        if is_error || message.is_some() {
            let name = if is_error { text_of(vm, object, vm.names.name)? } else { None };
            exception.name = Some(name.or_else(|| object.constructor_name(vm)).unwrap_or_else(|| "Error".into()));
            exception.message = message.unwrap_or_default();
        }
        // The message may itself quote a stack, whose frames are not this one's.
        let stack = stack.unwrap_or_default();
        let frames = stack.split_once(&exception.message).map_or(stack.as_str(), |(_, rest)| rest);
        exception.stack = frames.lines().filter_map(|line| line.strip_prefix("    at ")).map(String::from).collect();
        Ok(exception)
    }
}

impl From<Exception> for Error {
    fn from(exception: Exception) -> Error {
        Error::Exception(Box::new(exception))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Io(error)
    }
}

/// `TypeError: message`, or `Uncaught 42` for a value that is no error.
impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.name {
            Some(name) if self.message.is_empty() => f.write_str(name),
            Some(name) => write!(f, "{name}: {}", self.message),
            None => write!(f, "Uncaught {}", self.message),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Exception(exception) => exception.fmt(f),
            Error::Terminated(Termination::Interrupted) => f.write_str("the script was interrupted"),
            Error::Terminated(Termination::OutOfMemory) => f.write_str("the script ran out of memory"),
            Error::Io(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
