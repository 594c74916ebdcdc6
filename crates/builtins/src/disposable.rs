//! The constructors of `DisposableStack` and `AsyncDisposableStack`. Their methods are in `js/disposable.js`.

use smallblock_vm::{Args, Attributes, Intrinsic, JsResult, Native, Object, Units, Value, Vm, natives};

pub(crate) const NATIVES: &[Native] = natives! {
    "new DisposableStack", 0 => |vm, args| construct(vm, args, false);
    "new AsyncDisposableStack", 0 => |vm, args| construct(vm, args, true);
};

fn construct(vm: &mut Vm, args: Args, is_async: bool) -> JsResult<Value> {
    let (name, default) = match is_async {
        true => ("AsyncDisposableStack", Intrinsic::AsyncDisposableStackPrototype),
        false => ("DisposableStack", Intrinsic::DisposableStackPrototype),
    };
    let Some(new_target) = args.new_target() else {
        return Err(vm.type_error(format!("Constructor {name} requires 'new'")));
    };
    let prototype = Object::prototype_from_constructor(vm, new_target, default)?;
    let stack = Object::with_prototype(vm, Some(prototype))?;
    let brand = vm.internal_key(Units::Latin1(b"$$isAsyncStack"))?;
    stack.add_property(vm, brand, is_async.into(), Attributes::ALL).map(|()| stack.into())
}
