//! Writing JSON text.

use smallblock_numeric::number;
use smallblock_vm::shape_flags::{DICTIONARY, IRREGULAR};
use smallblock_vm::*;

use super::plain_run;
use crate::string::code_point_at;

const MAX_GAP: usize = 10;
/// The length of `\u0000`.
const MAX_ESCAPE: usize = 6;

#[derive(Default)]
struct Writer {
    output: StringBuilder,
    gap: StringBuilder,
    replacer: Option<Value>,
    /// The only names to write, if the replacer is an array.
    allowed: Option<ValueArray>,
    /// The objects being written, outermost first.
    open: List,
}

/// <https://tc39.es/ecma262/#sec-json.stringify>
pub fn stringify(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut writer = Writer { output: StringBuilder::with_capacity(256), ..Writer::default() };
    let mut holder = Value::UNDEFINED;
    if args.get(1).is_callable(vm) {
        let wrapper = Object::plain(vm)?;
        wrapper.add_property(vm, vm.names.empty, args.get(0), Attributes::ALL)?;
        (writer.replacer, holder) = (Some(args.get(1)), wrapper.into());
    } else if let Some(list) = args.get(1).as_object()
        && args.get(1).is_array(vm)?
    {
        writer.allowed = Some(allowed_names(vm, list)?);
    }
    match unwrap_number_or_string(vm, args.get(2))?.unpack() {
        Unpacked::Number(count) => {
            writer.gap.push_units(Units::Latin1(&[b' '; MAX_GAP][..MAX_GAP.min(count as usize)]))
        }
        Unpacked::String(gap) => {
            let gap = gap.flatten(vm)?.units(vm);
            writer.gap.push_units(gap.slice(0..gap.len().min(MAX_GAP)));
        }
        _ => {}
    }
    let Some(value) = writer.resolve(vm, holder, vm.names.empty, args.get(0))? else { return Ok(Value::UNDEFINED) };
    writer.value(vm, value)?;
    writer.output.finish(vm).map(Value::from)
}

#[inline]
fn unwrap_number_or_string(vm: &mut Vm, value: Value) -> JsResult<Value> {
    match value.as_object().map(|object| object.class(vm)) {
        Some(Class::Number) => value.to_number(vm).map(Value::number),
        Some(Class::String) => value.to_string(vm).map(Value::from),
        _ => Ok(value),
    }
}

fn allowed_names(vm: &mut Vm, list: Object) -> JsResult<ValueArray> {
    let (seen, mut names) = (Object::with_prototype(vm, None)?, List::default());
    for index in 0..list.length_of_array_like(vm)? {
        vm.poll()?;
        let item = list.get_index(vm, index)?;
        let is_wrapper =
            item.as_object().is_some_and(|object| matches!(object.class(vm), Class::Number | Class::String));
        if item.is_string() || item.is_number() || is_wrapper {
            let name = item.to_string(vm)?;
            let key = Key::from_string(vm, name)?;
            if !seen.has(vm, key)? {
                seen.define_own_value(vm, key, Value::TRUE, Attributes::ALL)?;
                names.push(vm, name)?;
            }
        }
    }
    names.into_value_array(vm)
}

/// <https://tc39.es/ecma262/#sec-quotejsonstring>, without the quotes.
#[inline]
fn push_escaped(output: &mut StringBuilder, mut units: Units) {
    loop {
        let plain = match units {
            Units::Latin1(bytes) => plain_run(bytes),
            Units::Utf16(wide) => {
                wide.iter().take_while(|unit| !matches!(unit, ..0x20 | 0x22 | 0x5c | 0xd800..0xe000)).count()
            }
        };
        output.push_units(units.slice(0..plain));
        if plain == units.len() {
            return;
        }
        let (code, len) = code_point_at(units, plain);
        let hex = |shift: u32| b"0123456789abcdef"[(code >> shift & 15) as usize];
        match code {
            0x22 | 0x5c => output.push_units(Units::Latin1(&[b'\\', code as u8])),
            8..=10 | 12 | 13 => output.push_units(Units::Latin1(&[b'\\', b"btnvfr"[code as usize - 8]])),
            ..=0xffff => output.push_units(Units::Latin1(&[b'\\', b'u', hex(12), hex(8), hex(4), hex(0)])),
            _ => output.push_code_point(code),
        }
        units = units.slice(plain + len..units.len());
    }
}

