//! The iterators of arrays and typed arrays.

use smallblock_vm::{Args, Array, Class, Intrinsic, JsResult, Object, Step, Value, Vm};

/// The slot for what is being iterated, which is `undefined` once it is exhausted.
const SOURCE: u32 = 0;
const INDEX: u32 = 1;
/// The slot for one of the constants below.
const KIND: u32 = 2;

pub(super) const KEYS: Value = Value::int(0);
pub(super) const VALUES: Value = Value::int(1);
pub(super) const ENTRIES: Value = Value::int(2);

pub(super) fn create(vm: &mut Vm, source: Value, kind: Value) -> JsResult<Value> {
    let (slots, prototype) = ([source.to_object(vm)?.into(), Value::int(0), kind], Intrinsic::ArrayIteratorPrototype);
    Object::with_slots(vm, vm.intrinsic(prototype), Class::ArrayIterator, &slots).map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-%arrayiteratorprototype%.next>
pub(super) fn next(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(iterator) = args.this().as_class(vm, Class::ArrayIterator) else {
        return Err(vm.type_error_about("next method called on incompatible receiver ", args.this(), ""));
    };
    let result = match step(vm, iterator)? {
        Step::Value(value) => Object::iterator_result(vm, value, false),
        Step::Done => Object::iterator_result(vm, Value::UNDEFINED, true),
    };
    result.map(Value::from)
}

/// Steps an array iterator with no result object, if `next` is its original method.
#[inline]
pub(crate) fn step_iterator(vm: &mut Vm, iterator: Object, next: Value) -> JsResult<Option<Step>> {
    (next == vm.intrinsic(Intrinsic::ArrayIteratorNext).into()).then(|| step(vm, iterator)).transpose()
}

#[inline]
fn step(vm: &mut Vm, iterator: Object) -> JsResult<Step> {
    let Some(source) = iterator.slot(vm, SOURCE).as_object() else { return Ok(Step::Done) };
    let index = iterator.slot(vm, INDEX).to_length(vm)?;
    let length = match source.as_typed_array(vm).map(|array| array.current_length(vm)) {
        Some(length) => {
            length.ok_or_else(|| vm.type_error("Cannot iterate a detached or out-of-bounds typed array"))?
        }
        None => source.length_of_array_like(vm)?,
    };
    if index >= length {
        iterator.set_slot(vm, SOURCE, Value::UNDEFINED);
        return Ok(Step::Done);
    }
    iterator.set_slot(vm, INDEX, (index + 1).into());
    Ok(Step::Value(match iterator.slot(vm, KIND) {
        KEYS => index.into(),
        VALUES => source.get_index(vm, index)?,
        _ => {
            let value = source.get_index(vm, index)?;
            Array::from_slice(vm, &[index.into(), value])?.into()
        }
    }))
}
