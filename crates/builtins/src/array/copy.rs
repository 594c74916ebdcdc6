//! The methods that make a new array out of others.

use smallblock_vm::{Args, Array, Guard, Intrinsic, JsResult, List, Object, Value, ValueArray, Vm};

use super::{Indexed, array_length, checked_length, create_with, splice_range};

pub(super) fn of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.this() == vm.intrinsic(Intrinsic::Array).into() || !args.this().is_constructor(vm) {
        return args.to_array(vm, 0).map(Value::from);
    }
    let result = create_with(vm, Some(args.this()), args.len() as u64)?;
    (0..).zip(args.iter()).try_for_each(|(index, value)| result.define(vm, index, value))?;
    result.set_length(vm, args.len() as u64).map(|()| result.into())
}

impl Indexed {
    /// Defines `count` of the source's elements here, leaving its holes.
    fn define_range(self, vm: &mut Vm, to: u64, source: Indexed, from: u64, count: u64) -> JsResult<()> {
        (0..count).try_for_each(|offset| match source.find(vm, from + offset)? {
            Some(value) => self.define(vm, to + offset, value),
            None => Ok(()),
        })
    }

    /// A range of the elements, in a new array of this one's species.
    #[inline]
    pub(super) fn extract(self, vm: &mut Vm, start: u64, count: u64) -> JsResult<Value> {
        let species = self.species(vm)?;
        let array = match (species, self.readable(vm, start + count)) {
            (None, _) if count == 0 => Array::new(vm)?,
            (None, Some(elements)) if self.0.as_array(vm).is_some_and(|it| start + count <= it.length(vm).into()) => {
                Array::from_range(vm, elements, start as u32, count as u32)?
            }
            _ => {
                let result = create_with(vm, species, count)?;
                result.define_range(vm, 0, self, start, count)?;
                return result.set_length(vm, count).map(|()| result.into());
            }
        };
        Ok(array.into())
    }
}

pub(super) fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (source, length) = Indexed::of(vm, args.this())?;
    let start = args.get(0).to_relative_index(vm, length, 0)?;
    let end = args.get(1).to_relative_index(vm, length, length)?;
    source.extract(vm, start, end.saturating_sub(start))
}

pub(super) fn concat(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let first = Indexed(args.this().to_object(vm)?);
    let (species, items) = (first.species(vm)?, std::iter::once(first.into()).chain(args.iter()));
    if species.is_none()
        && let Some(result) = concat_dense(vm, items.clone())?
    {
        return Ok(result.into());
    }
    let (result, mut end) = (create_with(vm, species, 0)?, 0);
    for item in items {
        let start = end;
        if is_spreadable(vm, item)? {
            let (source, length) = Indexed::of(vm, item)?;
            end = checked_length(vm, start + length)?;
            result.define_range(vm, start, source, 0, length)?;
        } else {
            end = checked_length(vm, start + 1)?;
            result.define(vm, start, item)?;
        }
    }
    result.set_length(vm, end).map(|()| result.into())
}

fn is_spreadable(vm: &mut Vm, item: Value) -> JsResult<bool> {
    let Some(object) = item.as_object() else { return Ok(false) };
    match object.get(vm, vm.names.symbol_is_concat_spreadable)? {
        Value::UNDEFINED => item.is_array(vm),
        choice => Ok(choice.to_boolean(vm)),
    }
}

