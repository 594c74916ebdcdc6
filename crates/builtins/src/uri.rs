//! Percent-encoding: the four URI functions, and Annex B's `escape` and `unescape`.

use smallblock_vm::*;

use crate::string::code_point_at;

pub const NATIVES: &[Native] = natives! {
    "Global.decodeURI", 1 => |vm, args| decode(vm, args, RESERVED);
    "Global.decodeURIComponent", 1 => |vm, args| decode(vm, args, b"");
    "Global.encodeURI", 1 => |vm, args| encode(vm, args, RESERVED);
    "Global.encodeURIComponent", 1 => |vm, args| encode(vm, args, b"");
    "Global.escape", 1 => escape;
    "Global.unescape", 1 => unescape;
};

const RESERVED: &[u8] = b";/?:@&=+$,#";
const PERCENT: u16 = b'%' as u16;

/// Copies the units that `is_plain` accepts. At any other, `convert` writes something and tells how many units it
/// stands for, or that the text is malformed.
#[inline]
fn transcode(
    vm: &mut Vm,
    args: Args,
    is_plain: impl Fn(u16) -> bool,
    convert: impl Fn(Units, &mut StringBuilder) -> Option<usize>,
) -> JsResult<Value> {
    let string = args.get(0).to_flat(vm)?;
    let (len, mut at, mut output) = (string.len(vm) as usize, 0, StringBuilder::default());
    while at < len {
        vm.poll()?;
        output.check(vm, len - at)?;
        let units = string.units(vm);
        let plain = units.slice(at..len).iter().take_while(|&unit| is_plain(unit)).count();
        if plain == len {
            return Ok(string.into());
        }
        output.push_units(units.slice(at..at + plain));
        at += plain;
        if at < len {
            at += convert(units.slice(at..len), &mut output)
                .ok_or_else(|| vm.throw_error(ErrorKind::Uri, "URI malformed"))?;
        }
    }
    output.finish(vm).map(Value::from)
}

#[inline]
fn is_alphanumeric_or(unit: u16, marks: &[u8], more: &[u8]) -> bool {
    u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_alphanumeric() || marks.contains(&byte) || more.contains(&byte))
}

fn push_hex(output: &mut StringBuilder, prefix: &str, byte: u8) {
    output.push_str(prefix);
    output.push_units(Units::Latin1(&[byte >> 4, byte & 15].map(|digit| b"0123456789ABCDEF"[usize::from(digit)])));
}

/// The value of `digits` hexadecimal digits that follow `prefix` at `at`.
fn hex_after(units: Units, at: usize, prefix: &[u8], digits: usize) -> Option<u16> {
    let (start, end) = (at + prefix.len(), at + prefix.len() + digits);
    if end > units.len() || units.slice(at..start) != Units::Latin1(prefix) {
        return None;
    }
    units
        .slice(start..end)
        .iter()
        .try_fold(0, |sum, unit| Some(sum << 4 | char::from_u32(unit.into())?.to_digit(16)? as u16))
}

/// <https://tc39.es/ecma262/#sec-encode>
fn encode(vm: &mut Vm, args: Args, unescaped: &[u8]) -> JsResult<Value> {
    let convert = |rest: Units, output: &mut StringBuilder| {
        let (code, len) = code_point_at(rest, 0);
        char::from_u32(code)?.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| push_hex(output, "%", byte));
        Some(len)
    };
    transcode(vm, args, |unit| is_alphanumeric_or(unit, b"-_.!~*'()", unescaped), convert)
}

/// <https://tc39.es/ecma262/#sec-decode>
fn decode(vm: &mut Vm, args: Args, preserved: &[u8]) -> JsResult<Value> {
    let convert = |rest: Units, output: &mut StringBuilder| {
        let byte = |index: usize| hex_after(rest, 3 * index, b"%", 2).map(|byte| byte as u8);
        let mut buffer = [byte(0)?; 4];
        let count = buffer[0].leading_ones().max(1) as usize;
        let bytes = buffer.get_mut(..count)?;
        for (index, slot) in bytes.iter_mut().enumerate().skip(1) {
            *slot = byte(index)?;
        }
        if preserved.contains(&bytes[0]) {
            output.push_units(rest.slice(0..3));
        } else {
            output.push_code_point(str::from_utf8(bytes).ok()?.chars().next()?.into());
        }
        Some(3 * count)
    };
    transcode(vm, args, |unit| unit != PERCENT, convert)
}

fn escape(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let convert = |rest: Units, output: &mut StringBuilder| {
        let [high, low] = rest.at(0).to_be_bytes();
        if high != 0 {
            push_hex(output, "%u", high);
        }
        push_hex(output, if high == 0 { "%" } else { "" }, low);
        Some(1)
    };
    transcode(vm, args, |unit| is_alphanumeric_or(unit, b"@*_+-./", b""), convert)
}

fn unescape(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let convert = |rest: Units, output: &mut StringBuilder| {
        let form = |prefix: &[u8], digits| Some((hex_after(rest, 0, prefix, digits)?, prefix.len() + digits));
        let (unit, len) = form(b"%u", 4).or_else(|| form(b"%", 2)).unwrap_or((PERCENT, 1));
        output.push_unit(unit);
        Some(len)
    };
    transcode(vm, args, |unit| unit != PERCENT, convert)
}
