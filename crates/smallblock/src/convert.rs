//! Conversions between Rust and JavaScript values.

use smallblock_vm::{JsString, Value as Raw};

use crate::context::{attempt, produce};
use crate::value::array_of;
use crate::{Context, Result, Type, Value};

/// A Rust value that can be given to JavaScript.
pub trait IntoJs {
    /// Makes the JavaScript value.
    fn into_js(self, cx: &mut impl Context) -> Result<Value>;
}

/// A Rust value that can be made from a JavaScript one, by JavaScript's rules of coercion.
pub trait FromJs: Sized {
    /// Converts `value`, which for an object may run a script.
    fn from_js(cx: &mut impl Context, value: &Value) -> Result<Self>;
}

macro_rules! immediates {
    ($($ty:ty: $type_of:ident, |$vm:ident, $raw:ident| $convert:expr;)*) => {$(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Value {
                Value::immediate(value.into(), Type::$type_of)
            }
        }

        impl IntoJs for $ty {
            fn into_js(self, _: &mut impl Context) -> Result<Value> {
                Ok(self.into())
            }
        }

        impl FromJs for $ty {
            fn from_js(cx: &mut impl Context, value: &Value) -> Result<$ty> {
                attempt(cx, |$vm| {
                    let $raw: Raw = value.raw($vm)?;
                    $convert
                })
            }
        }
    )*};
}

immediates! {
    bool: Boolean, |vm, raw| Ok(raw.to_boolean(vm));
    f64: Number, |vm, raw| raw.to_number(vm);
    i32: Number, |vm, raw| raw.to_int32(vm);
    u32: Number, |vm, raw| raw.to_uint32(vm);
}

impl IntoJs for Value {
    fn into_js(self, _: &mut impl Context) -> Result<Value> {
        Ok(self)
    }
}

impl IntoJs for &Value {
    fn into_js(self, _: &mut impl Context) -> Result<Value> {
        Ok(self.clone())
    }
}

/// `undefined`
impl IntoJs for () {
    fn into_js(self, _: &mut impl Context) -> Result<Value> {
        Ok(Value::UNDEFINED)
    }
}

impl IntoJs for &str {
    fn into_js(self, cx: &mut impl Context) -> Result<Value> {
        produce(cx, |vm| JsString::from_str(vm, self))
    }
}

impl IntoJs for String {
    fn into_js(self, cx: &mut impl Context) -> Result<Value> {
        self.as_str().into_js(cx)
    }
}

/// `None` is `undefined`.
impl<T: IntoJs> IntoJs for Option<T> {
    fn into_js(self, cx: &mut impl Context) -> Result<Value> {
        self.map_or(Ok(Value::UNDEFINED), |value| value.into_js(cx))
    }
}

/// An array.
impl<T: IntoJs> IntoJs for Vec<T> {
    fn into_js(self, cx: &mut impl Context) -> Result<Value> {
        let values = self.into_iter().map(|value| value.into_js(cx)).collect::<Result<Vec<_>>>()?;
        produce(cx, |vm| array_of(vm, &values))
    }
}

/// `String(value)`, with U+FFFD for each unpaired surrogate.
impl FromJs for String {
    fn from_js(cx: &mut impl Context, value: &Value) -> Result<String> {
        attempt(cx, |vm| match value.raw(vm)? {
            symbol if symbol.as_symbol().is_some() => Ok(symbol.describe_bare(vm)),
            other => other.to_string(vm)?.to_rust(vm),
        })
    }
}

/// `undefined` and `null` are `None`.
impl<T: FromJs> FromJs for Option<T> {
    fn from_js(cx: &mut impl Context, value: &Value) -> Result<Option<T>> {
        (!matches!(value.type_of(), Type::Undefined | Type::Null)).then(|| T::from_js(cx, value)).transpose()
    }
}
