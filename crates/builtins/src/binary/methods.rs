//! The typed array methods that call nothing back. Converting an argument may run a script that shrinks or detaches
//! the buffer, so each looks at the length again afterwards.
//! <https://tc39.es/ecma262/#sec-properties-of-the-%typedarrayprototype%-object>

use smallblock_numeric::number;
use smallblock_vm::{Args, JsResult, Native, StringBuilder, TypedArray, Units, Value, Vm, natives};

use super::construct::{self, copy_array_like, copy_elements, duplicate, require_same_content};
use super::{as_typed_array, byte_index, edit_bytes, length_of, narrow, search, sort, validate, with_elements};
use crate::receiver::incompatible_receiver;

pub(crate) const NATIVES: &[Native] = natives! {
    "get TypedArray.@@species", 0 => |_, args| Ok(args.this());
    "get TypedArrayPrototype.buffer", 0 => |vm, args| Ok(this(vm, args)?.buffer(vm).into());
    "get TypedArrayPrototype.byteLength", 0 => |vm, args| {
        let array = this(vm, args)?;
        Ok((array.current_length(vm).unwrap_or(0) * array.element_type(vm).size() as u64).into())
    };
    "get TypedArrayPrototype.byteOffset", 0 => |vm, args| {
        let array = this(vm, args)?;
        Ok(array.current_length(vm).map_or(0, |_| array.byte_offset(vm)).into())
    };
    "get TypedArrayPrototype.length = TypedArrayLength", 0 => |vm, args| {
        Ok(this(vm, args)?.current_length(vm).unwrap_or(0).into())
    };
    "get TypedArrayPrototype.@@toStringTag", 0 => |vm, args| match as_typed_array(vm, args.this()) {
        Some(array) => vm.atom(Units::Latin1(construct::class_name(array.element_type(vm)).as_bytes())).map(Value::from),
        None => Ok(Value::UNDEFINED),
    };
    "TypedArrayPrototype.at", 1 => at;
    "TypedArrayPrototype.copyWithin", 2 => copy_within;
    "TypedArrayPrototype.fill", 1 => fill;
    "TypedArrayPrototype.includes", 1 => search::includes;
    "TypedArrayPrototype.indexOf", 1 => search::index_of;
    "TypedArrayPrototype.join", 1 => join;
    "TypedArrayPrototype.lastIndexOf", 1 => search::last_index_of;
    "TypedArrayPrototype.reverse", 0 => |vm, args| validate(vm, args.this()).map(|(array, length)| reverse(vm, array, length));
    "TypedArrayPrototype.set", 1 => set;
    "TypedArrayPrototype.slice", 2 => slice;
    "TypedArrayPrototype.subarray", 2 => subarray;
    "TypedArrayPrototype.toReversed", 0 => |vm, args| {
        let (array, length) = validate(vm, args.this())?;
        duplicate(vm, array, length).map(|copy| reverse(vm, copy, length))
    };
    "TypedArrayPrototype.with", 2 => with;

    "%ValidLength", 1 => |vm, args| Ok(validate(vm, args.get(0))?.1.into());
    "%CopyTypedArray", 1 => |vm, args| {
        let (array, length) = validate(vm, args.get(0))?;
        duplicate(vm, array, length).map(Value::from)
    };
    "%SortNumerically", 1 => sort::sort_numerically;
};

#[inline]
fn this(vm: &mut Vm, args: Args) -> JsResult<TypedArray> {
    as_typed_array(vm, args.this()).ok_or_else(|| incompatible_receiver(vm, args))
}

/// `undefined` out of bounds.
fn element_at(vm: &mut Vm, array: TypedArray, index: u64) -> JsResult<Value> {
    array.load(vm, index).map_or(Ok(Value::UNDEFINED), |bits| array.element_type(vm).decode(vm, bits))
}

/// An index that counts from the end if it is negative, unless it falls before the start.
fn absolute_index(vm: &mut Vm, index: Value, length: u64) -> JsResult<Option<u64>> {
    let relative = index.to_integer(vm)?;
    Ok(if relative < 0.0 { length.checked_sub(-relative as u64) } else { Some(relative as u64) })
}

fn at(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = validate(vm, args.this())?;
    let index = absolute_index(vm, args.get(0), length)?.filter(|&index| index < length);
    index.map_or(Ok(Value::UNDEFINED), |index| element_at(vm, array, index))
}

fn with(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = validate(vm, args.this())?;
    let element = array.element_type(vm);
    let (index, bits) = (absolute_index(vm, args.get(0), length)?, element.encode(vm, args.get(1))?);
    let remaining = array.current_length(vm).unwrap_or(0);
    let index = index.filter(|&index| index < remaining).ok_or_else(|| vm.range_error("Invalid typed array index"))?;
    let copy = construct::create(vm, element, length)?;
    copy_elements(vm, copy, 0, array, 0, length.min(remaining))?;
    if remaining < length {
        let missing = element.encode(vm, Value::UNDEFINED)?;
        fill_range(vm, copy, remaining..length, missing);
    }
    copy.store(vm, index, bits);
    Ok(copy.into())
}

