//! `Atomics`. <https://tc39.es/ecma262/#sec-atomics-object>

use smallblock_vm::ElementType::{BigInt64, Int32, Uint8Clamped};
use smallblock_vm::promise::waiters::{self, Wait};
use smallblock_vm::{Args, Attributes, JsResult, JsString, Native, Object, TypedArray, Value, Vm, natives};

use super::{byte_index, length_of, validate};

pub(crate) const NATIVES: &[Native] = natives! {
    "Atomics.add", 3 => |vm, args| modify(vm, args, u64::wrapping_add);
    "Atomics.and", 3 => |vm, args| modify(vm, args, |old, operand| old & operand);
    "Atomics.compareExchange", 4 => compare_exchange;
    "Atomics.exchange", 3 => |vm, args| modify(vm, args, |_, operand| operand);
    "Atomics.isLockFree", 1 => |vm, args| Ok([1.0, 2.0, 4.0, 8.0].contains(&args.get(0).to_integer(vm)?).into());
    "Atomics.load", 2 => |vm, args| Element::of_integers(vm, args)?.update(vm, |_| None);
    "Atomics.notify", 3 => notify;
    "Atomics.or", 3 => |vm, args| modify(vm, args, |old, operand| old | operand);
    "Atomics.pause", 0 => pause;
    "Atomics.store", 3 => store;
    "Atomics.sub", 3 => |vm, args| modify(vm, args, u64::wrapping_sub);
    "Atomics.wait", 4 => wait;
    "Atomics.waitAsync", 4 => wait_async;
    "Atomics.xor", 3 => |vm, args| modify(vm, args, |old, operand| old ^ operand);
};

const BAD_INDEX: &str = "Invalid atomic access index";

/// The place that an operation's first two arguments name.
#[derive(Clone, Copy)]
struct Element {
    array: TypedArray,
    index: u64,
}

impl Element {
    /// <https://tc39.es/ecma262/#sec-validateatomicaccess>
    fn new(vm: &mut Vm, (array, length): (TypedArray, u64), index: Value) -> JsResult<Element> {
        let index = index.to_index(vm, BAD_INDEX)?;
        if index < length { Ok(Element { array, index }) } else { Err(vm.range_error(BAD_INDEX)) }
    }

    /// <https://tc39.es/ecma262/#sec-validateatomicaccessonintegertypedarray>
    fn of_integers(vm: &mut Vm, args: Args) -> JsResult<Element> {
        let view = validate(vm, args.get(0))?;
        let element_type = view.0.element_type(vm);
        if element_type.is_float() || element_type == Uint8Clamped {
            return Err(vm.type_error_about("", args.get(0), " is not an integer typed array"));
        }
        Element::new(vm, view, args.get(1))
    }

    /// Converts an operand to the bits that the element would hold.
    fn encode(self, vm: &mut Vm, value: Value) -> JsResult<u64> {
        let element_type = self.array.element_type(vm);
        Ok(element_type.encode(vm, value)? & u64::MAX >> (64 - 8 * element_type.size()))
    }

    fn byte(self, vm: &Vm) -> usize {
        byte_index(vm, self.array, self.index)
    }

    /// Returns the old bits. The element must still be in bounds.
    fn update_bits(self, vm: &mut Vm, change: impl Fn(u64) -> Option<u64>) -> u64 {
        let (byte, size) = (self.byte(vm), self.array.element_type(vm).size());
        self.array.buffer(vm).update_atomically(vm, byte, size, change)
    }

    /// Returns the old value.
    fn update(self, vm: &mut Vm, change: impl Fn(u64) -> Option<u64>) -> JsResult<Value> {
        // Converting an argument may have shrunk the buffer.
        if self.index >= length_of(vm, self.array)? {
            return Err(vm.range_error(BAD_INDEX));
        }
        let old = self.update_bits(vm, change);
        self.array.element_type(vm).decode(vm, old)
    }
}

/// <https://tc39.es/ecma262/#sec-atomicreadmodifywrite>
fn modify(vm: &mut Vm, args: Args, operation: fn(u64, u64) -> u64) -> JsResult<Value> {
    let element = Element::of_integers(vm, args)?;
    let operand = element.encode(vm, args.get(2))?;
    element.update(vm, |old| Some(operation(old, operand)))
}

