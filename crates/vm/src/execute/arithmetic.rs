//! Arithmetic, comparisons and conversions.

use smallblock_bytecode::{Reg, Slot, op};
use smallblock_numeric::bigint::View;

use super::{Binary, Comparison, Execute, finish, produce};
use crate::ic::seen;
use crate::*;

/// A right-hand operand.
trait Source: Copy {
    fn value(self, frame: Frame) -> Value;
}

impl Source for Reg {
    #[inline(always)]
    fn value(self, frame: Frame) -> Value {
        frame.get(self)
    }
}

impl Source for i32 {
    #[inline(always)]
    fn value(self, _: Frame) -> Value {
        Value::int(self)
    }
}

#[inline(always)]
fn binary_quickly(operator: Binary, vm: &mut Vm, frame: Frame, slot: Slot, a: Value, b: Value) -> Option<Value> {
    if let (Some(a), Some(b)) = (a.as_int(), b.as_int())
        && let Some(int) = operator.on_ints(a, b)
    {
        return Some(Value::int(int));
    }
    let result = operator.on_doubles(a.as_number()?, b.as_number()?);
    if operator != Binary::Div || !(a.is_int() && b.is_int() && result.is_int()) {
        frame.feedback().record_types(vm, slot, seen::doubles(a, b));
    }
    Some(result)
}

macro_rules! binary {
    ($($operator:ident: $($name:ident)*;)*) => {$($(
        impl Execute for op::$name {
            #[inline(always)]
            fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
                let (a, b) = (frame.get(self.lhs), Source::value(self.rhs, frame));
                frame.set(self.dst, binary_quickly(Binary::$operator, vm, frame, self.slot, a, b)?);
                Some(false)
            }

            #[inline(always)]
            fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
                let (a, b) = (frame.get(self.lhs), Source::value(self.rhs, frame));
                frame.feedback().record_types(vm, self.slot, seen::in_arithmetic(a) | seen::in_arithmetic(b));
                finish(frame, self.dst, Binary::$operator.apply(vm, a, b)?)
            }
        }
    )*)*};
}

binary! {
    Add: Add AddInt;
    Sub: Sub SubInt;
    Mul: Mul MulInt;
    Div: Div;
    Rem: Rem;
    Pow: Pow;
    BitAnd: BitAnd BitAndInt;
    BitOr: BitOr BitOrInt;
    BitXor: BitXor;
    Shl: Shl ShlInt;
    Sar: Sar SarInt;
    Shr: Shr ShrInt;
}

/// Each unary operator is a binary one with a constant, on numbers and on BigInts.
macro_rules! unary {
    ($($name:ident: $operator:ident $constant:literal;)*) => {$(
        impl Execute for op::$name {
            #[inline(always)]
            fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
                let (a, b) = (frame.get(self.src), Value::int($constant));
                frame.set(self.dst, binary_quickly(Binary::$operator, vm, frame, self.slot, a, b)?);
                Some(false)
            }

            fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
                frame.feedback().record_types(vm, self.slot, seen::in_arithmetic(frame.get(self.src)));
                finish(frame, self.dst, with_constant(vm, Binary::$operator, frame.get(self.src), $constant)?)
            }
        }
    )*};
}

unary! {
    Increment: Add 1;
    Decrement: Sub 1;
    Negate: Mul -1;
    BitNot: BitXor -1;
}

fn with_constant(vm: &mut Vm, operator: Binary, value: Value, one: i32) -> JsResult<Value> {
    let value = value.to_numeric(vm)?;
    let one =
        if value.is_number() { one.into() } else { BigInt::new(vm, View { negative: one < 0, ..View::ONE })?.into() };
    operator.apply(vm, value, one)
}

#[inline(always)]
fn compare_quickly(comparison: Comparison, vm: &mut Vm, frame: Frame, slot: Slot, a: Value, b: Value) -> Option<bool> {
    if let (Some(a), Some(b)) = (a.as_int(), b.as_int()) {
        return Some(comparison.on(a, b));
    }
    let (types, answer) = match (comparison, a.as_number().zip(b.as_number())) {
        (_, Some((x, y))) => (seen::doubles(a, b), comparison.on(x, y)),
        (Comparison::StrictEqual | Comparison::Equal, _) if a.is_string() && b.is_string() => {
            (seen::STRING, a.as_string()?.equals_quickly(vm, b.as_string()?)?)
        }
        (Comparison::StrictEqual, _) if a.tag() != Value::BIGINT_TAG => (seen::OTHER, a == b),
        (Comparison::Equal, _) if a.is_object() && b.is_object() => (seen::OTHER, a == b),
        _ => return None,
    };
    frame.feedback().record_types(vm, slot, types);
    Some(answer)
}

