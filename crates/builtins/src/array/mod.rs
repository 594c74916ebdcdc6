//! `Array`, and those of its methods that call nothing back. The rest are in `js/array.js`.
//!
//! A method converts its arguments first, since that can run a script. Then it works on the dense elements in bulk if
//! no script could tell, and otherwise goes index by index as the specification does.
//!
//! <https://tc39.es/ecma262/#sec-array-objects>

mod copy;
mod iterator;
mod join;
mod mutate;
mod search;
mod sort;

pub(crate) use iterator::step_iterator;
use smallblock_vm::natives;
use smallblock_vm::{Args, Array, Attributes, Guard, Intrinsic, JsResult, Key, Native, Object, Value, ValueArray, Vm};

pub(crate) const NATIVES: &[Native] = natives! {
    "new Array", 1 => construct;
    "Array.isArray", 1 => |vm, args| args.get(0).is_array(vm).map(Value::bool);
    "Array.of", 0 => copy::of;
    "get Array.@@species = ArraySpecies", 0 => |_, args| Ok(args.this());

    "ArrayPrototype.at", 1 => search::at;
    "ArrayPrototype.concat", 1 => copy::concat;
    "ArrayPrototype.copyWithin", 2 => mutate::copy_within;
    "ArrayPrototype.fill", 1 => mutate::fill;
    "ArrayPrototype.lastIndexOf", 1 => search::last_index_of;
    "ArrayPrototype.pop", 0 => mutate::pop;
    "ArrayPrototype.push", 1 => mutate::push;
    "ArrayPrototype.reverse", 0 => mutate::reverse;
    "ArrayPrototype.shift", 0 => mutate::shift;
    "ArrayPrototype.unshift", 1 => mutate::unshift;
    "ArrayPrototype.slice", 2 => copy::slice;
    "ArrayPrototype.splice", 2 => mutate::splice;
    "ArrayPrototype.includes", 1 => search::includes;
    "ArrayPrototype.indexOf", 1 => search::index_of;
    "ArrayPrototype.join", 1 => join::join;
    "ArrayPrototype.keys", 0 => |vm, args| iterator::create(vm, args.this(), iterator::KEYS);
    "ArrayPrototype.entries", 0 => |vm, args| iterator::create(vm, args.this(), iterator::ENTRIES);
    "ArrayPrototype.values = ArrayValues", 0 => |vm, args| iterator::create(vm, args.this(), iterator::VALUES);
    "ArrayPrototype.flat", 0 => copy::flat;
    "ArrayPrototype.toReversed", 0 => copy::to_reversed;
    "ArrayPrototype.toSpliced", 2 => copy::to_spliced;
    "ArrayPrototype.with", 2 => copy::with;
    "ArrayPrototype.toLocaleString", 0 => join::to_locale_string;
    "ArrayPrototype.toString", 0 => join::to_string;
    "ArrayIteratorPrototype.next = ArrayIteratorNext", 0 => iterator::next;

    "%LengthOfArrayLike", 1 => |vm, args| Indexed::of(vm, args.get(0)).map(|(_, length)| length.into());
    "%ArrayCreate", 1 => |vm, args| {
        let length = args.get(0).to_length(vm)?;
        create(vm, length).map(Value::from)
    };
    "%ArraySpeciesCreate", 2 => |vm, args| {
        let (original, length) = (Indexed(args.get(0).to_object(vm)?), args.get(1).to_length(vm)?);
        let species = original.species(vm)?;
        create_with(vm, species, length).map(Value::from)
    };
    "%IteratesByIndex", 1 => |vm, args| vm.iterates_by_index(args.get(0)).map(Value::bool);
    "%FlattenInto", 3 => copy::flatten_mapped;
    "%ElementsToSort", 3 => sort::elements_to_sort;
    "%SortAsStrings", 2 => sort::sort_as_strings;
    "%StoreSorted", 3 => sort::store_sorted;
    "%CopyElements", 5 => sort::copy_elements;
};

