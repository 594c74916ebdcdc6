//! Access by a constant name or a private name, and `instanceof`.

use smallblock_bytecode::{Reg, Slot, op};

use super::{Execute, finish};
use crate::ic::{Access, Action, Site};
use crate::*;

#[inline(always)]
pub(super) fn site(frame: Frame, slot: Slot) -> Site {
    Site::new(frame.feedback(), slot)
}

/// An assignment or definition with no help from a cache.
pub(super) fn store_generically(vm: &mut Vm, access: Access, receiver: Value, key: Key, value: Value) -> JsResult<()> {
    let Some(object) = receiver.as_object().or_else(|| receiver.primitive_prototype(vm)) else {
        return Err(receiver.nullish_access(vm, Some(key), "set", "setting"));
    };
    if access == Access::Define {
        return object.define_own_value(vm, key, value, Attributes::ALL);
    }
    let is_in_string = receiver.as_string().zip(key.as_small_index()).is_some_and(|(text, index)| index < text.len(vm));
    if (is_in_string || !object.try_set(vm, key, value, receiver)?) && vm.frame.info(vm).is_strict(vm) {
        return Err(object.failed_to_set(vm, key, receiver));
    }
    Ok(())
}

impl Execute for op::GetNamed {
    #[inline(always)]
    fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        frame.set(self.dst, site(frame, self.slot).load_quickly(vm, frame.get(self.object))?);
        Some(false)
    }

    #[inline(always)]
    fn leaf(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        let (object, key) = (frame.get(self.object).as_object()?, frame.feedback().name(vm, self.name));
        frame.set(self.dst, site(frame, self.slot).load_cached(vm, object, key, true)?);
        Some(false)
    }

    #[inline(always)]
    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        let key = frame.feedback().name(vm, self.name);
        finish(frame, self.dst, site(frame, self.slot).load(vm, frame.get(self.object), key, true)?)
    }
}

impl Execute for op::GetMethod {
    #[inline(always)]
    fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        let receiver = frame.get(self.object);
        frame.set(self.dst, site(frame, self.slot).load_quickly(vm, receiver)?);
        frame.set(self.dst.plus(1), receiver);
        Some(false)
    }

    #[inline(always)]
    fn leaf(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        let (object, key) = (frame.get(self.object).as_object()?, frame.feedback().name(vm, self.name));
        frame.set(self.dst, site(frame, self.slot).load_cached(vm, object, key, true)?);
        frame.set(self.dst.plus(1), object);
        Some(false)
    }

    #[inline(always)]
    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        let (receiver, key) = (frame.get(self.object), frame.feedback().name(vm, self.name));
        frame.set(self.dst, site(frame, self.slot).load(vm, receiver, key, true)?);
        finish(frame, self.dst.plus(1), receiver)
    }
}

impl Execute for op::GetLength {
    #[inline(always)]
    fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        let (receiver, site) = (frame.get(self.object), site(frame, self.slot));
        let is_recorded = site.first().shape(vm) != Word::NONE;
        let length = match (receiver.as_array(vm), receiver.as_string()) {
            (Some(array), _) if is_recorded => array.length(vm).into(),
            (_, Some(string)) if is_recorded => Value::int(string.len(vm) as i32),
            _ => site.load_quickly(vm, receiver)?,
        };
        frame.set(self.dst, length);
        Some(false)
    }

    #[inline(always)]
    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        finish(frame, self.dst, site(frame, self.slot).load(vm, frame.get(self.object), vm.names.length, true)?)
    }
}

#[inline(always)]
fn store_quickly(vm: &mut Vm, frame: Frame, slot: Slot, object: Reg, value: Reg) -> Option<bool> {
    let object = frame.get(object).as_object()?;
    site(frame, slot).first_for(vm, object)?.store(vm, object, frame.get(value)).then_some(false)
}

macro_rules! named_stores {
    ($($name:ident: $access:ident;)*) => {$(
        impl Execute for op::$name {
            #[inline(always)]
            fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
                store_quickly(vm, frame, self.slot, self.object, self.value)
            }

            #[inline(always)]
            fn leaf(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
                let (object, key) = (frame.get(self.object).as_object()?, frame.feedback().name(vm, self.name));
                site(frame, self.slot).store_cached(vm, Access::$access, object, key, frame.get(self.value), true)?;
                Some(false)
            }

            #[inline(always)]
            fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
                let (receiver, value) = (frame.get(self.object), frame.get(self.value));
                let (site, key) = (site(frame, self.slot), frame.feedback().name(vm, self.name));
                match receiver.as_object() {
                    Some(object) if site.store(vm, Access::$access, object, key, value, true)? => Ok(false),
                    _ => store_generically(vm, Access::$access, receiver, key, value).map(|()| false),
                }
            }
        }
    )*};
}