/// Concatenates in bulk, if each item is a plain dense array or is known not to spread.
fn concat_dense(vm: &mut Vm, items: impl Iterator<Item = Value> + Clone) -> JsResult<Option<Array>> {
    let arrays_spread = vm.guard(Guard::ArraySpreading, Intrinsic::ArrayPrototype, |vm, prototype| {
        prototype.lacks(vm, vm.names.symbol_is_concat_spreadable)
    })?;
    let key = vm.names.symbol_is_concat_spreadable;
    let count = |item: Value| match item.as_array(vm) {
        Some(array) if arrays_spread && Indexed(*array).inherits(vm, key) => array.dense(vm).map(<[Value]>::len),
        Some(_) => None,
        None => item.as_object().is_none_or(|object| object.lacks(vm, key)).then_some(1),
    };
    let total = items.clone().map(count).sum::<Option<usize>>().filter(|&total| total <= Object::MAX_DENSE as usize);
    let Some(total) = total else { return Ok(None) };
    let (result, mut end) = (Array::new(vm)?, 0);
    if total == 0 {
        return Ok(Some(result));
    }
    let elements = ValueArray::new(vm, total as u32)?;
    for item in items {
        let count = item.as_array(vm).map(|array| array.length(vm));
        match count.zip(item.as_object().and_then(|object| object.elements(vm))) {
            Some((count, source)) => elements.copy_elements(vm, end, source, 0, count),
            None if count.is_none() => elements.set_element(vm, end, item),
            None => {}
        }
        end += count.unwrap_or(1);
    }
    result.set_elements(vm, Some(elements));
    result.set_length(vm, end);
    Ok(Some(result))
}

pub(super) fn flat(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (source, length) = Indexed::of(vm, args.this())?;
    let depth = if args.get(0).is_undefined() { 1 } else { args.get(0).to_integer(vm)? as u64 };
    let species = source.species(vm)?;
    let result = create_with(vm, species, 0)?;
    flatten(vm, result, 0, (source, length), depth).map(|_| result.into())
}

/// `%FlattenInto(target, index, value)`: what `flatMap` does with each value. Returns the next index.
pub(super) fn flatten_mapped(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (target, index) = (Indexed(args.get(0).to_object(vm)?), args.get(1).to_length(vm)?);
    flatten_item(vm, target, index, args.get(2), 1).map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-flattenintoarray>
fn flatten(vm: &mut Vm, target: Indexed, start: u64, (source, length): (Indexed, u64), depth: u64) -> JsResult<u64> {
    vm.check_stack()?;
    (0..length).try_fold(start, |end, index| match source.find(vm, index)? {
        Some(item) => flatten_item(vm, target, end, item, depth),
        None => Ok(end),
    })
}

#[inline]
fn flatten_item(vm: &mut Vm, target: Indexed, index: u64, item: Value, depth: u64) -> JsResult<u64> {
    if depth > 0 && item.is_array(vm)? {
        let source = Indexed::of(vm, item)?;
        return flatten(vm, target, index, source, depth - 1);
    }
    target.define(vm, index, item).map(|()| index + 1)
}

/// A list with room for `length` values, or for a start on them if a script may only be claiming that many.
pub(super) fn list_for(vm: &mut Vm, length: u64) -> JsResult<List> {
    const MAX_RESERVED: u64 = 1 << 20;
    List::with_capacity(vm, length.min(MAX_RESERVED) as u32)
}

/// A new array of what `value_at` gives for each index.
fn tabulate(vm: &mut Vm, length: u64, value_at: impl Fn(&mut Vm, u64) -> JsResult<Value>) -> JsResult<Value> {
    array_length(vm, length)?;
    let mut values = list_for(vm, length)?;
    for index in 0..length {
        let value = value_at(vm, index)?;
        values.push(vm, value)?;
    }
    values.into_array(vm).map(Value::from)
}

pub(super) fn to_reversed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (source, length) = Indexed::of(vm, args.this())?;
    tabulate(vm, length, |vm, index| source.get(vm, length - 1 - index))
}

pub(super) fn to_spliced(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (source, length) = Indexed::of(vm, args.this())?;
    let ((start, removed), added) = (splice_range(vm, args, length)?, args.len().saturating_sub(2) as u64);
    let new_length = checked_length(vm, length - removed + added)?;
    tabulate(vm, new_length, |vm, index| match index.checked_sub(start) {
        None => source.get(vm, index),
        Some(offset) if offset < added => Ok(args.get(offset as usize + 2)),
        Some(_) => source.get(vm, index - added + removed),
    })
}

pub(super) fn with(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (source, length) = Indexed::of(vm, args.this())?;
    let Some(replaced) = super::search::position(vm, args.get(0), length)? else {
        return Err(vm.range_error("Invalid index"));
    };
    tabulate(vm, length, |vm, index| if index == replaced { Ok(args.get(1)) } else { source.get(vm, index) })
}