/// <https://tc39.es/ecma262/#sec-atomics.compareexchange>
fn compare_exchange(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let element = Element::of_integers(vm, args)?;
    let (expected, replacement) = (element.encode(vm, args.get(2))?, element.encode(vm, args.get(3))?);
    element.update(vm, |old| (old == expected).then_some(replacement))
}

/// <https://tc39.es/ecma262/#sec-atomics.store>
fn store(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let element = Element::of_integers(vm, args)?;
    let value = if element.array.element_type(vm).is_bigint() {
        args.get(2).to_bigint(vm)?.into()
    } else {
        Value::number(args.get(2).to_integer(vm)? + 0.0)
    };
    let bits = element.encode(vm, value)?;
    element.update(vm, |_| Some(bits)).map(|_| value)
}

/// <https://tc39.es/ecma262/#sec-atomics.pause>
fn pause(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let hint = args.get(0);
    if !hint.is_undefined() && !hint.as_number().is_some_and(|number| number.fract() == 0.0) {
        return Err(vm.type_error_about("", hint, " is not an integer"));
    }
    std::hint::spin_loop();
    Ok(Value::UNDEFINED)
}

fn waitable(vm: &mut Vm, value: Value) -> JsResult<(TypedArray, u64)> {
    let view = validate(vm, value)?;
    match view.0.element_type(vm) {
        Int32 | BigInt64 => Ok(view),
        _ => Err(vm.type_error_about("", value, " is not an Int32Array or a BigInt64Array")),
    }
}

/// <https://tc39.es/ecma262/#sec-atomics.notify>
fn notify(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let view = waitable(vm, args.get(0))?;
    let byte = Element::new(vm, view, args.get(1))?.byte(vm) as u64;
    let count = if args.get(2).is_undefined() { u32::MAX } else { args.get(2).to_integer(vm)? as u32 };
    let woken = view.0.buffer(vm).shared_memory(vm).map_or(0, |memory| memory.notify(byte, count));
    waiters::settle(vm).map(|()| woken.into())
}

/// <https://tc39.es/ecma262/#sec-dowait>, up to the waiting. The inner `Err` is a result that needs none.
fn begin_wait(vm: &mut Vm, args: Args, blocks: bool) -> JsResult<Result<Wait, &'static str>> {
    let view = waitable(vm, args.get(0))?;
    let Some(memory) = view.0.buffer(vm).shared_memory(vm).cloned() else {
        return Err(vm.type_error_about("", args.get(0), " is not a shared typed array"));
    };
    let element = Element::new(vm, view, args.get(1))?;
    let (expected, timeout) = (element.encode(vm, args.get(2))?, args.get(3).to_number(vm)?);
    if blocks && vm.settings.never_blocks {
        return Err(vm.type_error("Atomics.wait cannot be called in this context"));
    }
    let mut is_expected = false;
    let waiter = memory.enqueue(element.byte(vm) as u64, || {
        is_expected = element.update_bits(vm, |_| None) == expected;
        is_expected && (timeout > 0.0 || timeout.is_nan())
    });
    Ok(waiter.map(|waiter| Wait::new(waiter, timeout)).ok_or(if is_expected { "timed-out" } else { "not-equal" }))
}

/// <https://tc39.es/ecma262/#sec-atomics.wait>
fn wait(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let outcome = begin_wait(vm, args, true)?.map_or_else(Ok, |wait| wait.block(vm))?;
    JsString::from_str(vm, outcome).map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-atomics.waitasync>
fn wait_async(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let value: Value = match begin_wait(vm, args, false)? {
        Ok(wait) => wait.into_promise(vm)?.into(),
        Err(outcome) => JsString::from_str(vm, outcome)?.into(),
    };
    let result = Object::plain(vm)?;
    for (name, value) in [("async", value.is_object().into()), ("value", value)] {
        let key = vm.key(name)?;
        result.add_property(vm, key, value, Attributes::ALL)?;
    }
    Ok(result.into())
}
