//! Finding an element by its position or by its value.

use smallblock_vm::{Args, JsResult, Value, Vm};

use super::Indexed;

/// The index that `relative` names, counting from the end if it is negative.
#[inline]
pub(super) fn position(vm: &mut Vm, relative: Value, length: u64) -> JsResult<Option<u64>> {
    let relative = relative.to_integer(vm)? as i64;
    let index = if relative < 0 { length.checked_add_signed(relative) } else { Some(relative as u64) };
    Ok(index.filter(|&index| index < length))
}

pub(super) fn at(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (source, length) = Indexed::of(vm, args.this())?;
    position(vm, args.get(0), length)?.map_or(Ok(Value::UNDEFINED), |index| source.0.get_index(vm, index))
}

/// The first index in `start..end` whose value is strictly equal to `wanted`.
#[inline]
fn first_equal(vm: &mut Vm, source: Indexed, mut start: u64, end: u64, wanted: Value) -> JsResult<Option<u64>> {
    if let Some(elements) = source.readable(vm, end) {
        let values = &elements.as_slice(vm)[start as usize..end as usize];
        let candidate = match (wanted.as_number(), wanted.as_string()) {
            (Some(number), _) => {
                // A number has at most these three spellings. NaN equals none of them.
                let [whole, double, zero] =
                    [Value::number(number + 0.0), Value::double(number), Value::double(-number)];
                let zero = if number == 0.0 { zero } else { double };
                values.iter().position(|&value| value == whole || value == double || value == zero)
            }
            (_, Some(text)) => values.iter().position(|value| {
                let Some(other) = value.as_string() else { return false };
                let same_units = || Some(text.as_flat(vm)?.units(vm) == other.as_flat(vm)?.units(vm));
                text.equals_quickly(vm, other).or_else(same_units).unwrap_or(true)
            }),
            _ if wanted.as_bigint().is_some() => values.iter().position(|value| value.as_bigint().is_some()),
            _ => values.iter().position(|&value| value == wanted),
        };
        // The loop below confirms the candidate, which may need a rope flattened.
        start = candidate.map_or(end, |offset| start + offset as u64);
    }
    find_equal(vm, source, start..end, wanted)
}

#[inline]
fn find_equal(
    vm: &mut Vm,
    source: Indexed,
    indices: impl Iterator<Item = u64>,
    wanted: Value,
) -> JsResult<Option<u64>> {
    for index in indices {
        if let Some(value) = source.find(vm, index)?
            && value.strict_equals(vm, wanted)?
        {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn index_or_minus_one(index: Option<u64>) -> Value {
    index.map_or(Value::int(-1), Value::from)
}

pub(super) fn index_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (source, length) = Indexed::of(vm, args.this())?;
    let start = if length == 0 { 0 } else { args.get(1).to_relative_index(vm, length, 0)? };
    first_equal(vm, source, start, length, args.get(0)).map(index_or_minus_one)
}

pub(super) fn last_index_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (source, mut end) = Indexed::of(vm, args.this())?;
    if end != 0 && args.len() > 1 {
        let last = args.get(1).to_integer(vm)?;
        end = end.min((if last < 0.0 { last + end as f64 } else { last } + 1.0) as u64);
    }
    find_equal(vm, source, (0..end).rev(), args.get(0)).map(index_or_minus_one)
}

pub(super) fn includes(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let ((source, length), wanted) = (Indexed::of(vm, args.this())?, args.get(0));
    let start = if length == 0 { 0 } else { args.get(1).to_relative_index(vm, length, 0)? };
    let is_as_index_of = !wanted.is_undefined() && !wanted.as_number().is_some_and(f64::is_nan);
    if is_as_index_of && source.readable(vm, length).is_some() {
        return Ok(first_equal(vm, source, start, length, wanted)?.is_some().into());
    }
    for index in start..length {
        if source.get(vm, index)?.same_value_zero(vm, wanted)? {
            return Ok(Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}