#[inline(always)]
fn compare(comparison: Comparison, vm: &mut Vm, frame: Frame, slot: Slot, a: Value, b: Value) -> JsResult<bool> {
    frame.feedback().record_types(vm, slot, seen::of(a) | seen::of(b));
    comparison.apply(vm, a, b)
}

macro_rules! comparisons {
    ($($comparison:ident: $($name:ident)*;)*) => {$($(
        impl Execute for op::$name {
            #[inline(always)]
            fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
                let (a, b) = (frame.get(self.lhs), Source::value(self.rhs, frame));
                Some(compare_quickly(Comparison::$comparison, vm, frame, self.slot, a, b)? == self.when)
            }

            #[inline(always)]
            fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
                let (a, b) = (frame.get(self.lhs), Source::value(self.rhs, frame));
                Ok(compare(Comparison::$comparison, vm, frame, self.slot, a, b)? == self.when)
            }
        }
    )*)*};
}

comparisons! {
    Equal: JumpIfEqual JumpIfEqualInt;
    StrictEqual: JumpIfStrictEqual JumpIfStrictEqualInt;
    Less: JumpIfLess JumpIfLessInt;
    LessEqual: JumpIfLessEqual JumpIfLessEqualInt;
    Greater: JumpIfGreater JumpIfGreaterInt;
    GreaterEqual: JumpIfGreaterEqual JumpIfGreaterEqualInt;
}

impl Execute for op::StrictEqual {
    #[inline(always)]
    fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        let (a, b) = (frame.get(self.lhs), frame.get(self.rhs));
        frame.set(self.dst, compare_quickly(Comparison::StrictEqual, vm, frame, self.slot, a, b)? == self.when);
        Some(false)
    }

    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        let (a, b) = (frame.get(self.lhs), frame.get(self.rhs));
        finish(frame, self.dst, compare(Comparison::StrictEqual, vm, frame, self.slot, a, b)? == self.when)
    }
}

impl Execute for op::JumpIfString {
    #[inline(always)]
    fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        let Some(string) = frame.get(self.lhs).as_string() else { return Some(!self.when) };
        Some(string.equals_quickly(vm, frame.feedback().constant(vm, self.rhs).as_string()?)? == self.when)
    }

    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        Ok(frame.get(self.lhs).strict_equals(vm, frame.feedback().constant(vm, self.rhs))? == self.when)
    }
}

/// A conversion leaves a value that passes its test as it is.
macro_rules! conversions {
    ($($name:ident: |$vm:ident, $value:ident| $is_done:expr, $convert:expr;)*) => {$(
        impl Execute for op::$name {
            #[inline(always)]
            fn fast(&self, _: &mut Vm, frame: Frame) -> Option<bool> {
                let $value = frame.get(self.src);
                $is_done.then(|| frame.set(self.dst, $value)).map(|()| false)
            }

            fn slow(self, $vm: &mut Vm, frame: Frame) -> JsResult<bool> {
                let $value = frame.get(self.src);
                finish(frame, self.dst, $convert)
            }
        }
    )*};
}

conversions! {
    ToNumber: |vm, value| value.is_number(), value.to_number(vm)?;
    ToNumeric: |vm, value| value.is_number(), value.to_numeric(vm)?;
    ToString: |vm, value| value.is_string(), value.to_string(vm)?;
    ToObject: |vm, value| value.is_object(), value.to_object(vm)?;
}

impl Execute for op::ToPropertyKey {
    #[inline(always)]
    fn fast(&self, _: &mut Vm, frame: Frame) -> Option<bool> {
        let key = frame.get(self.src);
        (!key.is_object() || frame.get(self.object).is_nullish()).then(|| frame.set(self.dst, key)).map(|()| false)
    }

    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        self.fast(vm, frame)
            .map_or_else(|| finish(frame, self.dst, frame.get(self.src).to_primitive(vm, Hint::String)?), Ok)
    }
}

impl Execute for op::TypeOf {
    #[inline(always)]
    fn leaf(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        self.slow(vm, frame).ok()
    }

    #[inline(always)]
    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        finish(frame, self.dst, frame.get(self.src).type_name(vm))
    }
}

produce! {
    Concat => |op, vm, frame| concatenate(vm, Args::of_registers(frame, op.first, op.count))?;
}

fn concatenate(vm: &mut Vm, parts: Args) -> JsResult<JsString> {
    let (mut strings, mut count) = ([vm.empty_string(); 12], 0);
    for part in parts.iter() {
        if count == strings.len() {
            (strings[0], count) = (JsString::concat_all(vm, &strings)?, 1);
        }
        (strings[count], count) = (part.to_string(vm)?, count + 1);
    }
    JsString::concat_all(vm, &strings[..count])
}