named_stores! {
    SetNamed: Set;
    DefineNamed: Define;
}

#[inline(always)]
fn has_key(vm: &Vm, frame: Frame, slot: Slot, key: Reg) -> bool {
    site(frame, slot).word(vm, Site::KEY).0 == frame.get(key).bits() as u32
}

#[cold]
fn private_error(vm: &mut Vm, access: Access, key: Key) -> Throw {
    let name = key.describe(vm);
    vm.type_error(match access {
        Access::DefinePrivate => format!("Cannot initialize {name} twice on the same object"),
        _ if !name.starts_with('#') => format!("Receiver must be an instance of class {name}"),
        Access::Load => format!("Cannot read private member {name} from an object whose class did not declare it"),
        _ => format!("Cannot write private member {name} to an object whose class did not declare it"),
    })
}

impl Execute for op::GetPrivate {
    #[inline(always)]
    fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        let object = frame.get(self.object).as_object().filter(|_| has_key(vm, frame, self.slot, self.key))?;
        let entry =
            site(frame, self.slot).first_for(vm, object).filter(|entry| !entry.handler(vm).is(Action::Missing))?;
        frame.set(self.dst, entry.load(vm, object.offset())?);
        Some(false)
    }

    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        let (site, key) = (site(frame, self.slot), Key::of_constant(frame.get(self.key)));
        let owns_key = site.claim(vm, key);
        let Some(object) = frame.get(self.object).as_object() else { return Err(private_error(vm, Access::Load, key)) };
        match site.load(vm, object.into(), key, owns_key)? {
            Value::UNDEFINED if !site.has(vm, object, key, owns_key)? => Err(private_error(vm, Access::Load, key)),
            value => finish(frame, self.dst, value),
        }
    }
}

macro_rules! private_stores {
    ($($name:ident;)*) => {$(
        impl Execute for op::$name {
            #[inline(always)]
            fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
                has_key(vm, frame, self.slot, self.key).then(|| store_quickly(vm, frame, self.slot, self.object, self.value))?
            }

            fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
                let (receiver, key) = (frame.get(self.object), Key::of_constant(frame.get(self.key)));
                store_private(vm, site(frame, self.slot), Access::$name, receiver, key, frame.get(self.value))
            }
        }
    )*};
}

private_stores! {
    SetPrivate;
    DefinePrivate;
}

fn store_private(vm: &mut Vm, site: Site, access: Access, receiver: Value, key: Key, value: Value) -> JsResult<bool> {
    let owns_key = site.claim(vm, key);
    match receiver.as_object() {
        Some(object) if site.store(vm, access, object, key, value, owns_key)? => Ok(false),
        Some(object) if object.has(vm, key)? == (access == Access::SetPrivate) => {
            object.set(vm, key, value).map(|()| false)
        }
        _ => Err(private_error(vm, access, key)),
    }
}

impl Execute for op::InstanceOf {
    #[inline(always)]
    fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        let constructor = frame.get(self.constructor).as_function(vm)?;
        let method = site(frame, self.slot).load_cached(vm, *constructor, vm.names.symbol_has_instance, true)?;
        let default = constructor.info(vm).realm(vm).intrinsic(vm, Intrinsic::FunctionHasInstance);
        let prototype = constructor.prototype(vm).filter(|_| method == default.into())?;
        let Some(mut object) = frame.get(self.value).as_object() else { return finish(frame, self.dst, false).ok() };
        let found = loop {
            match object.shape(vm).prototype(vm) {
                Some(parent) if parent == prototype => break true,
                Some(parent) => object = parent,
                // A proxy's shape has no prototype, so only the end of a chain can be one.
                None if object.class(vm) == Class::Proxy => return None,
                None => break false,
            }
        };
        frame.set(self.dst, found);
        Some(false)
    }

    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        let (value, constructor) = (frame.get(self.value), frame.get(self.constructor));
        if !constructor.is_object() {
            return value.is_instance(vm, constructor);
        }
        let method = site(frame, self.slot).load(vm, constructor, vm.names.symbol_has_instance, true)?;
        finish(frame, self.dst, value.is_instance_by(vm, constructor, method)?)
    }
}
