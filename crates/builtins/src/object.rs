//! `Object` and its prototype.
//!
//! <https://tc39.es/ecma262/#sec-object-objects>

use smallblock_vm::{Args, Array, Attributes, Class, Descriptor, Integrity, Intrinsic, Iteration, JsResult, JsString};
use smallblock_vm::{Key, List, Native, Object, Property, Value, ValueArray, Vm, natives, shape_flags};

pub(crate) const NATIVES: &[Native] = natives! {
    "new Object", 1 => construct;
    "Object.assign", 2 => assign;
    "Object.getOwnPropertyDescriptor", 2 => |vm, args| {
        let (object, key) = (args.get(0).to_object(vm)?, args.get(1).to_key(vm)?);
        describe_own(vm, object, key)
    };
    "Object.getOwnPropertyDescriptors", 1 => get_own_property_descriptors;
    "Object.getOwnPropertyNames", 1 => |vm, args| own_keys(vm, args.get(0), is_string_key);
    "Object.getOwnPropertySymbols", 1 => |vm, args| own_keys(vm, args.get(0), |vm, key| !is_string_key(vm, key));
    "Object.hasOwn", 2 => |vm, args| {
        let (object, key) = (args.get(0).to_object(vm)?, args.get(1).to_key(vm)?);
        Ok(object.own_attributes(vm, key)?.is_some().into())
    };
    "Object.is", 2 => |vm, args| args.get(0).same_value(vm, args.get(1)).map(Value::bool);
    "Object.preventExtensions", 1 => |vm, args| restrict(vm, args.get(0), None);
    "Object.seal", 1 => |vm, args| restrict(vm, args.get(0), Some(Integrity::Sealed));
    "Object.create", 2 => create;
    "Object.defineProperties", 2 => |vm, args| {
        let object = require_object(vm, args.get(0), "Object.defineProperties")?;
        define_properties(vm, object, args.get(1))
    };
    "Object.defineProperty", 3 => define_property;
    "Object.freeze", 1 => |vm, args| restrict(vm, args.get(0), Some(Integrity::Frozen));
    "Object.getPrototypeOf", 1 => |vm, args| args.get(0).to_object(vm)?.get_prototype(vm).map(Value::from);
    "Object.setPrototypeOf", 2 => |vm, args| {
        require_coercible(vm, args.get(0))?;
        let prototype = as_prototype(vm, args.get(1))?;
        set_prototype(vm, args.get(0), prototype).map(|()| args.get(0))
    };
    "Object.isExtensible", 1 => |vm, args| {
        args.get(0).as_object().map_or(Ok(false), |object| object.is_extensible(vm)).map(Value::bool)
    };
    "Object.isFrozen", 1 => |vm, args| has_integrity(vm, args.get(0), Integrity::Frozen);
    "Object.isSealed", 1 => |vm, args| has_integrity(vm, args.get(0), Integrity::Sealed);
    "Object.keys", 1 => keys;
    "Object.entries", 1 => |vm, args| {
        list_properties(vm, args.get(0), |vm, key, value| {
            let name = key.to_value(vm)?;
            Array::from_slice(vm, &[name, value]).map(Value::from)
        })
    };
    "Object.fromEntries", 1 => from_entries;
    "Object.values", 1 => |vm, args| list_properties(vm, args.get(0), |_, _, value| Ok(value));

    "ObjectPrototype.__defineGetter__", 2 => |vm, args| {
        define_accessor(vm, args, Descriptor { get: Some(args.get(1)), ..Descriptor::default() })
    };
    "ObjectPrototype.__defineSetter__", 2 => |vm, args| {
        define_accessor(vm, args, Descriptor { set: Some(args.get(1)), ..Descriptor::default() })
    };
    "ObjectPrototype.hasOwnProperty", 1 => |vm, args| Ok(attributes_in_this(vm, args)?.is_some().into());
    "ObjectPrototype.__lookupGetter__", 1 => |vm, args| look_up_accessor(vm, args, Property::getter);
    "ObjectPrototype.__lookupSetter__", 1 => |vm, args| look_up_accessor(vm, args, Property::setter);
    "ObjectPrototype.isPrototypeOf", 1 => is_prototype_of;
    "ObjectPrototype.propertyIsEnumerable", 1 => |vm, args| {
        Ok(attributes_in_this(vm, args)?.is_some_and(Attributes::enumerable).into())
    };
    "ObjectPrototype.toString", 0 => |vm, args| to_tag_string(vm, args.this());
    "ObjectPrototype.valueOf", 0 => |vm, args| args.this().to_object(vm).map(Value::from);
    "get ObjectPrototype.__proto__", 0 => |vm, args| args.this().to_object(vm)?.get_prototype(vm).map(Value::from);
    "set ObjectPrototype.__proto__", 1 => |vm, args| {
        require_coercible(vm, args.this())?;
        if args.get(0).is_object() || args.get(0).is_null() {
            set_prototype(vm, args.this(), args.get(0).as_object())?;
        }
        Ok(Value::UNDEFINED)
    };
    "ObjectPrototype.toLocaleString", 0 => |vm, args| args.this().invoke(vm, vm.names.to_string, &[]);
};

