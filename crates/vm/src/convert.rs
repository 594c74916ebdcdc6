//! The specification's type conversions and equalities, and property access on any value.

use smallblock_numeric::{bigint, number};

use crate::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    Default,
    Number,
    String,
}

const MAX_SAFE_INTEGER: f64 = ((1u64 << 53) - 1) as f64;

impl Object {
    /// The object that wraps a primitive.
    pub fn wrapper(vm: &mut Vm, prototype: Object, primitive: Value) -> JsResult<Object> {
        let class = match primitive.unpack() {
            Unpacked::Number(_) => Class::Number,
            Unpacked::String(_) => Class::String,
            Unpacked::Symbol(_) => Class::Symbol,
            Unpacked::BigInt(_) => Class::BigInt,
            _ => Class::Boolean,
        };
        let wrapper = Object::with_slots(vm, prototype, class, &[primitive])?;
        if let Some(string) = primitive.as_string() {
            wrapper.add_property(vm, vm.names.length, string.len(vm).into(), Attributes::NONE)?;
        }
        Ok(wrapper)
    }

    /// <https://tc39.es/ecma262/#sec-ordinarytoprimitive>
    pub fn ordinary_to_primitive(self, vm: &mut Vm, hint: Hint) -> JsResult<Value> {
        let (value_of, to_string) = (vm.names.value_of, vm.names.to_string);
        for key in if hint == Hint::String { [to_string, value_of] } else { [value_of, to_string] } {
            let method = self.get(vm, key)?;
            if method.is_callable(vm) {
                let result = vm.call(method, self.into(), &[])?;
                if !result.is_object() {
                    return Ok(result);
                }
            }
        }
        Err(vm.type_error("Cannot convert object to primitive value"))
    }

    fn to_primitive(self, vm: &mut Vm, hint: Hint) -> JsResult<Value> {
        let Some(method) = Value::from(self).get_method(vm, vm.names.symbol_to_primitive)? else {
            return self.ordinary_to_primitive(vm, hint);
        };
        let hint = match hint {
            Hint::Default => vm.names.default,
            Hint::Number => vm.names.number,
            Hint::String => vm.names.string,
        };
        let result = vm.call(method, self.into(), &[vm.name_string(hint).into()])?;
        if result.is_object() { Err(vm.type_error("Cannot convert object to primitive value")) } else { Ok(result) }
    }
}

impl JsString {
    pub fn from_number(vm: &mut Vm, value: f64) -> JsResult<JsString> {
        JsString::new(vm, Units::Latin1(number::to_ascii(value, &mut Default::default())))
    }
}

impl Value {
    #[inline(always)]
    pub fn to_boolean(self, vm: &Vm) -> bool {
        if self.tag() == 0 {
            return self.bits() >= Value::TRUE.bits();
        }
        match (self.as_int(), self.as_string()) {
            (Some(int), _) => int != 0,
            (_, Some(string)) => !string.is_empty(vm),
            _ => self.as_number().is_none_or(|x| x.abs() > 0.0) && self.as_bigint().is_none_or(|x| x.len(vm) != 0),
        }
    }

    #[inline]
    pub fn to_primitive(self, vm: &mut Vm, hint: Hint) -> JsResult<Value> {
        self.as_object().map_or(Ok(self), |object| object.to_primitive(vm, hint))
    }

    #[inline(always)]
    pub fn to_number(self, vm: &mut Vm) -> JsResult<f64> {
        self.as_number().map_or_else(|| self.convert_to_number(vm), Ok)
    }

    fn convert_to_number(self, vm: &mut Vm) -> JsResult<f64> {
        Ok(match self.unpack() {
            Unpacked::Undefined => f64::NAN,
            Unpacked::Null => 0.0,
            Unpacked::Bool(value) => value.into(),
            Unpacked::Number(value) => value,
            Unpacked::String(text) => {
                with_units!(text.flatten(vm)?.units(vm), units => number::string_to_number(units))
            }
            Unpacked::Symbol(_) => return Err(vm.type_error("Cannot convert a Symbol value to a number")),
            Unpacked::BigInt(_) => return Err(vm.type_error("Cannot convert a BigInt value to a number")),
            Unpacked::Object(object) => object.to_primitive(vm, Hint::Number)?.to_number(vm)?,
        })
    }

    /// A number or a BigInt.
    #[inline]
    pub fn to_numeric(self, vm: &mut Vm) -> JsResult<Value> {
        let value = self.to_primitive(vm, Hint::Number)?;
        if value.is_number() || value.as_bigint().is_some() {
            Ok(value)
        } else {
            value.to_number(vm).map(Value::number)
        }
    }

    #[inline(always)]
    pub fn to_int32(self, vm: &mut Vm) -> JsResult<i32> {
        self.as_int().map_or_else(|| self.to_number(vm).map(double_to_int32), Ok)
    }

