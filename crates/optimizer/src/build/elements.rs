//! Indexed access to arrays, typed arrays and strings, and iteration over arrays.

use smallblock_bytecode::{Instr, Reg, Slot, TypeTest, op};
use smallblock_masm::{Cond, Width};
use smallblock_vm::ic::{Site, seen};
use smallblock_vm::{Array, ElementType, Intrinsic, JsString, Object, Shape, TypedArray, Value, ValueArray};
use smallblock_vm::{element_flags, kind, shape_flags};

use super::Builder;
use super::control::Join;
use super::instructions::Outcome;
use crate::fold::{Emit, Kind};
use crate::ir::*;

#[derive(Clone, Copy, PartialEq)]
enum Receiver {
    Dense,
    Typed(ElementType),
    String,
}

const ELEMENT: Access = Access { datum: Datum::Value, offset: ValueArray::SIZE, class: Class::ELEMENT };
const BELOW: Test = Test::Int(Width::W32, Cond::Below);
const MAX_RECEIVERS: usize = 4;

fn datum_of(element_type: ElementType) -> Option<Datum> {
    use ElementType::*;
    Some(match element_type {
        Int8 => Datum::Signed(Width::W8),
        Uint8 | Uint8Clamped => Datum::Unsigned(Width::W8),
        Int16 => Datum::Signed(Width::W16),
        Uint16 => Datum::Unsigned(Width::W16),
        Int32 | Uint32 => Datum::Unsigned(Width::W32),
        Float32 => Datum::Float32,
        Float64 => Datum::Float64,
        Float16 | BigInt64 | BigUint64 => return None,
    })
}

