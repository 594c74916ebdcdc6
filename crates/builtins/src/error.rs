//! The error constructors.
//!
//! <https://tc39.es/ecma262/#sec-error-objects>

use smallblock_vm::{Args, Attributes, Class, Intrinsic, Iteration, JsResult, JsString, Key, List, Native, Object};
use smallblock_vm::{Value, Vm, natives};

use crate::object::require_object;

pub(crate) const NATIVES: &[Native] = natives! {
    "new Error", 1 => |vm, args| construct(vm, args, Intrinsic::ErrorPrototype);
    "new EvalError", 1 => |vm, args| construct(vm, args, Intrinsic::EvalErrorPrototype);
    "new RangeError", 1 => |vm, args| construct(vm, args, Intrinsic::RangeErrorPrototype);
    "new ReferenceError", 1 => |vm, args| construct(vm, args, Intrinsic::ReferenceErrorPrototype);
    "new SyntaxError", 1 => |vm, args| construct(vm, args, Intrinsic::SyntaxErrorPrototype);
    "new TypeError", 1 => |vm, args| construct(vm, args, Intrinsic::TypeErrorPrototype);
    "new URIError", 1 => |vm, args| construct(vm, args, Intrinsic::URIErrorPrototype);
    "new AggregateError", 2 => construct_aggregate;
    "new SuppressedError", 3 => construct_suppressed;
    "Error.captureStackTrace", 2 => |vm, args| {
        let object = require_object(vm, args.get(0), "Error.captureStackTrace")?;
        object.capture_stack_trace(vm, args.get(1).as_object()).map(|()| Value::UNDEFINED)
    };
    "Error.isError", 1 => |vm, args| Ok(args.get(0).as_class(vm, Class::Error).is_some().into());
    "ErrorPrototype.toString", 0 => to_string;
};

fn create(vm: &mut Vm, args: Args, default_prototype: Intrinsic, message: Value, options: Value) -> JsResult<Object> {
    let constructor = args.new_target().unwrap_or(*args.callee());
    let prototype = Object::prototype_from_constructor(vm, constructor, default_prototype)?;
    let message = if message.is_undefined() { None } else { Some(message.to_string(vm)?) };
    let error = Object::new_error(vm, prototype, message, Some(constructor))?;
    if let Some(options) = options.as_object()
        && options.has(vm, vm.names.cause)?
    {
        let cause = options.get(vm, vm.names.cause)?;
        error.add_property(vm, vm.names.cause, cause, Attributes::HIDDEN)?;
    }
    Ok(error)
}

fn construct(vm: &mut Vm, args: Args, default_prototype: Intrinsic) -> JsResult<Value> {
    create(vm, args, default_prototype, args.get(0), args.get(1)).map(Value::from)
}

fn construct_aggregate(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let error = create(vm, args, Intrinsic::AggregateErrorPrototype, args.get(1), args.get(2))?;
    let mut errors = List::default();
    Iteration::for_each(vm, args.get(0), |vm, reason| errors.push(vm, reason))?;
    let (key, errors) = (vm.key("errors")?, errors.into_array(vm)?);
    error.add_property(vm, key, errors.into(), Attributes::HIDDEN).map(|()| error.into())
}

fn construct_suppressed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let error = create(vm, args, Intrinsic::SuppressedErrorPrototype, args.get(2), Value::UNDEFINED)?;
    for (index, name) in ["error", "suppressed"].into_iter().enumerate() {
        let key = vm.key(name)?;
        error.add_property(vm, key, args.get(index), Attributes::HIDDEN)?;
    }
    Ok(error.into())
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let error = require_object(vm, args.this(), "Error.prototype.toString")?;
    let part = |vm: &mut Vm, key: Key, default: Key| match error.get(vm, key)? {
        Value::UNDEFINED => Ok(vm.name_string(default)),
        value => value.to_string(vm),
    };
    let (mut name, message) =
        (part(vm, vm.names.name, vm.names.error_name)?, part(vm, vm.names.message, vm.names.empty)?);
    if !name.is_empty(vm) && !message.is_empty(vm) {
        let separator = JsString::from_str(vm, ": ")?;
        name = name.concat(vm, separator)?;
    }
    name.concat(vm, message).map(Value::from)
}
