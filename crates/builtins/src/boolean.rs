//! `Boolean`.
//!
//! <https://tc39.es/ecma262/#sec-boolean-objects>

use smallblock_vm::{Args, Class, Intrinsic, JsResult, Native, Object, Value, Vm, natives};

pub(crate) const NATIVES: &[Native] = natives! {
    "new Boolean", 1 => construct;
    "BooleanPrototype.toString", 0 => |vm, args| this_boolean(vm, args)?.to_string(vm).map(Value::from);
    "BooleanPrototype.valueOf", 0 => this_boolean;
};

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let value = args.get(0).to_boolean(vm).into();
    let Some(new_target) = args.new_target() else { return Ok(value) };
    let prototype = Object::prototype_from_constructor(vm, new_target, Intrinsic::BooleanPrototype)?;
    Object::wrapper(vm, prototype, value).map(Value::from)
}

fn this_boolean(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let this = args.this().as_class(vm, Class::Boolean).map_or(args.this(), |wrapper| wrapper.slot(vm, 0));
    if this.as_bool().is_some() { Ok(this) } else { Err(vm.type_error_about("", this, " is not a boolean")) }
}
