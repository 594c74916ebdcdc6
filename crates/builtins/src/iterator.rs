//! The `Iterator` constructor. Its methods are in `js/iterator.js`.

use smallblock_vm::{Args, Intrinsic, JsResult, Native, Object, Value, Vm, natives};

pub(crate) const NATIVES: &[Native] = natives! {
    "new Iterator", 0 => construct;
    "IteratorPrototype.@@iterator", 0 => |_, args| Ok(args.this());
};

/// <https://tc39.es/ecma262/#sec-iterator>
fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(subclass) = args.new_target().filter(|&new_target| new_target != *args.callee()) else {
        return Err(vm.type_error("Abstract class Iterator not directly constructable"));
    };
    let prototype = Object::prototype_from_constructor(vm, subclass, Intrinsic::IteratorPrototype)?;
    Object::with_prototype(vm, Some(prototype)).map(Value::from)
}
