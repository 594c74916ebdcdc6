//! Host closures as JavaScript functions.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use smallblock_builtins::HostDispatcher;
use smallblock_vm::{self as vm, Args, Attributes, Function, Intrinsic, JsResult, JsString, ValueArray, Vm};

use crate::{Result, Scope, Value};

type Body = Arc<dyn Fn(&mut Scope, &Arguments) -> Result<Value> + Send + Sync>;

#[derive(Default)]
struct Closures {
    bodies: Vec<Body>,
    /// A panic that is crossing the engine as a termination.
    panic: Option<Box<dyn Any + Send>>,
}

/// What a host function was called with.
#[derive(Debug)]
pub struct Arguments {
    this: Value,
    values: Vec<Value>,
}

impl Arguments {
    /// The receiver.
    pub fn this(&self) -> &Value {
        &self.this
    }

    /// One argument, or `undefined` past the last.
    pub fn get(&self, index: usize) -> &Value {
        static UNDEFINED: Value = Value::UNDEFINED;
        self.values.get(index).unwrap_or(&UNDEFINED)
    }

    /// All the arguments.
    pub fn as_slice(&self) -> &[Value] {
        &self.values
    }
}

pub(crate) fn create(vm: &mut Vm, name: &str, body: Body) -> JsResult<Function> {
    vm.extension::<HostDispatcher>().0 = Some(dispatch);
    let bodies = &mut vm.extension::<Closures>().bodies;
    let index = bodies.len();
    bodies.push(body);
    let captures = ValueArray::from_slice(vm, &[index.into()])?;
    let (function, name) =
        (Function::with_captures(vm, Intrinsic::HostFunction, captures)?, JsString::from_str(vm, name)?);
    function.define_own_value(vm, vm.names.name, name.into(), Attributes::CONFIGURABLE)?;
    Ok(function)
}

fn dispatch(vm: &mut Vm, args: Args) -> JsResult<vm::Value> {
    let index = args.captures(vm).get(vm, 0).as_int().expect("`create` captures an index");
    let body = Arc::clone(&vm.extension::<Closures>().bodies[index as usize]);
    let values = args.iter().map(|value| Value::root(vm, value)).collect();
    let arguments = Arguments { this: Value::root(vm, args.this()), values };
    match guarded(vm, |cx| body(cx, &arguments))? {
        Ok(value) => value.raw(vm),
        Err(error) => Err(error.throw(vm)),
    }
}

/// Runs host code. A panic must not unwind through the engine's frames, so it crosses them as a termination.
pub(crate) fn guarded<T>(vm: &mut Vm, action: impl FnOnce(&mut Scope) -> T) -> JsResult<T> {
    panic::catch_unwind(AssertUnwindSafe(|| action(&mut Scope::new(vm)))).map_err(|payload| {
        vm.extension::<Closures>().panic = Some(payload);
        vm.terminate(vm::Termination::Interrupted)
    })
}

pub(crate) fn resume_panic(vm: &mut Vm) {
    if let Some(payload) = vm.extension::<Closures>().panic.take() {
        panic::resume_unwind(payload);
    }
}
