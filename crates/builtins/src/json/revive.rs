//! `JSON.parse` with a reviver, which is shown the source text of each primitive that it has not changed.
//!
//! For that the parser makes a tree of records. Each is a value, and then either its source text or an object that
//! holds its children's records under their keys.

use smallblock_vm::*;

pub fn parse(vm: &mut Vm, text: Flat, reviver: Value) -> JsResult<Value> {
    let record: ValueArray = super::parse::parse(vm, text, true)?.as_cell().expect("asked for a record");
    let root = Object::plain(vm)?;
    root.add_property(vm, vm.names.empty, record.get(vm, 0), Attributes::ALL)?;
    revive(vm, reviver, root, vm.names.empty, Some(record))
}

/// <https://tc39.es/ecma262/#sec-internalizejsonproperty>
fn revive(vm: &mut Vm, reviver: Value, holder: Object, key: Key, record: Option<ValueArray>) -> JsResult<Value> {
    vm.check_stack()?;
    vm.poll()?;
    let (value, context) = (holder.get(vm, key)?, Object::plain(vm)?);
    let detail = match record {
        Some(record) if record.get(vm, 0).same_value(vm, value)? => record.get(vm, 1),
        _ => Value::UNDEFINED,
    };
    if let Some(object) = value.as_object() {
        let visit = |vm: &mut Vm, key: Key| {
            let record = detail.as_object().map(|children| children.get(vm, key)).transpose()?;
            match revive(vm, reviver, object, key, record.and_then(Value::as_cell))? {
                Value::UNDEFINED => object.delete(vm, key),
                revived => object.try_define(vm, key, &Descriptor::data(revived, Attributes::ALL)),
            }
        };
        if value.is_array(vm)? {
            for index in 0..object.length_of_array_like(vm)? {
                Key::from_index(vm, index).and_then(|key| visit(vm, key))?;
            }
        } else {
            let names = object.enumerable_own_names(vm)?;
            for index in 0..names.len(vm) {
                names.get(vm, index).to_key(vm).and_then(|key| visit(vm, key))?;
            }
        }
    } else if detail.is_string() {
        context.add_property(vm, vm.names.source, detail, Attributes::ALL)?;
    }
    let name = key.to_value(vm)?;
    vm.call(reviver, holder.into(), &[name, value, context.into()])
}