const MAX_LENGTH: u64 = (1 << 53) - 1;

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let subclass = args.new_target().filter(|&new_target| new_target != *args.callee());
    let prototype =
        subclass.map(|it| Object::prototype_from_constructor(vm, it, Intrinsic::ArrayPrototype)).transpose()?;
    let array = match args.get(0).as_number().filter(|_| args.len() == 1) {
        Some(length) if f64::from(length as u32) == length => create(vm, length as u64)?,
        Some(_) => return Err(vm.range_error("Invalid array length")),
        None => args.to_array(vm, 0)?,
    };
    if let Some(prototype) = prototype {
        let shape = Array::shape_for(vm, prototype)?;
        array.set_shape(vm, shape);
    }
    Ok(array.into())
}

fn array_length(vm: &mut Vm, length: u64) -> JsResult<u32> {
    u32::try_from(length).map_err(|_| vm.range_error("Invalid array length"))
}

/// <https://tc39.es/ecma262/#sec-arraycreate>
#[inline]
fn create(vm: &mut Vm, length: u64) -> JsResult<Array> {
    let length = array_length(vm, length)?;
    Array::new(vm)?.with_holes(vm, length)
}

/// Makes an array with the constructor from [`Indexed::species`].
#[inline]
fn create_with(vm: &mut Vm, constructor: Option<Value>, length: u64) -> JsResult<Indexed> {
    match constructor {
        Some(constructor) => vm.construct(constructor, constructor, &[length.into()])?.to_object(vm).map(Indexed),
        None => create(vm, length).map(|array| Indexed(*array)),
    }
}

/// Throws if an array-like object cannot be this long.
fn checked_length(vm: &mut Vm, length: u64) -> JsResult<u64> {
    if length <= MAX_LENGTH { Ok(length) } else { Err(vm.type_error("Invalid array length")) }
}

/// The start and the number of elements to remove, as `splice` reads them.
#[inline]
fn splice_range(vm: &mut Vm, args: Args, length: u64) -> JsResult<(u64, u64)> {
    let start = args.get(0).to_relative_index(vm, length, 0)?;
    let count = match args.len() {
        0 => 0,
        1 => length,
        _ => args.get(1).to_integer(vm)? as u64,
    };
    Ok((start, count.min(length - start)))
}

/// An array-like object, with the specification's operations on its indices. Those that loops use poll.
#[derive(Clone, Copy)]
struct Indexed(Object);

impl From<Indexed> for Value {
    fn from(indexed: Indexed) -> Value {
        indexed.0.into()
    }
}

impl Indexed {
    /// The value as an object, and its length.
    #[inline(always)]
    fn of(vm: &mut Vm, value: Value) -> JsResult<(Indexed, u64)> {
        let object = value.to_object(vm)?;
        Ok((Indexed(object), object.length_of_array_like(vm)?))
    }

    /// The elements, if every index below `end` is either among them or absent.
    #[inline(always)]
    fn readable(self, vm: &Vm, end: u64) -> Option<ValueArray> {
        self.0.elements(vm).filter(|elements| end <= elements.len(vm).into() && self.0.holes_are_absent(vm))
    }

    /// The array, if it has this length, has room for all of it, and can be rearranged freely.
    #[inline(always)]
    fn writable(self, vm: &Vm, length: u64) -> Option<Array> {
        let fits = length <= self.0.element_slice(vm).len() as u64;
        self.0.as_array(vm).filter(|array| fits && u64::from(array.length(vm)) == length && array.can_append(vm))
    }

    #[inline]
    fn get(self, vm: &mut Vm, index: u64) -> JsResult<Value> {
        vm.poll()?;
        self.0.get_index(vm, index)
    }

