//! `Reflect` and `Proxy`.
//!
//! <https://tc39.es/ecma262/#sec-reflection>

use smallblock_vm::{Args, Attributes, Descriptor, Function, Intrinsic, JsResult, Key, Native, Object, Proxy, Value};
use smallblock_vm::{ValueArray, Vm, natives};

use crate::object::{as_prototype, describe_own, own_keys, require_object};

pub(crate) const NATIVES: &[Native] = natives! {
    "Reflect.defineProperty", 3 => |vm, args| {
        let (target, key) = target_and_key(vm, args, "Reflect.defineProperty")?;
        let descriptor = Descriptor::from_value(vm, args.get(2))?;
        target.try_define(vm, key, &descriptor).map(Value::bool)
    };
    "Reflect.deleteProperty", 2 => |vm, args| {
        let (target, key) = target_and_key(vm, args, "Reflect.deleteProperty")?;
        target.delete(vm, key).map(Value::bool)
    };
    "Reflect.apply", 3 => |vm, args| {
        let callee = args.get(0).require_callable(vm)?;
        vm.call_spread(callee, args.get(1), args.get(2))
    };
    "Reflect.construct", 2 => construct;
    "Reflect.get", 2 => |vm, args| {
        let (target, key) = target_and_key(vm, args, "Reflect.get")?;
        target.get_with_receiver(vm, key, argument_or_target(args, 2))
    };
    "Reflect.getOwnPropertyDescriptor", 2 => |vm, args| {
        let (target, key) = target_and_key(vm, args, "Reflect.getOwnPropertyDescriptor")?;
        describe_own(vm, target, key)
    };
    "Reflect.getPrototypeOf", 1 => |vm, args| {
        require_object(vm, args.get(0), "Reflect.getPrototypeOf")?.get_prototype(vm).map(Value::from)
    };
    "Reflect.has", 2 => |vm, args| {
        let (target, key) = target_and_key(vm, args, "Reflect.has")?;
        target.has(vm, key).map(Value::bool)
    };
    "Reflect.isExtensible", 1 => |vm, args| {
        require_object(vm, args.get(0), "Reflect.isExtensible")?.is_extensible(vm).map(Value::bool)
    };
    "Reflect.ownKeys", 1 => |vm, args| {
        require_object(vm, args.get(0), "Reflect.ownKeys")?;
        own_keys(vm, args.get(0), |_, _| true)
    };
    "Reflect.preventExtensions", 1 => |vm, args| {
        require_object(vm, args.get(0), "Reflect.preventExtensions")?.prevent_extensions(vm).map(Value::bool)
    };
    "Reflect.set", 3 => |vm, args| {
        let (target, key) = target_and_key(vm, args, "Reflect.set")?;
        target.try_set(vm, key, args.get(2), argument_or_target(args, 3)).map(Value::bool)
    };
    "Reflect.setPrototypeOf", 2 => |vm, args| {
        let target = require_object(vm, args.get(0), "Reflect.setPrototypeOf")?;
        let prototype = as_prototype(vm, args.get(1))?;
        target.try_set_prototype(vm, prototype).map(Value::bool)
    };

    "new Proxy", 2 => |vm, args| match args.new_target() {
        Some(_) => Proxy::new(vm, args.get(0), args.get(1)).map(Value::from),
        None => Err(vm.type_error("Constructor Proxy requires 'new'")),
    };
    "Proxy.revocable", 2 => revocable;
    "@ProxyRevoker", 0 => |vm, args| {
        if let Some(proxy) = args.captures(vm).get(vm, 0).as_object().and_then(|object| object.as_proxy(vm)) {
            proxy.revoke(vm);
        }
        Ok(Value::UNDEFINED)
    };
};

#[inline]
fn target_and_key(vm: &mut Vm, args: Args, method: &str) -> JsResult<(Object, Key)> {
    Ok((require_object(vm, args.get(0), method)?, args.get(1).to_key(vm)?))
}

fn argument_or_target(args: Args, index: usize) -> Value {
    args.get(if index < args.len() { index } else { 0 })
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (callee, new_target) = (args.get(0), argument_or_target(args, 2));
    match [callee, new_target].into_iter().find(|value| !value.is_constructor(vm)) {
        Some(culprit) => Err(vm.type_error_about("", culprit, " is not a constructor")),
        None => vm.construct_spread(callee, new_target, args.get(1)),
    }
}

fn revocable(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let proxy = Proxy::new(vm, args.get(0), args.get(1))?.into();
    let captures = ValueArray::from_slice(vm, &[proxy])?;
    let (revoke, pair) = (Function::with_captures(vm, Intrinsic::ProxyRevoker, captures)?, Object::plain(vm)?);
    pair.add_property(vm, vm.names.proxy, proxy, Attributes::ALL)?;
    pair.add_property(vm, vm.names.revoke, revoke.into(), Attributes::ALL)?;
    Ok(pair.into())
}