fn copy_within(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = validate(vm, args.this())?;
    let (to, from) = (args.get(0).to_relative_index(vm, length, 0)?, args.get(1).to_relative_index(vm, length, 0)?);
    let count = args.get(2).to_relative_index(vm, length, length)?.saturating_sub(from).min(length - to);
    if count > 0
        && let Some(room) = length_of(vm, array)?.checked_sub(to.max(from))
    {
        copy_elements(vm, array, to, array, from, count.min(room))?;
    }
    Ok(array.into())
}

fn fill_range(vm: &mut Vm, array: TypedArray, range: std::ops::Range<u64>, bits: u64) {
    let size = if bits == 0 { 1 } else { array.element_type(vm).size() };
    edit_bytes(vm, array, range, |bytes| with_elements!(size, bytes.as_chunks_mut, |items| items.fill(narrow(bits))));
}

fn fill(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = validate(vm, args.this())?;
    let bits = array.element_type(vm).encode(vm, args.get(0))?;
    let start = args.get(1).to_relative_index(vm, length, 0)?;
    let end = args.get(2).to_relative_index(vm, length, length)?.min(length_of(vm, array)?);
    fill_range(vm, array, start.min(end)..end, bits);
    Ok(array.into())
}

fn join(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = validate(vm, args.this())?;
    let separator = if args.get(0).is_undefined() { vm.character(b',') } else { args.get(0).to_string(vm)? };
    let mut text = StringBuilder::default();
    for index in 0..length {
        vm.poll()?;
        if index != 0 {
            text.push_string(vm, separator)?;
        }
        let value = element_at(vm, array, index)?;
        if let Some(value) = value.as_number() {
            text.push_str(number::to_string(value, &mut Default::default()));
        } else if !value.is_undefined() {
            let digits = value.to_string(vm)?;
            text.push_string(vm, digits)?;
        }
    }
    text.finish(vm).map(Value::from)
}

fn reverse(vm: &mut Vm, array: TypedArray, length: u64) -> Value {
    let size = array.element_type(vm).size();
    edit_bytes(vm, array, 0..length, |bytes| with_elements!(size, bytes.as_chunks_mut, |items| items.reverse()));
    array.into()
}

fn set(vm: &mut Vm, args: Args) -> JsResult<Value> {
    const BAD_OFFSET: &str = "offset is out of bounds";
    let (target, offset) = (this(vm, args)?, args.get(1).to_integer(vm)?);
    if offset < 0.0 {
        return Err(vm.range_error(BAD_OFFSET));
    }
    let (offset, room) = (offset as u64, length_of(vm, target)?);
    let source = args.get(0).to_object(vm)?;
    let typed = source.as_typed_array(vm);
    let count = if let Some(typed) = typed { length_of(vm, typed) } else { source.length_of_array_like(vm) }?;
    if offset.saturating_add(count) > room {
        return Err(vm.range_error(BAD_OFFSET));
    }
    let Some(mut source) = typed else {
        return copy_array_like(vm, target, offset, source, count).map(|()| Value::UNDEFINED);
    };
    require_same_content(vm, target, source)?;
    if source.buffer(vm) == target.buffer(vm) && source.element_type(vm) != target.element_type(vm) {
        source = duplicate(vm, source, count)?;
    }
    copy_elements(vm, target, offset, source, 0, count).map(|()| Value::UNDEFINED)
}

fn slice(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, length) = validate(vm, args.this())?;
    let (start, end) =
        (args.get(0).to_relative_index(vm, length, 0)?, args.get(1).to_relative_index(vm, length, length)?);
    let copy = construct::create_by_species(vm, array, end.saturating_sub(start))?;
    if start >= end {
        return Ok(copy.into());
    }
    let count = end.min(length_of(vm, array)?).saturating_sub(start);
    if copy.buffer(vm) == array.buffer(vm) && copy.element_type(vm).size() == array.element_type(vm).size() {
        // A species may return a view that overlaps, and then the copy must go from first to last.
        (0..count).try_for_each(|index| copy_elements(vm, copy, index, array, start + index, 1))?;
    } else if count > 0 {
        copy_elements(vm, copy, 0, array, start, count)?;
    }
    Ok(copy.into())
}

fn subarray(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = this(vm, args)?;
    let length = array.current_length(vm).unwrap_or(0);
    let (start, end) =
        (args.get(0).to_relative_index(vm, length, 0)?, args.get(1).to_relative_index(vm, length, length)?);
    let count = (!(array.tracks_length(vm) && args.get(1).is_undefined())).then_some(end.saturating_sub(start));
    construct::view_by_species(vm, array, byte_index(vm, array, start) as u64, count).map(Value::from)
}
