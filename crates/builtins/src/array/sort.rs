//! The parts of sorting that call no comparator. They work on a private array, which has no holes.

use smallblock_vm::{Args, JsResult, List, Value, ValueArray, Vm};

use super::copy::list_for;
use super::{Indexed, array_length};

fn elements_of(vm: &Vm, array: Value) -> Option<ValueArray> {
    array.as_object()?.elements(vm)
}

/// `%ElementsToSort(object, length, skipHoles)`: a new array of the elements, with every `undefined` last.
pub(super) fn elements_to_sort(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (source, length) = (Indexed(args.get(0).to_object(vm)?), args.get(1).to_length(vm)?);
    let skips_holes = args.get(2).to_boolean(vm);
    if !skips_holes {
        array_length(vm, length)?;
    }
    let (mut values, mut undefined_count) = (list_for(vm, length)?, 0u64);
    for index in 0..length {
        match if skips_holes { source.find(vm, index)? } else { Some(source.get(vm, index)?) } {
            Some(Value::UNDEFINED) => undefined_count += 1,
            Some(value) => values.push(vm, value)?,
            None => {}
        }
    }
    (0..undefined_count).try_for_each(|_| values.push(vm, Value::UNDEFINED))?;
    values.into_array(vm).map(Value::from)
}

/// `%SortAsStrings(values, count)`: the default order. Each value is converted once.
pub(super) fn sort_as_strings(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let count = args.get(1).to_uint32(vm)?;
    let Some(values) = elements_of(vm, args.get(0)) else { return Ok(Value::UNDEFINED) };
    let mut texts = List::with_capacity(vm, count)?;
    for index in 0..count {
        vm.poll()?;
        let text = values.get(vm, index).to_flat(vm)?;
        texts.push(vm, text)?;
    }
    const SCRATCH_PER_VALUE: usize = 64;
    vm.reserve_scratch(count as usize * SCRATCH_PER_VALUE)?;
    let units = texts.as_slice(vm).iter().filter_map(|text| Some(text.as_string()?.as_flat(vm)?.units(vm)));
    let mut rows: Vec<_> = units.zip(values.as_slice(vm).iter().copied()).collect();
    rows.sort_by(|(first, _), (second, _)| first.compare(*second));
    // Nothing allocates in the heap while the values are outside it.
    let sorted: Vec<_> = rows.into_iter().map(|(_, value)| value).collect();
    (0..).zip(sorted).for_each(|(index, value)| values.set(vm, index, value));
    Ok(Value::UNDEFINED)
}

/// `%StoreSorted(object, length, values)`: assigns the values, and deletes the indices after them.
pub(super) fn store_sorted(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (target, length) = (Indexed(args.get(0).to_object(vm)?), args.get(1).to_length(vm)?);
    let (values, count) = Indexed::of(vm, args.get(2))?;
    match target.writable(vm, length).and_then(|array| array.elements(vm)).zip(values.0.elements(vm)) {
        Some((elements, sorted)) => elements.copy_elements(vm, 0, sorted, 0, count as u32),
        None => {
            (0..count).try_for_each(|index| values.get(vm, index).and_then(|value| target.set(vm, index, value)))?
        }
    }
    (count..length).try_for_each(|index| target.delete(vm, index))?;
    Ok(target.into())
}

/// `%CopyElements(target, to, source, from, count)`, within the capacities of two private arrays or of one.
pub(super) fn copy_elements(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (to, from, count) = (args.get(1).to_uint32(vm)?, args.get(3).to_uint32(vm)?, args.get(4).to_uint32(vm)?);
    if let Some(source) = elements_of(vm, args.get(2)) {
        args.get(0).to_object(vm)?.reserve_elements(vm, to + count)?.copy_elements(vm, to, source, from, count);
    }
    Ok(Value::UNDEFINED)
}
