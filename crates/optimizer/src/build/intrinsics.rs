//! Natives whose common case is a few operations.

use smallblock_bytecode::TypeTest;
use smallblock_masm::{Cond, FloatCond, Width};
use smallblock_vm::{Array, Class as ObjectClass, FunctionInfo, Object, Shape, Value, kind};

use super::Builder;
use super::calls::Call;
use crate::fold::{Emit, Kind};
use crate::ir::*;

impl Builder<'_> {
    pub(super) fn call_native(&mut self, call: Call, info: FunctionInfo, path: &str) -> Option<Id> {
        let name = path.split(' ').next().unwrap_or(path);
        // A call has no feedback on its values, so the first bet is on integers and the second on any numbers.
        let is_first_try = self.failures() == 0;
        let is_int = |this: &mut Self, value: Id| {
            let number = this.graph.unboxed(value).unwrap_or(value);
            this.graph[number].rep == Rep::Int32 || (this.graph[number].rep == Rep::Tagged && is_first_try)
        };
        let float = |this: &mut Self, op, value| {
            let value = this.checked(value, Rep::Float);
            this.pure(Op::Float(op), Rep::Float, &[value])
        };
        let zero = self.graph.int(0);
        Some(match (name, call.arguments.as_slice()) {
            ("FunctionPrototype.call", [this, arguments @ ..]) => {
                let call = Call { callee: call.this, this: *this, arguments: arguments.to_vec(), ..call };
                return self.call_for_result(call, None);
            }
            ("FunctionPrototype.apply", &[this, list])
                if is_first_try && let Some(arguments) = self.spread_arguments(list) =>
            {
                return self.call_for_result(Call { callee: call.this, this, arguments, ..call }, None);
            }
            ("ArrayPrototype.push", &[value]) if self.vm.holes_can_be_absent() => {
                let receiver = self.boxed(call.this);
                let array = self.require_kind(receiver, kind::ARRAY);
                let (length, one) = (self.load_word(array, Array::LENGTH, Class::LENGTH), self.graph.int(1));
                let longer = self.fallible(Op::Checked(IntOp::Add), Rep::Int32, &[length, one]);
                self.store_or_append(array, length, value, |this| {
                    this.emit_call(&call, Some(info), Writes::ELEMENTS);
                });
                longer
            }
            ("ArrayPrototype.pop", []) if is_first_try && self.vm.holes_can_be_absent() => {
                let receiver = self.boxed(call.this);
                self.pop(receiver)
            }
            ("StringPrototype.charCodeAt" | "StringPrototype.charAt", &[index]) if is_first_try => {
                let (receiver, index) = (self.boxed(call.this), self.checked(index, Rep::Int32));
                let string = self.require_type(receiver, TypeTest::String);
                let unit = self.code_unit(string, index);
                if name.ends_with("CodeAt") { unit } else { self.character(unit) }
            }
            ("String.fromCharCode", &[unit]) if is_first_try => {
                let unit = self.checked(unit, Rep::Int32);
                self.character(unit)
            }
            ("Array.isArray", &[value]) if is_first_try => self.is_array(value)?,
            ("Math.imul", &[a, b]) => {
                let operands = [self.truncated(a), self.truncated(b)];
                self.pure(Op::Int(IntOp::Mul), Rep::Int32, &operands)
            }
            ("Math.clz32", &[value]) => {
                let value = self.truncated(value);
                self.pure(Op::Int(IntOp::Clz), Rep::Int32, &[value])
            }
            ("Math.sqrt", &[value]) => float(self, FloatOp::Sqrt, value),
            ("Math.floor" | "Math.ceil", &[value]) => {
                let whole = float(self, if name == "Math.floor" { FloatOp::Floor } else { FloatOp::Ceil }, value);
                if is_first_try {
                    self.checked(whole, Rep::Int32)
                } else {
                    self.pure(Op::BoxNumber, Rep::Tagged, &[whole])
                }
            }
            ("Math.abs", &[value]) if is_int(self, value) => {
                let value = self.checked(value, Rep::Int32);
                let negated = self.fallible(Op::Checked(IntOp::Sub), Rep::Int32, &[zero, value]);
                self.pure(Op::Select(Test::Int(Width::W32, Cond::Less)), Rep::Int32, &[value, zero, negated, value])
            }
            ("Math.abs", &[value]) => float(self, FloatOp::Abs, value),
            ("Math.min" | "Math.max", &[a, b]) if is_int(self, a) && is_int(self, b) => {
                let (a, b) = (self.checked(a, Rep::Int32), self.checked(b, Rep::Int32));
                let better = if name == "Math.min" { Cond::Less } else { Cond::Greater };
                self.pure(Op::Select(Test::Int(Width::W32, better)), Rep::Int32, &[a, b, a, b])
            }
            ("Math.min" | "Math.max", &[a, b]) => self.extreme(&call, info, name == "Math.min", a, b)?,
            _ if name.starts_with("Math.") && name != "Math.sumPrecise" => {
                for &argument in &call.arguments {
                    let argument = self.boxed(argument);
                    self.require_type(argument, TypeTest::Number);
                }
                self.emit_call(&call, Some(info), Writes::NOTHING)
            }
            _ => self.emit_call(&call, Some(info), Writes::ANYTHING),
        })
    }

    /// Fails on a proxy.
    fn is_array(&mut self, value: Id) -> Option<Id> {
        let (value, no, mut join) = (self.boxed(value), self.graph.value(Value::FALSE), Default::default());
        self.when(Test::Type(TypeTest::AnyObject), &[value], false, |this| this.leave_for(&mut join, Some(no)));
        let anchor = self.anchor();
        let object = self.pin(value, anchor);
        let shape = self.load_word(object, Object::SHAPE, Class::SHAPE);
        let class = self.load(shape, Datum::Unsigned(Width::W8), Shape::CLASS, Class::FIXED);
        self.guard_int(Cond::NotEqual, class, ObjectClass::Proxy as u8);
        let inputs = [class, self.graph.int(ObjectClass::Array as u8)];
        let answer = self.pure(Op::Bool(Test::Int(Width::W32, Cond::Equal), true), Rep::Tagged, &inputs);
        self.leave_for(&mut join, Some(answer));
        self.merge(join, |_| true)
    }

    /// NaN and equal operands, which may be the two zeros, are left to the native.
    fn extreme(&mut self, call: &Call, info: FunctionInfo, is_minimum: bool, a: Id, b: Id) -> Option<Id> {
        let (operands, mut join) = ([self.checked(a, Rep::Float), self.checked(b, Rep::Float)], Default::default());
        for (cond, is_first) in [(FloatCond::Less, is_minimum), (FloatCond::Greater, !is_minimum)] {
            let result = operands[usize::from(!is_first)];
            self.when(Test::Float(cond), &operands, true, |this| this.leave_for(&mut join, Some(result)));
        }
        let result = self.emit_call(call, Some(info), Writes::NOTHING);
        // The native gives a number, so this check cannot fail.
        let result = self.checked(result, Rep::Float);
        self.leave_for(&mut join, Some(result));
        self.merge(join, |_| true)
    }

    /// The elements of an `arguments` object that an inlined call made, checked to be as many as they were.
    fn spread_arguments(&mut self, list: Id) -> Option<Vec<Id>> {
        let &(shape, count) = self.argument_lists.get(&list).filter(|_| self.graph.kind(list) != Kind::Unknown)?;
        let inputs = [self.load_word(list, Object::SHAPE, Class::SHAPE), self.fixed(shape)];
        self.guard(Test::Int(Width::W32, Cond::Equal), true, &inputs);
        let offset = Object::SIZE + u32::from(shape.internal_slots(self.vm)) * 8;
        let inputs =
            [self.load(list, Datum::Value, offset, Class::property(offset)), self.graph.value(Value::from(count))];
        self.guard(Test::Int(Width::W64, Cond::Equal), true, &inputs);
        let element = |index| {
            let index = self.graph.int(index);
            self.dense_element(list, index)
        };
        Some((0..count).map(element).collect())
    }
}
