//! `Promise`, `then`, `resolve` and `reject`. The rest of the API is in the library, on the primitives here.

use super::async_generator::request;
use super::{Outcome, attempt, conclude, has_default_species, is_plain, new_promise, perform_then, shape_for};
use crate::*;

pub(crate) const NATIVES: &[Native] = natives! {
    "new Promise", 1 => construct;
    "Promise.resolve", 1 => |vm, args| match args.this().is_object() {
        true => promise_resolve(vm, args.this(), args.get(0)).map(Value::from),
        false => Err(vm.type_error("PromiseResolve called on non-object")),
    };
    "Promise.reject", 1 => |vm, args| concluded_promise(vm, args.this(), Err(args.get(0))).map(Value::from);
    "get Promise.@@species = PromiseSpecies", 0 => |_, args| Ok(args.this());
    "PromisePrototype.then = PromiseThen", 2 => then;
    "@PromiseResolveFunction", 1 => |vm, args| resolve_once(vm, args.captures(vm), Ok(args.get(0)));
    "@PromiseRejectFunction", 1 => |vm, args| resolve_once(vm, args.captures(vm), Err(args.get(0)));
    "@PromiseCapabilityExecutor", 2 => capture_resolving_functions;

    "AsyncGeneratorPrototype.next", 1 => |vm, args| request(vm, args, Resume::Next);
    "AsyncGeneratorPrototype.return", 1 => |vm, args| request(vm, args, Resume::Return);
    "AsyncGeneratorPrototype.throw", 1 => |vm, args| request(vm, args, Resume::Throw);

    "%PromiseResolve", 2 => |vm, args| promise_resolve(vm, args.get(0), args.get(1)).map(Value::from);
    "%RejectedPromise", 1 => |vm, args| {
        concluded_promise(vm, vm.intrinsic(Intrinsic::Promise).into(), Err(args.get(0))).map(Value::from)
    };
    "%PerformPromiseThen", 3 => |vm, args| {
        let (promise, derived) = (this_promise(vm, args.get(0))?, new_promise(vm)?.into());
        perform_then(vm, promise, args.get(1), args.get(2), derived).map(|()| derived)
    };
};

/// <https://tc39.es/ecma262/#sec-promise-executor>
fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(new_target) = args.new_target() else {
        return Err(vm.type_error("Promise constructor cannot be invoked without 'new'"));
    };
    let executor = args.get(0);
    if !executor.is_callable(vm) {
        return Err(vm.type_error_about("Promise resolver ", executor, " is not a function"));
    }
    let promise = if new_target == vm.intrinsic(Intrinsic::Promise) {
        new_promise(vm)?
    } else {
        let prototype = Object::prototype_from_constructor(vm, new_target, Intrinsic::PromisePrototype)?;
        let shape = shape_for(vm, prototype)?;
        Object::new(vm, shape)?
    };
    call_with_resolving_functions(vm, promise, executor, Value::UNDEFINED).map(|()| promise.into())
}

/// Calls `callee(resolve, reject)`, and rejects the promise if that throws first.
pub(super) fn call_with_resolving_functions(vm: &mut Vm, promise: Object, callee: Value, this: Value) -> JsResult<()> {
    let unresolved = ValueArray::from_slice(vm, &[promise.into()])?;
    let resolve = Function::with_captures(vm, Intrinsic::PromiseResolveFunction, unresolved)?;
    let reject = Function::with_captures(vm, Intrinsic::PromiseRejectFunction, unresolved)?;
    let result = vm.call(callee, this, &[resolve.into(), reject.into()]);
    match attempt(vm, result)? {
        Ok(_) => Ok(()),
        Err(reason) => resolve_once(vm, unresolved, Err(reason)).map(drop),
    }
}

/// A pair of resolving functions shares `unresolved`, and the first call takes the promise out of it.
fn resolve_once(vm: &mut Vm, unresolved: ValueArray, outcome: Outcome) -> JsResult<Value> {
    if let Some(promise) = unresolved.get(vm, 0).as_object() {
        unresolved.set(vm, 0, Value::UNDEFINED);
        conclude(vm, promise, outcome)?;
    }
    Ok(Value::UNDEFINED)
}

fn capture_resolving_functions(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let functions = args.captures(vm);
    if functions.as_slice(vm) != [Value::UNDEFINED; 2] {
        return Err(vm.type_error("Promise executor has already been invoked with non-undefined arguments"));
    }
    functions.set(vm, 0, args.get(0));
    functions.set(vm, 1, args.get(1));
    Ok(Value::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-newpromisecapability>: a promise, and the *result* that settles it.
#[inline]
fn new_capability(vm: &mut Vm, constructor: Value) -> JsResult<(Object, Value)> {
    if constructor == vm.intrinsic(Intrinsic::Promise).into() {
        return new_promise(vm).map(|promise| (promise, promise.into()));
    }
    if !constructor.is_constructor(vm) {
        return Err(vm.type_error_about("", constructor, " is not a constructor"));
    }
    let functions = ValueArray::from_slice(vm, &[Value::UNDEFINED; 2])?;
    let executor = Function::with_captures(vm, Intrinsic::PromiseCapabilityExecutor, functions)?;
    let promise = vm.construct(constructor, constructor, &[executor.into()])?.to_object(vm)?;
    if !functions.as_slice(vm).iter().all(|function| function.is_callable(vm)) {
        return Err(vm.type_error("Promise resolve or reject function is not callable"));
    }
    Ok((promise, Value::cell(functions)))
}

#[inline]
pub(super) fn conclude_result(vm: &mut Vm, result: Value, outcome: Outcome) -> JsResult<()> {
    let (Ok(argument) | Err(argument)) = outcome;
    match (result.as_object(), result.as_cell::<ValueArray>()) {
        (Some(promise), _) => conclude(vm, promise, outcome),
        (_, Some(pair)) => vm.call(pair.get(vm, outcome.is_err().into()), Value::UNDEFINED, &[argument]).map(drop),
        _ => Ok(()),
    }
}

fn concluded_promise(vm: &mut Vm, constructor: Value, outcome: Outcome) -> JsResult<Object> {
    let (promise, result) = new_capability(vm, constructor)?;
    conclude_result(vm, result, outcome).map(|()| promise)
}

/// <https://tc39.es/ecma262/#sec-promise-resolve>
pub(super) fn promise_resolve(vm: &mut Vm, constructor: Value, value: Value) -> JsResult<Object> {
    if let Some(promise) = value.as_class(vm, Class::Promise) {
        let maker = match is_plain(vm, promise)? {
            true => vm.intrinsic(Intrinsic::Promise).into(),
            false => promise.get(vm, vm.names.constructor)?,
        };
        if maker == constructor {
            return Ok(promise);
        }
    }
    concluded_promise(vm, constructor, Ok(value))
}

fn this_promise(vm: &mut Vm, this: Value) -> JsResult<Object> {
    let complaint = "Method Promise.prototype.then called on incompatible receiver ";
    this.as_class(vm, Class::Promise).ok_or_else(|| vm.type_error_about(complaint, this, ""))
}

/// <https://tc39.es/ecma262/#sec-promise.prototype.then>
fn then(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let promise = this_promise(vm, args.this())?;
    let mut constructor = vm.intrinsic(Intrinsic::Promise).into();
    if !has_default_species(vm, promise)? {
        constructor = promise.species_constructor(vm, constructor)?;
    }
    let (derived, result) = new_capability(vm, constructor)?;
    perform_then(vm, promise, args.get(0), args.get(1), result).map(|()| derived.into())
}
