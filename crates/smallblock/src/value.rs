//! Owned handles to JavaScript values.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use smallblock_vm::{JsResult, List, Unpacked, Value as Raw, Vm};

use crate::context::{attempt, produce};
use crate::{Context, FromJs, IntoJs, Result};

/// The slots whose handles were dropped, perhaps on another thread. Its address is the isolate's identity.
#[derive(Default)]
struct Dropped(Mutex<Vec<usize>>);

impl Dropped {
    fn lock(&self) -> MutexGuard<'_, Vec<usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Slots {
    dropped: Arc<Dropped>,
    free: Vec<usize>,
}

/// Lets the collector have the values of dropped handles.
pub(crate) fn release_dropped(vm: &mut Vm) {
    let mut handles = std::mem::take(&mut vm.handles);
    let Slots { dropped, free } = vm.extension();
    free.extend(dropped.lock().drain(..).inspect(|&slot| handles[slot] = Raw::UNDEFINED));
    vm.handles = handles;
}

struct Root {
    slot: usize,
    isolate: Arc<Dropped>,
}

impl Drop for Root {
    fn drop(&mut self) {
        self.isolate.lock().push(self.slot);
    }
}

#[derive(Clone)]
enum Storage {
    /// Refers to nothing in the heap.
    Immediate(Raw),
    Rooted(Arc<Root>),
}

/// What `typeof` tells apart, and `null`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum Type {
    Undefined,
    Null,
    Boolean,
    Number,
    String,
    Symbol,
    BigInt,
    Object,
    Function,
}

/// A JavaScript value, kept alive until its last clone is dropped.
///
/// A string, symbol, BigInt or object belongs to one isolate. Giving it to another is a `TypeError`.
#[derive(Clone)]
pub struct Value {
    storage: Storage,
    type_of: Type,
}

impl Value {
    /// `undefined`
    pub const UNDEFINED: Value = Value::immediate(Raw::UNDEFINED, Type::Undefined);
    /// `null`
    pub const NULL: Value = Value::immediate(Raw::NULL, Type::Null);

    pub(crate) const fn immediate(raw: Raw, type_of: Type) -> Value {
        Value { storage: Storage::Immediate(raw), type_of }
    }

    pub(crate) fn root(vm: &mut Vm, raw: Raw) -> Value {
        let type_of = match raw.unpack() {
            Unpacked::Undefined => return Value::UNDEFINED,
            Unpacked::Null => return Value::NULL,
            Unpacked::Bool(_) => return Value::immediate(raw, Type::Boolean),
            Unpacked::Number(_) => return Value::immediate(raw, Type::Number),
            Unpacked::String(_) => Type::String,
            Unpacked::Symbol(_) => Type::Symbol,
            Unpacked::BigInt(_) => Type::BigInt,
            Unpacked::Object(_) if raw.is_callable(vm) => Type::Function,
            Unpacked::Object(_) => Type::Object,
        };
        release_dropped(vm);
        let slots = vm.extension::<Slots>();
        let (isolate, slot) = (Arc::clone(&slots.dropped), slots.free.pop().unwrap_or(vm.handles.len()));
        match vm.handles.get_mut(slot) {
            Some(handle) => *handle = raw,
            None => vm.handles.push(raw),
        }
        Value { storage: Storage::Rooted(Arc::new(Root { slot, isolate })), type_of }
    }

    pub(crate) fn raw(&self, vm: &mut Vm) -> JsResult<Raw> {
        match &self.storage {
            Storage::Immediate(raw) => Ok(*raw),
            Storage::Rooted(root) if Arc::ptr_eq(&root.isolate, &vm.extension::<Slots>().dropped) => {
                Ok(vm.handles[root.slot])
            }
            Storage::Rooted(_) => Err(vm.type_error("The value belongs to another isolate")),
        }
    }

