//! Cache entries, and evaluating them.

use std::mem::offset_of;

use crate::value::keep_branch;
use crate::{
    Array, Cell, Function, JsResult, Object, Property, Shape, TypedArray, Validity, Value, ValueArray, Vm, Word,
};

/// What stands for a shape when the receiver is a string or a number.
pub const STRING_SHAPE: Word = Word::raw(1);
pub const NUMBER_SHAPE: Word = Word::raw(2);

/// What to do once the shape matches. Those from `Holder` on also need the entry's validity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Debug)]
#[repr(u8)]
pub enum Action {
    /// The slot at the offset in the receiver.
    InObject = 1,
    /// The slot at the offset in its overflow array.
    Overflow = 3,
    InObjectAccessor = 5,
    OverflowAccessor = 7,
    ArrayLength = 9,
    StringLength = 11,
    FunctionPrototype = 13,
    /// The slot at the offset in the holder: a prototype or global object, or its overflow array.
    Holder = 15,
    HolderAccessor = 17,
    Missing = 19,
    TypedArrayLength = 21,
    /// Adds a property: stores as `InObject` does, and gives the receiver the shape that is the holder.
    AddInObject = 23,
    AddOverflow = 25,
}

/// An action in the low byte, which is odd so that the collector skips the word, and a byte offset above it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Handler(u32);

impl Handler {
    pub const OFFSET_SHIFT: u32 = 8;

    pub(super) fn new(action: Action, offset: u32) -> Option<Handler> {
        (offset.leading_zeros() >= Self::OFFSET_SHIFT).then_some(Handler(offset << Self::OFFSET_SHIFT | action as u32))
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub fn is(self, action: Action) -> bool {
        self.0 as u8 == action as u8
    }

    /// Only for an entry that is in use.
    #[inline(always)]
    pub fn action(self) -> Action {
        use Action::*;
        const ALL: [Action; 16] = [
            InObject,
            Overflow,
            InObjectAccessor,
            OverflowAccessor,
            ArrayLength,
            StringLength,
            FunctionPrototype,
            Holder,
            HolderAccessor,
            Missing,
            TypedArrayLength,
            AddInObject,
            AddOverflow,
            Missing,
            Missing,
            Missing,
        ];
        ALL[(self.0 >> 1) as usize & 15]
    }

    #[inline(always)]
    pub fn offset(self) -> u32 {
        self.0 >> Self::OFFSET_SHIFT
    }
}

/// Every reference is weak. While the shape and the validity live, so does the holder, unless it is a new shape.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Entry {
    pub shape: Word,
    pub handler: Handler,
    pub holder: Word,
    pub validity: Word,
}

impl Entry {
    pub const SHAPE: i32 = offset_of!(Entry, shape) as i32;
    pub const HANDLER: i32 = offset_of!(Entry, handler) as i32;
    pub const HOLDER: i32 = offset_of!(Entry, holder) as i32;
    pub const VALIDITY: i32 = offset_of!(Entry, validity) as i32;
    pub const SIZE: u32 = size_of::<Entry>() as u32;

    /// Whether it has no guard, or one that holds.
    pub fn is_valid(self, vm: &Vm) -> bool {
        self.handler.action() < Action::Holder || self.validity.as_cell::<Validity>().is_some_and(|it| it.valid(vm))
    }
}

/// The cage offset of an entry, which is read a field at a time.
#[derive(Clone, Copy)]
pub(crate) struct EntryAt(pub u32);

impl EntryAt {
    #[inline(always)]
    pub fn shape(self, vm: &Vm) -> Word {
        vm.read_field(self.0, Entry::SHAPE as u32)
    }

    #[inline(always)]
    pub fn handler(self, vm: &Vm) -> Handler {
        vm.read_field(self.0, Entry::HANDLER as u32)
    }

    #[inline(always)]
    fn holder(self, vm: &Vm) -> u32 {
        vm.read_field(self.0, Entry::HOLDER as u32)
    }

    #[inline(always)]
    fn is_valid(self, vm: &Vm) -> bool {
        vm.read_field(vm.read_field(self.0, Entry::VALIDITY as u32), Validity::VALID)
    }

    /// Whether an entry whose shape matches may be used.
    #[inline(always)]
    pub fn holds(self, vm: &Vm) -> bool {
        let action = self.handler(vm).action();
        action < Action::Holder || (self.is_valid(vm) && (action < Action::AddInObject || self.holder(vm) != 0))
    }

    /// The value in a holder, which needs no receiver.
    #[inline(always)]
    pub fn load_from_holder(self, vm: &Vm) -> Option<Value> {
        let handler = self.handler(vm);
        (handler.is(Action::Holder) && self.is_valid(vm)).then(|| vm.read_field(self.holder(vm), handler.offset()))
    }

