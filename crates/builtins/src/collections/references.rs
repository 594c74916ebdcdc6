//! `WeakRef` and `FinalizationRegistry`. <https://tc39.es/ecma262/#sec-managing-memory>

use smallblock_vm::{Args, Class, Ephemerons, Intrinsic, JsResult, Native, Object, Value, ValueArray, Vm, natives};

use super::weak::{WeakTable, can_be_held_weakly};
use crate::receiver::{new_prototype, require_new, this_of_class};

pub(crate) const NATIVES: &[Native] = natives! {
    "new WeakRef", 1 => construct_reference;
    "WeakRefPrototype.deref", 0 => |vm, args| {
        this_of_class(vm, args, Class::WeakRef).and_then(|reference| dereference(vm, reference))
    };
    "new FinalizationRegistry", 1 => construct_registry;
    "FinalizationRegistryPrototype.register", 2 => register;
    "FinalizationRegistryPrototype.unregister", 1 => unregister;
    "@CleanUpRegistry", 0 => clean_up;
};

/// The slot of a `WeakRef`, and the field of a record, for the weak cell. A finished record has a hole.
const TARGET: u32 = 0;
/// The slot for the job in which a `WeakRef`'s target was last kept alive.
const KEPT_IN: u32 = 1;

// A registry starts as a weak table from each token to its newest record.
const CALLBACK: u32 = 2;
const NEWEST_RECORD: u32 = 3;

const HELD_VALUE: u32 = 1;
const OLDER: u32 = 2;
const OLDER_WITH_TOKEN: u32 = 3;

fn weak_cell(vm: &mut Vm, target: Value) -> JsResult<Value> {
    let cell = Ephemerons::new(vm, 1)?;
    cell.set(vm, 0, target, Value::UNDEFINED);
    Ok(Value::cell(cell))
}

fn live_target(vm: &Vm, cell: Value) -> Option<Value> {
    Some(cell.as_cell::<Ephemerons>()?.as_slice(vm)[0][0]).filter(|&target| target != Ephemerons::CLEARED)
}

fn require_weak(vm: &mut Vm, value: Value, complaint: &str) -> JsResult<Value> {
    if can_be_held_weakly(vm, value) { Ok(value) } else { Err(vm.type_error_about(complaint, value, "")) }
}

fn construct_reference(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_new(vm, args)?;
    let target = require_weak(vm, args.get(0), "Invalid WeakRef: invalid target ")?;
    let (prototype, cell) = (new_prototype(vm, args, Intrinsic::WeakRefPrototype)?, weak_cell(vm, target)?);
    let reference = Object::with_slots(vm, prototype, Class::WeakRef, &[cell, Value::HOLE])?;
    dereference(vm, reference).map(|_| reference.into())
}

/// <https://tc39.es/ecma262/#sec-weakrefderef>
fn dereference(vm: &mut Vm, reference: Object) -> JsResult<Value> {
    let Some(target) = live_target(vm, reference.slot(vm, TARGET)) else { return Ok(Value::UNDEFINED) };
    let job = Value::from(vm.job_number());
    if reference.slot(vm, KEPT_IN) != job {
        vm.keep_during_job(target)?;
        reference.set_slot(vm, KEPT_IN, job);
    }
    Ok(target)
}

fn construct_registry(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_new(vm, args)?;
    if !args.get(0).is_callable(vm) {
        return Err(vm.type_error("FinalizationRegistry: cleanup must be callable"));
    }
    let prototype = new_prototype(vm, args, Intrinsic::FinalizationRegistryPrototype)?;
    let slots = [Value::HOLE, Value::HOLE, args.get(0), Value::HOLE];
    let registry = Object::with_slots(vm, prototype, Class::FinalizationRegistry, &slots)?;
    vm.watch_registry(registry).map(|()| registry.into())
}

fn register(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let registry = this_of_class(vm, args, Class::FinalizationRegistry)?;
    let target = require_weak(vm, args.get(0), "FinalizationRegistry.prototype.register: invalid target ")?;
    let (held, token) = (args.get(1), args.get(2));
    if held == target {
        return Err(vm.type_error("FinalizationRegistry.prototype.register: target and holdings must not be same"));
    }
    if !token.is_undefined() {
        require_weak(vm, token, "Invalid unregisterToken ")?;
    }
    let mut with_token = WeakTable(registry).get(vm, token).unwrap_or(Value::HOLE);
    // Without this, a token that is used again and again would hold all its finished records.
    while let Some(finished) = with_token.as_cell::<ValueArray>().filter(|record| record.get(vm, TARGET).is_hole()) {
        with_token = finished.get(vm, OLDER_WITH_TOKEN);
    }
    let fields = [weak_cell(vm, target)?, held, registry.slot(vm, NEWEST_RECORD), with_token];
    let record = Value::cell(ValueArray::from_slice(vm, &fields)?);
    registry.set_slot(vm, NEWEST_RECORD, record);
    if !token.is_undefined() {
        WeakTable(registry).insert(vm, token, record)?;
    }
    Ok(Value::UNDEFINED)
}

fn unregister(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let registry = this_of_class(vm, args, Class::FinalizationRegistry)?;
    let token = require_weak(vm, args.get(0), "Invalid unregisterToken ")?;
    let (mut next, mut removed) = (WeakTable(registry).remove(vm, token).unwrap_or(Value::HOLE), false);
    while let Some(record) = next.as_cell::<ValueArray>() {
        removed |= !record.get(vm, TARGET).is_hole();
        record.clear(vm, TARGET..HELD_VALUE + 1);
        next = record.get(vm, OLDER_WITH_TOKEN);
    }
    // Records that are unregistered as soon as they are made need not wait for a collection.
    while let Some(newest) = registry.slot(vm, NEWEST_RECORD).as_cell::<ValueArray>()
        && newest.get(vm, TARGET).is_hole()
    {
        registry.set_slot(vm, NEWEST_RECORD, newest.get(vm, OLDER));
    }
    Ok(removed.into())
}

/// <https://tc39.es/ecma262/#sec-cleanup-finalization-registry>, which also unlinks the records finished earlier.
fn clean_up(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let registry = this_of_class(vm, args, Class::FinalizationRegistry)?;
    let (mut next, mut last_live) = (registry.slot(vm, NEWEST_RECORD), None::<ValueArray>);
    while let Some(record) = next.as_cell::<ValueArray>() {
        let (cell, held, older) = (record.get(vm, TARGET), record.get(vm, HELD_VALUE), record.get(vm, OLDER));
        if live_target(vm, cell).is_some() {
            (next, last_live) = (older, Some(record));
            continue;
        }
        match last_live {
            Some(newer) => newer.set(vm, OLDER, older),
            None if registry.slot(vm, NEWEST_RECORD) == next => registry.set_slot(vm, NEWEST_RECORD, older),
            // A callback has registered more in front of it. The next clean-up unlinks it.
            None => {}
        }
        record.clear(vm, TARGET..HELD_VALUE + 1);
        next = older;
        if !cell.is_hole() {
            vm.call(registry.slot(vm, CALLBACK), Value::UNDEFINED, &[held])?;
        }
    }
    Ok(Value::UNDEFINED)
}