    fn as_immediate(&self) -> Option<Raw> {
        match self.storage {
            Storage::Immediate(raw) => Some(raw),
            Storage::Rooted(_) => None,
        }
    }

    /// The value's type.
    pub fn type_of(&self) -> Type {
        self.type_of
    }

    /// Whether it is `undefined`.
    pub fn is_undefined(&self) -> bool {
        self.type_of == Type::Undefined
    }

    /// Whether it is an object or a function.
    pub fn is_object(&self) -> bool {
        matches!(self.type_of, Type::Object | Type::Function)
    }

    /// The number, if it is one.
    pub fn as_number(&self) -> Option<f64> {
        self.as_immediate()?.as_number()
    }

    /// The boolean, if it is one.
    pub fn as_bool(&self) -> Option<bool> {
        self.as_immediate()?.as_bool()
    }

    /// Converts it as JavaScript would, which for an object may run a script.
    pub fn to<T: FromJs>(&self, cx: &mut impl Context) -> Result<T> {
        T::from_js(cx, self)
    }

    /// `Object.is(self, other)`
    pub fn is(&self, cx: &mut impl Context, other: &Value) -> Result<bool> {
        attempt(cx, |vm| {
            let other = other.raw(vm)?;
            self.raw(vm)?.same_value(vm, other)
        })
    }

    /// `self[key]`
    pub fn get(&self, cx: &mut impl Context, key: impl IntoJs) -> Result<Value> {
        let key = key.into_js(cx)?;
        produce(cx, |vm| {
            let key = key.raw(vm)?.to_key(vm)?;
            self.raw(vm)?.get(vm, key)
        })
    }

    /// `self[key] = value`, as in strict code.
    pub fn set(&self, cx: &mut impl Context, key: impl IntoJs, value: impl IntoJs) -> Result<()> {
        let (key, value) = (key.into_js(cx)?, value.into_js(cx)?);
        attempt(cx, |vm| {
            let (receiver, key, value) = (self.raw(vm)?, key.raw(vm)?.to_key(vm)?, value.raw(vm)?);
            let object = receiver.to_object(vm)?;
            if object.try_set(vm, key, value, receiver)? {
                Ok(())
            } else {
                Err(object.failed_to_set(vm, key, receiver))
            }
        })
    }

    /// `self(...arguments)`
    pub fn call(&self, cx: &mut impl Context, arguments: &[Value]) -> Result<Value> {
        self.call_with_this(cx, &Value::UNDEFINED, arguments)
    }

    /// `self.call(this, ...arguments)`
    pub fn call_with_this(&self, cx: &mut impl Context, this: &Value, arguments: &[Value]) -> Result<Value> {
        produce(cx, |vm| {
            let (callee, this, arguments) = (self.raw(vm)?, this.raw(vm)?, array_of(vm, arguments)?);
            callee.require_callable(vm)?;
            vm.call_spread(callee, this, arguments)
        })
    }

    /// Takes an `ArrayBuffer`'s bytes away, as transferring it would.
    pub fn detach_array_buffer(&self, cx: &mut impl Context) -> Result<()> {
        attempt(cx, |vm| {
            let value = self.raw(vm)?;
            let buffer = value.as_object().and_then(|object| object.as_array_buffer(vm)).filter(|it| !it.shared(vm));
            buffer.ok_or_else(|| vm.type_error_about("", value, " is not an ArrayBuffer"))?.detach(vm);
            Ok(())
        })
    }
}

pub(crate) fn array_of(vm: &mut Vm, values: &[Value]) -> JsResult<Raw> {
    let mut list = List::default();
    for value in values {
        let raw = value.raw(vm)?;
        list.push(vm, raw)?;
    }
    list.into_array(vm).map(Raw::from)
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.as_number(), self.as_bool()) {
            (Some(number), _) => number.fmt(f),
            (_, Some(boolean)) => boolean.fmt(f),
            _ => self.type_of.fmt(f),
        }
    }
}