    /// Loads from a receiver whose shape matches, if that calls nothing. `receiver` is its cage offset.
    #[inline(always)]
    pub fn load(self, vm: &Vm, receiver: u32) -> Option<Value> {
        let handler = self.handler(vm);
        if handler.is(Action::InObject) {
            return Some(vm.read_field(receiver, handler.offset()));
        }
        // One indirect jump for all sites would be predicted worse than these tests.
        keep_branch();
        if handler.is(Action::Overflow) {
            return Some(vm.read_field(vm.read_field(receiver, Object::OVERFLOW), handler.offset()));
        }
        keep_branch();
        if handler.is(Action::Missing) {
            self.is_valid(vm).then_some(Value::UNDEFINED)
        } else {
            self.load_from_holder(vm)
        }
    }

    /// Loads by any action. The shape matches and the entry holds. `None` is for the generic path.
    #[inline(always)]
    pub fn load_or_call(self, vm: &mut Vm, receiver: Value) -> JsResult<Option<Value>> {
        let offset = receiver.bits() as u32;
        Ok(match self.handler(vm).action() {
            Action::ArrayLength => Array::from_offset(offset).map(|array| array.length(vm).into()),
            Action::StringLength => receiver.as_string().map(|string| string.len(vm).into()),
            Action::FunctionPrototype => Function::from_offset(offset).and_then(|it| it.prototype(vm)).map(Value::from),
            Action::TypedArrayLength => {
                TypedArray::from_offset(offset).map(|it| it.current_length(vm).unwrap_or(0).into())
            }
            Action::InObjectAccessor | Action::OverflowAccessor | Action::HolderAccessor => {
                let getter = self.accessor(vm, offset, Property::GETTER);
                Some(if getter.is_undefined() { getter } else { vm.call(getter, receiver, &[])? })
            }
            _ => self.load(vm, offset),
        })
    }

    fn accessor(self, vm: &Vm, receiver: u32, which: u32) -> Value {
        let handler = self.handler(vm);
        let holder = match handler.action() {
            Action::InObjectAccessor => receiver,
            Action::OverflowAccessor => vm.read_field(receiver, Object::OVERFLOW),
            _ => self.holder(vm),
        };
        Property::half(vm, vm.read_field(holder, handler.offset()), which)
    }

    #[inline(always)]
    pub fn store_to_holder(self, vm: &mut Vm, value: Value) -> bool {
        let handler = self.handler(vm);
        let holder = Object::from_offset(self.holder(vm)).filter(|_| handler.is(Action::Holder) && self.is_valid(vm));
        holder.map(|holder| vm.write(holder.reference(), handler.offset(), value)).is_some()
    }

    /// Stores to an object whose shape matches, if that calls and allocates nothing.
    #[inline(always)]
    pub fn store(self, vm: &mut Vm, object: Object, value: Value) -> bool {
        let (handler, mut holder) = (self.handler(vm), object.reference());
        if !handler.is(Action::InObject) {
            keep_branch();
            if !handler.is(Action::AddInObject) {
                let fits = |array: &ValueArray| handler.offset() < ValueArray::item_offset(array.len(vm));
                match object.overflow(vm).filter(fits) {
                    Some(array) if handler.is(Action::Overflow) || handler.is(Action::AddOverflow) => {
                        holder = array.reference()
                    }
                    _ => return false,
                }
            }
            if !handler.is(Action::Overflow) {
                let Some(shape) = Shape::from_offset(self.holder(vm)).filter(|_| self.is_valid(vm)) else {
                    return false;
                };
                object.set_shape(vm, shape);
            }
        }
        vm.write(holder, handler.offset(), value);
        true
    }

    /// Stores by any action. The shape matches and the entry holds. `false` is for the generic path.
    #[inline(always)]
    pub fn store_or_call(self, vm: &mut Vm, object: Object, value: Value) -> JsResult<bool> {
        let handler = self.handler(vm);
        match handler.action() {
            Action::AddOverflow => {
                // Growing may collect, which may clear or move the entry.
                let Some(shape) = Shape::from_offset(self.holder(vm)) else { return Ok(false) };
                let index = (handler.offset() - ValueArray::SIZE) / 8;
                object.overflow_for(vm, index)?.set(vm, index, value);
                object.set_shape(vm, shape);
                Ok(true)
            }
            Action::InObjectAccessor | Action::OverflowAccessor | Action::HolderAccessor => {
                let setter = self.accessor(vm, object.offset(), Property::SETTER);
                Ok(!setter.is_undefined() && vm.call(setter, object.into(), &[value]).map(|_| true)?)
            }
            _ => Ok(self.store(vm, object, value)),
        }
    }
}