    /// The value, if the index is present.
    #[inline]
    fn find(self, vm: &mut Vm, index: u64) -> JsResult<Option<Value>> {
        vm.poll()?;
        let dense = u32::try_from(index).ok().and_then(|index| self.0.dense_element(vm, index));
        if dense.is_some() || (index < u32::MAX.into() && self.0.holes_are_absent(vm)) {
            return Ok(dense);
        }
        let key = Key::from_index(vm, index)?;
        self.0.has(vm, key)?.then(|| self.0.get(vm, key)).transpose()
    }

    #[inline]
    fn set(self, vm: &mut Vm, index: u64, value: Value) -> JsResult<()> {
        vm.poll()?;
        if u32::try_from(index).is_ok_and(|index| self.0.try_set_element(vm, index, value)) {
            return Ok(());
        }
        let key = Key::from_index(vm, index)?;
        self.0.set(vm, key, value)
    }

    #[inline]
    fn define(self, vm: &mut Vm, index: u64, value: Value) -> JsResult<()> {
        if self.0.can_append(vm) && u32::try_from(index).is_ok_and(|index| self.0.try_set_element(vm, index, value)) {
            return Ok(());
        }
        let key = Key::from_index(vm, index)?;
        self.0.define_own_value(vm, key, value, Attributes::ALL)
    }

    fn delete(self, vm: &mut Vm, index: u64) -> JsResult<()> {
        vm.poll()?;
        let key = Key::from_index(vm, index)?;
        match self.0.delete(vm, key)? {
            true => Ok(()),
            false => Err(vm.type_error_about(&format!("Cannot delete property '{index}' of "), self.into(), "")),
        }
    }

    fn set_or_delete(self, vm: &mut Vm, index: u64, value: Option<Value>) -> JsResult<()> {
        match value {
            Some(value) => self.set(vm, index, value),
            None => self.delete(vm, index),
        }
    }

    fn set_length(self, vm: &mut Vm, length: u64) -> JsResult<()> {
        match self.writable(vm, length) {
            Some(_) => Ok(()),
            None => self.0.set(vm, vm.names.length, length.into()),
        }
    }

    /// Whether it is an array that inherits `key` straight from this realm's `Array.prototype`.
    #[inline]
    fn inherits(self, vm: &Vm, key: Key) -> bool {
        let (shape, usual) = (self.0.shape(vm), vm.realm().array_shape(vm));
        shape == usual
            || (self.0.as_array(vm).is_some()
                && shape.prototype(vm) == usual.prototype(vm)
                && shape.lookup(vm, key).is_none())
    }

    /// The constructor that <https://tc39.es/ecma262/#sec-arrayspeciescreate> calls, or `None` for a plain array.
    #[inline]
    fn species(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        let is_plain = self.inherits(vm, vm.names.constructor)
            && vm.guard(Guard::ArrayConstructor, Intrinsic::ArrayPrototype, |vm, prototype| {
                prototype.has_constant(vm, vm.names.constructor, Intrinsic::Array)
            })?
            && vm.guard(Guard::ArraySpecies, Intrinsic::Array, |vm, constructor| {
                constructor.has_constant(vm, vm.names.symbol_species, Intrinsic::ArraySpecies)
            })?;
        if is_plain || !Value::from(self).is_array(vm)? { Ok(None) } else { self.look_up_species(vm) }
    }

    fn look_up_species(self, vm: &mut Vm) -> JsResult<Option<Value>> {
        let mut species = self.0.get(vm, vm.names.constructor)?;
        if let Some(constructor) = species.as_object() {
            if species.is_constructor(vm) {
                let realm = constructor.function_realm(vm)?;
                if realm != vm.realm() && constructor == realm.intrinsic(vm, Intrinsic::Array) {
                    return Ok(None);
                }
            }
            species = constructor.get(vm, vm.names.symbol_species)?;
            if species.is_null() {
                return Ok(None);
            }
        }
        match species {
            _ if species.is_undefined() || species == vm.intrinsic(Intrinsic::Array).into() => Ok(None),
            _ if species.is_constructor(vm) => Ok(Some(species)),
            _ => Err(vm.type_error("object.constructor[Symbol.species] is not a constructor")),
        }
    }
}