#[inline]
pub(crate) fn require_object(vm: &mut Vm, value: Value, method: &str) -> JsResult<Object> {
    value.as_object().ok_or_else(|| vm.type_error(format!("{method} called on non-object")))
}

fn require_coercible(vm: &mut Vm, value: Value) -> JsResult<()> {
    if value.is_nullish() { value.to_object(vm).map(drop) } else { Ok(()) }
}

pub(crate) fn as_prototype(vm: &mut Vm, value: Value) -> JsResult<Option<Object>> {
    match value.as_object() {
        None if !value.is_null() => {
            Err(vm.type_error_about("Object prototype may only be an Object or null: ", value, ""))
        }
        prototype => Ok(prototype),
    }
}

fn is_string_key(vm: &Vm, key: Key) -> bool {
    key.as_symbol(vm).is_none()
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = match args.new_target().filter(|&new_target| new_target != *args.callee()) {
        Some(subclass) => {
            let prototype = Object::prototype_from_constructor(vm, subclass, Intrinsic::ObjectPrototype)?;
            Object::with_prototype(vm, Some(prototype))
        }
        None if args.get(0).is_nullish() => Object::plain(vm),
        None => args.get(0).to_object(vm),
    };
    object.map(Value::from)
}

fn assign(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let target = args.get(0).to_object(vm)?;
    for source in args.iter().skip(1).filter(|source| !source.is_nullish()) {
        source.to_object(vm)?.for_each_enumerable(vm, |_, _| true, |vm, key, value| target.set(vm, key, value))?;
    }
    Ok(target.into())
}

fn create(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let prototype = as_prototype(vm, args.get(0))?;
    let object = Object::with_prototype(vm, prototype)?;
    if args.get(1).is_undefined() { Ok(object.into()) } else { define_properties(vm, object, args.get(1)) }
}

fn define_property(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = require_object(vm, args.get(0), "Object.defineProperty")?;
    let (key, descriptor) = (args.get(1).to_key(vm)?, Descriptor::from_value(vm, args.get(2))?);
    object.define(vm, key, &descriptor).map(|()| object.into())
}

fn define_properties(vm: &mut Vm, object: Object, properties: Value) -> JsResult<Value> {
    // All descriptors are read before any is applied. They wait as rows of a key and six fields, a hole if absent.
    const ROW: usize = 7;
    let mut rows = List::default();
    let read = |vm: &mut Vm, key: Key, source| {
        let Descriptor { value, get, set, writable, enumerable, configurable } = Descriptor::from_value(vm, source)?;
        let flags = [writable, enumerable, configurable].map(|flag| flag.map(Value::bool));
        let mut fields = [Some(key.pack(vm)), value, get, set].into_iter().chain(flags);
        fields.try_for_each(|field| rows.push(vm, field.unwrap_or(Value::HOLE)))
    };
    properties.to_object(vm)?.for_each_enumerable(vm, |_, _| true, read)?;
    for index in 0..rows.len() as usize / ROW {
        let [key, value, get, set, flags @ ..] = rows.as_slice(vm).as_chunks::<ROW>().0[index];
        let [value, get, set] = [value, get, set].map(Value::present);
        let [writable, enumerable, configurable] = flags.map(Value::as_bool);
        object.define(vm, Key::unpack(key), &Descriptor { value, writable, get, set, enumerable, configurable })?;
    }
    Ok(object.into())
}

/// An own property's descriptor as an object, or `undefined`.
pub(crate) fn describe_own(vm: &mut Vm, object: Object, key: Key) -> JsResult<Value> {
    match object.get_own(vm, key)? {
        Some(property) => property.to_descriptor(vm).to_object(vm).map(Value::from),
        None => Ok(Value::UNDEFINED),
    }
}

fn get_own_property_descriptors(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (object, descriptors) = (args.get(0).to_object(vm)?, Object::plain(vm)?);
    object.for_each_own_key(vm, |vm, key| match describe_own(vm, object, key)? {
        Value::UNDEFINED => Ok(()),
        descriptor => descriptors.define_own_value(vm, key, descriptor, Attributes::ALL),
    })?;
    Ok(descriptors.into())
}

pub(crate) fn own_keys(vm: &mut Vm, value: Value, wanted: impl Fn(&Vm, Key) -> bool) -> JsResult<Value> {
    let (mut keys, mut kept) = (value.to_object(vm)?.own_keys(vm)?, 0);
    for index in 0..keys.len() {
        let key = Key::unpack(keys.get(vm, index));
        if wanted(vm, key) {
            let name = key.to_value(vm)?;
            keys.set(vm, kept, name);
            kept += 1;
        }
    }
    keys.truncate(kept);
    keys.into_array(vm).map(Value::from)
}

fn keys(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let shared = args.get(0).to_object(vm)?.enumerable_own_names(vm)?;
    let count = shared.len(vm);
    let names = ValueArray::resized(Some(shared), vm, count)?;
    Array::from_elements(vm, names, count).map(Value::from)
}