    #[inline(always)]
    pub fn to_uint32(self, vm: &mut Vm) -> JsResult<u32> {
        self.to_int32(vm).map(|int| int as u32)
    }

    /// <https://tc39.es/ecma262/#sec-tointegerorinfinity>
    #[inline(always)]
    pub fn to_integer(self, vm: &mut Vm) -> JsResult<f64> {
        match self.as_int() {
            Some(int) => Ok(int.into()),
            None => self.to_number(vm).map(|x| if x.is_nan() { 0.0 } else { x.trunc() + 0.0 }),
        }
    }

    #[inline]
    pub fn to_length(self, vm: &mut Vm) -> JsResult<u64> {
        if let Some(int) = self.as_int() {
            return Ok(int.max(0) as u64);
        }
        Ok(self.to_integer(vm)?.min(MAX_SAFE_INTEGER) as u64)
    }

    /// <https://tc39.es/ecma262/#sec-toindex>, throwing a RangeError with `complaint`.
    #[inline]
    pub fn to_index(self, vm: &mut Vm, complaint: &str) -> JsResult<u64> {
        let index = self.to_integer(vm)?;
        if (0.0..=MAX_SAFE_INTEGER).contains(&index) { Ok(index as u64) } else { Err(vm.range_error(complaint)) }
    }

    /// A position as `slice` takes it: negative from the end, clamped to `length`, and `default` if `undefined`.
    #[inline]
    pub fn to_relative_index(self, vm: &mut Vm, length: u64, default: u64) -> JsResult<u64> {
        if self.is_undefined() {
            return Ok(default);
        }
        let index = self.as_int().map_or_else(|| self.to_integer(vm).map(|x| x as i64), |int| Ok(int.into()))?;
        Ok(if index < 0 { length.saturating_sub(index.unsigned_abs()) } else { length.min(index as u64) })
    }

    pub fn to_bigint(self, vm: &mut Vm) -> JsResult<BigInt> {
        let value = self.to_primitive(vm, Hint::Number)?;
        let (converted, kind) = match value.unpack() {
            Unpacked::BigInt(value) => return Ok(value),
            Unpacked::Bool(value) => return BigInt::from_u64(vm, value.into()),
            Unpacked::String(text) => (BigInt::parse(vm, text)?, ErrorKind::Syntax),
            _ => (None, ErrorKind::Type),
        };
        converted.ok_or_else(|| {
            let message = format!("Cannot convert {} to a BigInt", value.describe_bare(vm));
            vm.throw_error(kind, message)
        })
    }

    #[inline(always)]
    pub fn to_string(self, vm: &mut Vm) -> JsResult<JsString> {
        self.as_string().map_or_else(|| self.convert_to_string(vm), Ok)
    }

    #[inline(always)]
    pub fn to_flat(self, vm: &mut Vm) -> JsResult<Flat> {
        self.to_string(vm)?.flatten(vm)
    }

    fn convert_to_string(self, vm: &mut Vm) -> JsResult<JsString> {
        let name = match self.unpack() {
            Unpacked::Undefined => vm.names.undefined,
            Unpacked::Null => vm.names.null,
            Unpacked::Bool(true) => vm.names.true_,
            Unpacked::Bool(false) => vm.names.false_,
            Unpacked::Number(value) => return JsString::from_number(vm, value),
            Unpacked::String(string) => return Ok(string),
            Unpacked::Symbol(_) => return Err(vm.type_error("Cannot convert a Symbol value to a string")),
            Unpacked::BigInt(value) => return JsString::from_str(vm, &bigint::to_string(value.view(vm), 10)),
            Unpacked::Object(object) => return object.to_primitive(vm, Hint::String)?.to_string(vm),
        };
        Ok(vm.name_string(name))
    }

    #[inline(always)]
    pub fn to_key(self, vm: &mut Vm) -> JsResult<Key> {
        match (Key::known_name(vm, self), self.as_int()) {
            (Some(key), _) => Ok(key),
            (_, Some(index @ 0..)) => Ok(Key::small_index(index as u32)),
            _ => self.convert_to_key(vm),
        }
    }

    fn convert_to_key(self, vm: &mut Vm) -> JsResult<Key> {
        let value = self.to_primitive(vm, Hint::String)?;
        match value.as_symbol() {
            Some(symbol) => Ok(symbol.into()),
            None => value.to_string(vm).and_then(|string| Key::from_string(vm, string)),
        }
    }