impl Builder<'_> {
    fn has_seen_elements(&self, slot: Slot, bits: u8) -> bool {
        self.site(slot).word(self.vm, Site::ELEMENTS).0 as u8 & bits == bits
    }

    /// What a site has indexed, if that is all that it has done and each can be done here.
    fn receivers(&self, slot: Slot) -> Option<Vec<Receiver>> {
        let site = self.site(slot);
        let typed = site
            .typed_arrays(self.vm)
            .map(|it| datum_of(it).filter(|_| self.vm.buffers_are_intact()).map(|_| Receiver::Typed(it)));
        let string = self.has_seen_elements(slot, seen::STRING).then_some(Some(Receiver::String));
        let dense = (self.has_seen_elements(slot, seen::DENSE) || self.has_seen_elements(slot, seen::HOLE))
            .then_some(Some(Receiver::Dense));
        let receivers: Vec<_> = string.into_iter().chain(typed).chain(dense).collect::<Option<_>>()?;
        let has_names = site.word(self.vm, Site::KEY).0 != 0 || self.has_seen_elements(slot, seen::OTHER);
        (!has_names && (1..=MAX_RECEIVERS).contains(&receivers.len())).then_some(receivers)
    }

    /// Runs `emit` for whichever receiver the value is, and merges the results.
    fn by_receiver(
        &mut self,
        value: Id,
        receivers: &[Receiver],
        mut emit: impl FnMut(&mut Self, Receiver, Id) -> Option<Id>,
    ) -> Option<Id> {
        let (mut join, mut value) = (Join::default(), value);
        for (index, &receiver) in receivers.iter().enumerate() {
            if receiver != Receiver::String {
                value = self.require_type(value, TypeTest::AnyObject);
            }
            let (test, inputs) = match receiver {
                Receiver::String => (Test::Type(TypeTest::String), vec![value]),
                Receiver::Typed(element_type) => {
                    // Reading a field of a smaller object is harmless, and the two tests become one.
                    let kind = self.load(value, Datum::Unsigned(Width::W8), 0, Class::FIXED);
                    let found = self.load(value, Datum::Unsigned(Width::W8), TypedArray::ELEMENT_TYPE, Class::FIXED);
                    let (typed, none) = (self.graph.int(kind::TYPED_ARRAY), self.graph.int(-1));
                    let is_typed = Test::Int(Width::W32, Cond::Equal);
                    let found = if receivers.len() == 1 {
                        let guard = self.guard(is_typed, true, &[kind, typed]);
                        value = self.pin(value, guard);
                        found
                    } else {
                        self.pure(Op::Select(is_typed), Rep::Int32, &[kind, typed, found, none])
                    };
                    (is_typed, vec![found, self.graph.int(element_type as u8)])
                }
                Receiver::Dense => (Test::Type(TypeTest::AnyObject), vec![value]),
            };
            let mut run = |this: &mut Self, after| {
                let pinned = this.pin(value, after);
                let result = emit(this, receiver, pinned);
                this.leave_for(&mut join, result);
            };
            if index + 1 == receivers.len() {
                let guard = self.guard(test, true, &inputs);
                run(self, guard);
            } else {
                self.when(test, &inputs, true, |this| {
                    let anchor = this.anchor();
                    run(this, anchor);
                });
            }
        }
        self.merge(join, |_| true)
    }

    fn in_bounds(&mut self, index: Id, length: Id) -> Id {
        let guard = self.guard(BELOW, true, &[index, length]);
        self.pin(index, guard)
    }

    /// An object's elements, and their capacity.
    fn elements(&mut self, object: Id) -> (Id, Id) {
        let elements = self.load_word(object, Object::ELEMENTS, Class::ELEMENTS);
        (elements, self.load_word(elements, ValueArray::LEN, Class::FIXED))
    }

    /// Relies on no prototype having an element and no buffer being detached.
    fn depend_on_assumptions(&mut self) -> Id {
        self.needs.assumptions = true;
        self.check_dependencies()
    }

    /// Checks that the object's shape has none of these flags.
    fn require_no_flags(&mut self, object: Id, flags: u16) {
        self.depend_on_assumptions();
        let shape = self.load_word(object, Object::SHAPE, Class::SHAPE);
        let inputs = [self.load(shape, Datum::Unsigned(Width::W16), Shape::FLAGS, Class::OTHER), self.graph.int(flags)];
        self.guard(Test::Bits, false, &inputs);
    }

    pub(super) fn dense_element(&mut self, object: Id, index: Id) -> Id {
        let (elements, capacity) = self.elements(object);
        let index = self.in_bounds(index, capacity);
        let value = self.pure(Op::Load(ELEMENT), Rep::Tagged, &[elements, index]);
        self.guard(Test::Type(TypeTest::Hole), false, &[value]);
        value
    }

    fn element_or_undefined(&mut self, object: Id, index: Id) -> Option<Id> {
        self.require_no_flags(object, shape_flags::SLOW_HOLES);
        self.guard_int(Cond::GreaterOrEqual, index, 0);
        let ((elements, capacity), mut join) = (self.elements(object), Join::default());
        let (undefined, hole) = (self.graph.value(Value::UNDEFINED), self.graph.value(Value::HOLE));
        self.when(BELOW, &[index, capacity], false, |this| this.leave_for(&mut join, Some(undefined)));
        let anchor = self.anchor();
        let index = self.pin(index, anchor);
        let value = self.pure(Op::Load(ELEMENT), Rep::Tagged, &[elements, index]);
        let value =
            self.pure(Op::Select(Test::Int(Width::W64, Cond::Equal)), Rep::Tagged, &[value, hole, undefined, value]);
        self.leave_for(&mut join, Some(value));
        self.merge(join, |_| true)
    }

    /// Zero over a resizable buffer.
    pub(super) fn typed_length(&mut self, array: Id) -> Id {
        self.depend_on_assumptions();
        let length = self.load(array, Datum::Unsigned(Width::W64), TypedArray::FAST_LENGTH, Class::FIXED);
        self.checked(length, Rep::Int32)
    }

    /// The base, index and owner of a typed array's element.
    fn typed_element(&mut self, array: Id, index: Id) -> [Id; 3] {
        let (length, intact) = (self.typed_length(array), self.depend_on_assumptions());
        let (index, array) = (self.in_bounds(index, length), self.pin(array, intact));
        let data = self.load(array, Datum::Unsigned(Width::W64), TypedArray::DISPLACEMENT, Class::FIXED);
        [data, index, array]
    }

    pub(super) fn code_unit(&mut self, string: Id, index: Id) -> Id {
        let string = self.offset_of(string);
        let length = self.load_word(string, JsString::LEN, Class::FIXED);
        let index = self.in_bounds(index, length);
        self.fallible(Op::CodeUnit, Rep::Int32, &[string, index])
    }

    pub(super) fn character(&mut self, unit: Id) -> Id {
        let limit = self.graph.int(0x100);
        let unit = self.in_bounds(unit, limit);
        self.pure(Op::Character, Rep::Tagged, &[unit])
    }

    fn index(&mut self, key: Reg) -> Id {
        let key = self.get(key);
        self.checked(key, Rep::Int32)
    }

    pub(super) fn get_keyed(&mut self, instr: Instr, op: op::GetKeyed) -> Outcome {
        let (receiver, key) = (self.tagged(op.object), self.tagged(op.key));
        if self.site(op.slot).has_many_names(self.vm) && !matches!(self.graph.kind(key), Kind::Int | Kind::Number) {
            return self.get_megamorphic(instr, op.dst, receiver, key);
        }
        let Some(receivers) = self.receivers(op.slot) else {
            return self.with_key(op.key, op.slot, |this, key| this.get_named(instr, op.dst, op.object, key, op.slot));
        };
        let index = self.index(op.key);
        let value = self.by_receiver(receiver, &receivers, |this, receiver, object| {
            Some(match receiver {
                Receiver::Dense if this.has_seen_elements(op.slot, seen::HOLE) && this.vm.holes_can_be_absent() => {
                    this.element_or_undefined(object, index)?
                }
                Receiver::Dense => this.dense_element(object, index),
                Receiver::String => {
                    let unit = this.code_unit(object, index);
                    this.character(unit)
                }
                Receiver::Typed(element_type) => {
                    let (datum, inputs) = (datum_of(element_type)?, this.typed_element(object, index));
                    let rep = if matches!(datum, Datum::Float32 | Datum::Float64) { Rep::Float } else { Rep::Int32 };
                    let value = this.pure(Op::Load(Access { datum, offset: 0, class: Class::BYTES }), rep, &inputs);
                    if element_type == ElementType::Uint32 { this.unsigned(value) } else { value }
                }
            })
        });
        value.map_or(Outcome::Done, |value| self.define(op.dst, value))
    }

    pub(super) fn set_keyed(&mut self, instr: Instr, object: Reg, key: Reg, value: Reg, slot: Slot) -> Outcome {
        let fills_holes = self.has_seen_elements(slot, seen::HOLE) || matches!(instr, Instr::DefineKeyed(_));
        let Some(receivers) = self.receivers(slot).filter(|_| !fills_holes || self.vm.holes_can_be_absent()) else {
            return self.with_key(key, slot, |this, _| this.set_named(instr, object, value, slot));
        };
        let (receiver, index, value) = (self.tagged(object), self.index(key), self.get(value));
        self.by_receiver(receiver, &receivers, |this, receiver, object| {
            match receiver {
                Receiver::Typed(element_type) => this.store_typed(element_type, object, index, value),
                _ if fills_holes => {
                    this.store_or_append(object, index, value, |this| this.generic(instr, Writes::OBJECTS))
                }
                _ => {
                    this.dense_element(object, index);
                    let (elements, _) = this.elements(object);
                    let flags = this.load(elements, Datum::Unsigned(Width::W8), ValueArray::FLAGS, Class::OTHER);
                    let read_only = this.graph.int(element_flags::READ_ONLY);
                    this.guard(Test::Bits, false, &[flags, read_only]);
                    this.store_element(elements, index, value);
                }
            }
            None
        });
        Outcome::Done
    }

    fn store_element(&mut self, elements: Id, index: Id, value: Id) {
        let value = self.boxed(value);
        self.pure(Op::Widen, Rep::None, &[elements, value]);
        self.pure(Op::Store(ELEMENT, true), Rep::None, &[elements, value, index]);
    }

    /// Stores to an element or a hole of an object that takes new ones. `slowly` does the same when the elements must
    /// grow or an array would get a gap.
    pub(super) fn store_or_append(&mut self, object: Id, index: Id, value: Id, slowly: impl FnOnce(&mut Self)) {
        self.require_no_flags(object, shape_flags::SLOW_APPEND);
        self.guard_int(Cond::GreaterOrEqual, index, 0);
        let (mut slow, mut store, mut done) = (Join::default(), Join::default(), Join::default());
        let (elements, capacity) = self.elements(object);
        self.when(BELOW, &[index, capacity], false, |this| this.leave_for(&mut slow, None));
        let kinds = [self.load(object, Datum::Unsigned(Width::W8), 0, Class::FIXED), self.graph.int(kind::ARRAY)];
        self.when(Test::Int(Width::W32, Cond::Equal), &kinds, false, |this| this.leave_for(&mut store, None));
        let length = self.load_word(object, Array::LENGTH, Class::LENGTH);
        self.when(BELOW, &[index, length], true, |this| this.leave_for(&mut store, None));
        self.when(BELOW, &[length, index], true, |this| this.leave_for(&mut slow, None));
        let one = self.graph.int(1);
        let longer = self.pure(Op::Int(IntOp::Add), Rep::Int32, &[index, one]);
        self.store_word(object, Array::LENGTH, Class::LENGTH, longer);
        self.leave_for(&mut store, None);
        self.merge(store, |_| true);
        self.store_element(elements, index, value);
        self.leave_for(&mut done, None);
        self.merge(slow, |_| true);
        if self.block.is_some() {
            self.mark_cold();
            slowly(self);
        }
        self.leave_for(&mut done, None);
        self.merge(done, |_| true);
    }

    /// Fails unless the value is an ordinary array with a last element.
    pub(super) fn pop(&mut self, value: Id) -> Id {
        let array = self.require_kind(value, kind::ARRAY);
        self.require_no_flags(array, shape_flags::SLOW_APPEND);
        let operands = [self.load_word(array, Array::LENGTH, Class::LENGTH), self.graph.int(1)];
        let last = self.pure(Op::Int(IntOp::Sub), Rep::Int32, &operands);
        let (element, (elements, _)) = (self.dense_element(array, last), self.elements(array));
        let hole = self.graph.value(Value::HOLE);
        self.pure(Op::Store(ELEMENT, false), Rep::None, &[elements, hole, last]);
        self.store_word(array, Array::LENGTH, Class::LENGTH, last);
        element
    }

    fn store_typed(&mut self, element_type: ElementType, array: Id, index: Id, value: Id) {
        let Some(datum) = datum_of(element_type) else { return };
        let value = match datum {
            Datum::Float32 | Datum::Float64 => self.checked(value, Rep::Float),
            _ if element_type == ElementType::Uint8Clamped => {
                let (int, zero, most) = (self.checked(value, Rep::Int32), self.graph.int(0), self.graph.int(0xff));
                let int = self.pure(Op::Select(Test::Int(Width::W32, Cond::Less)), Rep::Int32, &[int, zero, zero, int]);
                self.pure(Op::Select(BELOW), Rep::Int32, &[int, most, int, most])
            }
            _ => self.truncated(value),
        };
        let [data, index, owner] = self.typed_element(array, index);
        self.pure(
            Op::Store(Access { datum, offset: 0, class: Class::BYTES }, false),
            Rep::None,
            &[data, value, index, owner],
        );
    }

    /// `index in object`, which is nearly always asked of an element that is there.
    pub(super) fn has_element(&mut self, op: op::Has) -> Outcome {
        let key = self.get(op.key);
        let is_index = matches!(self.graph.kind(key), Kind::Int | Kind::Unknown)
            && self.receivers(op.slot) == Some(vec![Receiver::Dense]);
        if !is_index || self.failures() != 0 {
            return Outcome::Generic;
        }
        let (object, index) = (self.tagged(op.object), self.index(op.key));
        let object = self.require_type(object, TypeTest::AnyObject);
        self.dense_element(object, index);
        let yes = self.graph.value(Value::TRUE);
        self.define(op.dst, yes)
    }

    pub(super) fn get_iterator(&mut self, op: op::GetIterator) -> Outcome {
        let realm = self.current().info.realm(self.vm);
        if self.has_seen(op.slot, seen::OTHER) || !self.vm.arrays_iterate_by_index(realm) {
            return Outcome::Generic;
        }
        let source = self.tagged(op.source);
        let array = self.require_type(source, TypeTest::AnyObject);
        let (shape, expected) =
            (self.load_word(array, Object::SHAPE, Class::SHAPE), self.fixed(realm.array_shape(self.vm)));
        let guard = self.guard(Test::Int(Width::W32, Cond::Equal), true, &[shape, expected]);
        for prototype in [Intrinsic::ArrayPrototype, Intrinsic::ArrayIteratorPrototype] {
            self.depend_on(Some(realm.intrinsic(self.vm, prototype)));
        }
        let (array, zero) = (self.pin(array, guard), self.graph.int(0));
        self.set(op.state, array);
        self.define(op.state.plus(1), zero)
    }

    pub(super) fn iterator_step(&mut self, op: op::IteratorStep) -> Outcome {
        if self.has_seen(op.slot, seen::OTHER) {
            return Outcome::Generic;
        }
        let (array, next) = (self.tagged(op.state), op.state.plus(1));
        let position = self.get(next);
        if self.graph.kind(position) == Kind::Constant(Value::HOLE) {
            self.jump(op.done);
            return Outcome::Done;
        }
        let (index, array) = (self.checked(position, Rep::Int32), self.require_kind(array, kind::ARRAY));
        let length = self.load_word(array, Array::LENGTH, Class::LENGTH);
        if self.has_seen(op.slot, seen::HOLE) {
            self.when(BELOW, &[index, length], false, |this| {
                let finished = this.graph.value(Value::HOLE);
                this.set(next, finished);
                this.jump(op.done);
            });
        }
        // Otherwise it has never finished, as when destructuring, and past the length there are only holes.
        let (value, one) = (self.dense_element(array, index), self.graph.int(1));
        let index = self.pure(Op::Int(IntOp::Add), Rep::Int32, &[index, one]);
        self.set(next, index);
        self.define(op.dst, value)
    }

    pub(super) fn iterator_close(&mut self, op: op::IteratorClose) -> Outcome {
        let (next, finished, mut join) = (op.state.plus(1), self.graph.value(Value::HOLE), Join::default());
        let position = self.tagged(next);
        for test in [Test::IsInt, Test::Type(TypeTest::Hole)] {
            self.when(test, &[position], true, |this| this.leave_for(&mut join, None));
        }
        if self.block.is_some() {
            self.mark_cold();
            self.generic(Instr::IteratorClose(op), Writes::ANYTHING);
        }
        self.leave_for(&mut join, None);
        self.merge(join, |_| true);
        self.define(next, finished)
    }
}
