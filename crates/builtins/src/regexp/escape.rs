//! Writing text so that it can stand in a regular expression literal.

use smallblock_numeric::number::is_whitespace;
use smallblock_vm::*;

use crate::string::code_point_at;

/// <https://tc39.es/ecma262/#sec-escaperegexppattern>
pub fn escape_source(vm: &mut Vm, source: JsString) -> JsResult<Value> {
    if source.is_empty(vm) {
        return JsString::from_str(vm, "(?:)").map(Value::from);
    }
    let source = source.flatten(vm)?;
    let mut output = StringBuilder::default();
    let (mut in_class, mut is_escaped) = (false, false);
    for index in 0..source.len(vm) as usize {
        let unit = source.units(vm).at(index);
        let character = char::from_u32(unit.into()).unwrap_or_default();
        let spelling = match character {
            '/' if !in_class => "/",
            '\n' => "n",
            '\r' => "r",
            '\u{2028}' => "u2028",
            '\u{2029}' => "u2029",
            _ => "",
        };
        if spelling.is_empty() {
            output.push_unit(unit);
        } else {
            output.check(vm, spelling.len() + 1)?;
            output.push_str(if is_escaped { "" } else { "\\" });
            output.push_str(spelling);
        }
        if !is_escaped && matches!(character, '[' | ']') {
            in_class = character == '[';
        }
        is_escaped = !is_escaped && character == '\\';
    }
    if output.len() == source.len(vm) as usize && output.units() == source.units(vm) {
        return Ok(source.into());
    }
    output.finish(vm).map(Value::from)
}

/// <https://tc39.es/ecma262/#sec-regexp.escape>
pub fn escape(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(string) = args.get(0).as_string() else {
        return Err(vm.type_error_about("", args.get(0), " is not a string"));
    };
    let (string, mut output, mut index) = (string.flatten(vm)?, StringBuilder::default(), 0);
    while index < string.len(vm) as usize {
        output.check(vm, 0)?;
        let (code, len) = code_point_at(string.units(vm), index);
        let is_space = u16::try_from(code).is_ok_and(is_whitespace);
        match char::from_u32(code) {
            Some(c) if "^$\\.*+?()[]{}|/".contains(c) => output.push_units(Units::Latin1(&[b'\\', c as u8])),
            Some(c @ '\t'..='\r') => output.push_units(Units::Latin1(&[b'\\', b"tnvfr"[c as usize - '\t' as usize]])),
            Some(c) if !(is_space || ",-=<>#&!%:;@~'`\"".contains(c) || (index == 0 && c.is_ascii_alphanumeric())) => {
                output.push_code_point(code);
            }
            _ if code <= 0xff => output.push_str(&format!("\\x{code:02x}")),
            _ => output.push_str(&format!("\\u{code:04x}")),
        }
        index += len;
    }
    output.finish(vm).map(Value::from)
}