impl Writer {
    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        self.output.push_unit(byte.into());
    }

    #[inline(always)]
    fn ascii(&mut self, text: &str) {
        self.output.push_units(Units::Latin1(text.as_bytes()));
    }

    /// What to write for a property's value, after `toJSON` and the replacer, or `None` to leave it out.
    #[inline(always)]
    fn resolve(&self, vm: &mut Vm, holder: Value, key: Key, value: Value) -> JsResult<Option<Value>> {
        if self.replacer.is_none() && (value.is_number() || value.is_string()) {
            return Ok(Some(value));
        }
        self.resolve_slowly(vm, holder, key, value)
    }

    fn resolve_slowly(&self, vm: &mut Vm, holder: Value, key: Key, mut value: Value) -> JsResult<Option<Value>> {
        if value.as_object().map_or(value.as_bigint().is_some(), |object| !object.lacks(vm, vm.names.to_json)) {
            let method = value.get(vm, vm.names.to_json)?;
            if method.is_callable(vm) {
                let name = key.to_value(vm)?;
                value = vm.call(method, value, &[name])?;
            }
        }
        if let Some(replacer) = self.replacer {
            let name = key.to_value(vm)?;
            value = vm.call(replacer, holder, &[name, value])?;
        }
        Ok((!value.is_undefined() && value.as_symbol().is_none() && !value.is_callable(vm)).then_some(value))
    }

    fn value(&mut self, vm: &mut Vm, value: Value) -> JsResult<()> {
        match value.unpack() {
            Unpacked::String(string) => return self.string(vm, string),
            Unpacked::Object(object) => return self.object(vm, object),
            Unpacked::Number(value) if value.is_finite() => {
                self.ascii(number::to_string(value, &mut Default::default()))
            }
            Unpacked::Bool(true) => self.ascii("true"),
            Unpacked::Bool(false) => self.ascii("false"),
            Unpacked::BigInt(_) => return Err(vm.type_error("Do not know how to serialize a BigInt")),
            _ => self.ascii("null"),
        }
        Ok(())
    }

    #[inline]
    fn string(&mut self, vm: &mut Vm, string: JsString) -> JsResult<()> {
        const CHUNK: usize = 1 << 16;
        let (string, len, mut start) = (string.flatten(vm)?, string.len(vm) as usize, 0);
        self.byte(b'"');
        while len - start > CHUNK {
            self.output.check(vm, CHUNK * MAX_ESCAPE)?;
            // A chunk takes its last code point whole.
            let end = start + CHUNK - 1 + code_point_at(string.units(vm), start + CHUNK - 1).1;
            push_escaped(&mut self.output, string.units(vm).slice(start..end));
            start = end;
        }
        push_escaped(&mut self.output, string.units(vm).slice(start..len));
        self.byte(b'"');
        Ok(())
    }

    fn object(&mut self, vm: &mut Vm, object: Object) -> JsResult<()> {
        vm.check_stack()?;
        match object.class(vm) {
            Class::Number | Class::String => {
                return unwrap_number_or_string(vm, object.into()).and_then(|value| self.value(vm, value));
            }
            Class::Boolean | Class::BigInt => return self.value(vm, object.slot(vm, 0)),
            Class::RawJson => {
                return object.property_at(vm, 0).to_string(vm).and_then(|raw| self.output.push_string(vm, raw));
            }
            _ => {}
        }
        if self.open.as_slice(vm).contains(&object.into()) {
            return Err(vm.type_error("Converting circular structure to JSON"));
        }
        let is_array = Value::from(object).is_array(vm)?;
        self.open.push(vm, object)?;
        self.byte(if is_array { b'[' } else { b'{' });
        let start = self.output.len();
        if is_array { self.elements(vm, object, start) } else { self.members(vm, object, start) }?;
        self.open.truncate(self.open.len() - 1);
        if self.output.len() != start {
            self.new_line();
        }
        self.byte(if is_array { b']' } else { b'}' });
        Ok(())
    }

    #[inline(always)]
    fn new_line(&mut self) {
        if !self.gap.is_empty() {
            self.byte(b'\n');
            (0..self.open.len()).for_each(|_| self.output.push_units(self.gap.units()));
        }
    }

    /// Begins an item of the array or object whose content began at `start`.
    #[inline(always)]
    fn separate(&mut self, vm: &mut Vm, start: usize) -> JsResult<()> {
        vm.poll()?;
        self.output.check(vm, 0)?;
        if self.output.len() != start {
            self.byte(b',');
        }
        self.new_line();
        Ok(())
    }

    fn elements(&mut self, vm: &mut Vm, array: Object, start: usize) -> JsResult<()> {
        let length = array.length_of_array_like(vm)?;
        if length > u64::from(JsString::MAX_LENGTH / 2) {
            return Err(vm.string_too_long());
        }
        for index in 0..length {
            let value = array.get_index(vm, index)?;
            let value = self.resolve(vm, array.into(), Key::small_index(index as u32), value)?;
            self.separate(vm, start)?;
            self.value(vm, value.unwrap_or(Value::NULL))?;
        }
        Ok(())
    }

    fn members(&mut self, vm: &mut Vm, object: Object, start: usize) -> JsResult<()> {
        let shape = object.shape(vm);
        if self.allowed.is_none() && !shape.has(vm, DICTIONARY | IRREGULAR) && object.has_only_named_properties(vm) {
            // The shape is a snapshot of the keys, and tells where the values are for as long as the object keeps it.
            for position in 0..shape.count(vm) {
                if let Some((key, _)) = shape.entry(vm, position) {
                    let value = if object.shape(vm) == shape {
                        object.property_at(vm, position)
                    } else {
                        object.get(vm, key)?
                    };
                    self.member(vm, object, start, key, vm.name_string(key), value)?;
                }
            }
            return Ok(());
        }
        let names = self.allowed.map_or_else(|| object.enumerable_own_names(vm), Ok)?;
        for index in 0..names.len(vm) {
            let name = names.get(vm, index).to_string(vm)?;
            let key = Key::from_string(vm, name)?;
            let value = object.get(vm, key)?;
            self.member(vm, object, start, key, name, value)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn member(
        &mut self,
        vm: &mut Vm,
        holder: Object,
        start: usize,
        key: Key,
        name: JsString,
        value: Value,
    ) -> JsResult<()> {
        let Some(value) = self.resolve(vm, holder.into(), key, value)? else { return Ok(()) };
        self.separate(vm, start)?;
        self.string(vm, name)?;
        self.byte(b':');
        if !self.gap.is_empty() {
            self.byte(b' ');
        }
        self.value(vm, value)
    }
}