fn list_properties(
    vm: &mut Vm,
    value: Value,
    make_item: impl Fn(&mut Vm, Key, Value) -> JsResult<Value>,
) -> JsResult<Value> {
    let object = value.to_object(vm)?;
    let mut items = List::with_capacity(vm, object.shape(vm).count(vm))?;
    object.for_each_enumerable(vm, is_string_key, |vm, key, value| {
        let item = make_item(vm, key, value)?;
        items.push(vm, item)
    })?;
    items.into_array(vm).map(Value::from)
}

fn from_entries(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = Object::plain(vm)?;
    Iteration::for_each(vm, args.get(0), |vm, entry| {
        let Some(entry) = entry.as_object() else {
            return Err(vm.type_error_about("Iterator value ", entry, " is not an entry object"));
        };
        let (key, value) = (entry.get_index(vm, 0)?, entry.get_index(vm, 1)?);
        let key = key.to_key(vm)?;
        object.define_own_value(vm, key, value, Attributes::ALL)
    })?;
    Ok(object.into())
}

/// With no level, only prevents extensions.
fn restrict(vm: &mut Vm, value: Value, level: Option<Integrity>) -> JsResult<Value> {
    let succeeded = match (value.as_object(), level) {
        (Some(object), Some(level)) => object.set_integrity(vm, level)?,
        (Some(object), None) => object.prevent_extensions(vm)?,
        (None, _) => true,
    };
    if succeeded { Ok(value) } else { Err(vm.type_error_about("Cannot prevent extensions of ", value, "")) }
}

fn has_integrity(vm: &mut Vm, value: Value, level: Integrity) -> JsResult<Value> {
    value.as_object().map_or(Ok(true), |object| object.has_integrity(vm, level)).map(Value::bool)
}

fn set_prototype(vm: &mut Vm, value: Value, prototype: Option<Object>) -> JsResult<()> {
    let Some(object) = value.as_object() else { return Ok(()) };
    if object.try_set_prototype(vm, prototype)? {
        return Ok(());
    }
    let shape = object.shape(vm);
    Err(match shape.class(vm) {
        Class::Proxy => vm.type_error("'setPrototypeOf' on proxy: trap returned falsish"),
        _ if shape.has(vm, shape_flags::NOT_EXTENSIBLE) => vm.type_error_about("", value, " is not extensible"),
        _ if shape.has(vm, shape_flags::IMMUTABLE_PROTOTYPE) => {
            vm.type_error_about("Immutable prototype object ", value, " cannot have its prototype set")
        }
        _ => vm.type_error("Cyclic __proto__ value"),
    })
}

#[inline]
fn attributes_in_this(vm: &mut Vm, args: Args) -> JsResult<Option<Attributes>> {
    let key = args.get(0).to_key(vm)?;
    args.this().to_object(vm)?.own_attributes(vm, key)
}

fn is_prototype_of(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(mut object) = args.get(0).as_object() else { return Ok(Value::FALSE) };
    let wanted = args.this().to_object(vm)?;
    loop {
        match object.get_prototype(vm)? {
            Some(prototype) if prototype != wanted => object = prototype,
            found => return Ok(found.is_some().into()),
        }
    }
}

fn define_accessor(vm: &mut Vm, args: Args, half: Descriptor) -> JsResult<Value> {
    let object = args.this().to_object(vm)?;
    args.get(1).require_callable(vm)?;
    let key = args.get(0).to_key(vm)?;
    object.define(vm, key, &Descriptor { enumerable: Some(true), configurable: Some(true), ..half })?;
    Ok(Value::UNDEFINED)
}

fn look_up_accessor(vm: &mut Vm, args: Args, half: fn(Property, &Vm) -> Value) -> JsResult<Value> {
    let (mut next, key) = (Some(args.this().to_object(vm)?), args.get(0).to_key(vm)?);
    while let Some(object) = next {
        if let Some(property) = object.get_own(vm, key)? {
            return Ok(half(property, vm));
        }
        next = object.get_prototype(vm)?;
    }
    Ok(Value::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-object.prototype.tostring>
pub(crate) fn to_tag_string(vm: &mut Vm, value: Value) -> JsResult<Value> {
    if value.is_nullish() {
        let text = if value.is_null() { "[object Null]" } else { "[object Undefined]" };
        return JsString::from_str(vm, text).map(Value::from);
    }
    let object = value.to_object(vm)?;
    let is_array = value.is_array(vm)?;
    if let Some(tag) = object.get(vm, vm.names.symbol_to_string_tag)?.as_string() {
        let opened = JsString::from_str(vm, "[object ")?.concat(vm, tag)?;
        return opened.concat(vm, vm.character(b']')).map(Value::from);
    }
    let text = match object.class(vm) {
        _ if is_array => "[object Array]",
        _ if value.is_callable(vm) => "[object Function]",
        Class::Arguments => "[object Arguments]",
        Class::Error => "[object Error]",
        Class::Boolean => "[object Boolean]",
        Class::Number => "[object Number]",
        Class::String => "[object String]",
        Class::Date => "[object Date]",
        Class::RegExp => "[object RegExp]",
        _ => "[object Object]",
    };
    JsString::from_str(vm, text).map(Value::from)
}