    /// What a primitive other than `undefined` and `null` inherits from.
    #[inline]
    pub fn primitive_prototype(self, vm: &Vm) -> Option<Object> {
        Some(vm.intrinsic(match self.unpack() {
            Unpacked::String(_) => Intrinsic::StringPrototype,
            Unpacked::Number(_) => Intrinsic::NumberPrototype,
            Unpacked::Bool(_) => Intrinsic::BooleanPrototype,
            Unpacked::Symbol(_) => Intrinsic::SymbolPrototype,
            Unpacked::BigInt(_) => Intrinsic::BigIntPrototype,
            Unpacked::Undefined | Unpacked::Null | Unpacked::Object(_) => return None,
        }))
    }

    #[inline]
    pub fn to_object(self, vm: &mut Vm) -> JsResult<Object> {
        if let Some(object) = self.as_object() {
            return Ok(object);
        }
        match self.primitive_prototype(vm) {
            Some(prototype) => Object::wrapper(vm, prototype, self),
            None => Err(vm.type_error("Cannot convert undefined or null to object")),
        }
    }

    /// <https://tc39.es/ecma262/#sec-getv>
    #[inline]
    pub fn get(self, vm: &mut Vm, key: Key) -> JsResult<Value> {
        match self.as_object() {
            Some(object) => object.get(vm, key),
            None => self.get_from_primitive(vm, key),
        }
    }

    fn get_from_primitive(self, vm: &mut Vm, key: Key) -> JsResult<Value> {
        if let Some(string) = self.as_string() {
            if let Some(index) = key.as_small_index().filter(|&index| index < string.len(vm)) {
                return string.flatten(vm)?.substring(vm, index, index + 1).map(Value::from);
            }
            if key == vm.names.length {
                return Ok(string.len(vm).into());
            }
        }
        match self.primitive_prototype(vm) {
            Some(_) if key.is_private(vm) => Ok(Value::UNDEFINED),
            Some(prototype) => prototype.get_with_receiver(vm, key, self),
            None => Err(self.nullish_access(vm, Some(key), "read", "reading")),
        }
    }

    #[cold]
    pub(crate) fn nullish_access(self, vm: &mut Vm, key: Option<Key>, verb: &str, doing: &str) -> Throw {
        let key = key.map_or_else(String::new, |key| format!(" ({doing} '{}')", key.describe(vm)));
        let message = format!("Cannot {verb} properties of {}{key}", self.describe(vm));
        vm.type_error(message)
    }

    /// <https://tc39.es/ecma262/#sec-getmethod>
    #[inline]
    pub fn get_method(self, vm: &mut Vm, key: Key) -> JsResult<Option<Value>> {
        let method = self.get(vm, key)?;
        if method.is_nullish() { Ok(None) } else { method.require_callable(vm).map(Some) }
    }

    #[inline]
    pub fn require_callable(self, vm: &mut Vm) -> JsResult<Value> {
        if self.is_callable(vm) { Ok(self) } else { Err(vm.type_error_about("", self, " is not a function")) }
    }

    /// `self[key](...arguments)`
    pub fn invoke(self, vm: &mut Vm, key: Key, arguments: &[Value]) -> JsResult<Value> {
        let method = self.get(vm, key)?;
        vm.call(method, self, arguments)
    }

    /// `===`, if it can be told without reading a string's or BigInt's content.
    #[inline(always)]
    pub fn strict_equals_quickly(self, vm: &Vm, other: Value) -> Option<bool> {
        if self.tag() == 0 || (self.is_int() && other.is_int()) {
            return Some(self == other);
        }
        if let (Some(a), Some(b)) = (self.as_string(), other.as_string()) {
            return a.equals_quickly(vm, b);
        }
        match (self.as_number(), other.as_number()) {
            (Some(a), Some(b)) => Some(a == b),
            _ => (self.as_bigint().is_none() || other.as_bigint().is_none()).then_some(self == other),
        }
    }

    #[inline]
    pub fn strict_equals(self, vm: &mut Vm, other: Value) -> JsResult<bool> {
        match (self.strict_equals_quickly(vm, other), self.as_string().zip(other.as_string())) {
            (Some(answer), _) => Ok(answer),
            (_, Some((a, b))) => a.equals(vm, b),
            _ => Ok(self
                .as_bigint()
                .zip(other.as_bigint())
                .is_some_and(|(a, b)| bigint::compare(a.view(vm), b.view(vm)).is_eq())),
        }
    }

    #[inline]
    pub fn same_value_zero(self, vm: &mut Vm, other: Value) -> JsResult<bool> {
        let is_nan = |value: Value| value.as_number().is_some_and(f64::is_nan);
        Ok(self == other || self.strict_equals(vm, other)? || (is_nan(self) && is_nan(other)))
    }

    #[inline]
    pub fn same_value(self, vm: &mut Vm, other: Value) -> JsResult<bool> {
        match (self.as_number(), other.as_number()) {
            (Some(a), Some(b)) => Ok(a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())),
            _ => self.strict_equals(vm, other),
        }
    }
}
