//! Global variables. Lexical ones are properties of a hidden object whose prototype is the global object.

use smallblock_bytecode::{declare, op};

use super::properties::{site, store_generically};
use super::{Execute, finish};
use crate::ic::Access;
use crate::object::Place;
use crate::*;
pub(super) const SUPER_NOT_CALLED: &str =
    "Must call super constructor in derived class before accessing 'this' or returning from derived constructor";

#[cold]
pub(super) fn not_defined(vm: &mut Vm, name: &str) -> Throw {
    vm.throw_error(ErrorKind::Reference, format!("{name} is not defined"))
}

#[cold]
pub(super) fn not_initialized(vm: &mut Vm, name: Key) -> Throw {
    let message = match name.describe(vm).as_str() {
        "this" => SUPER_NOT_CALLED.into(),
        name => format!("Cannot access '{name}' before initialization"),
    };
    vm.throw_error(ErrorKind::Reference, message)
}

pub(super) const ASSIGNMENT_TO_CONSTANT: &str = "Assignment to constant variable.";

/// The position and attributes of a global `let`, `const` or `class`.
pub(super) fn lexical(vm: &Vm, key: Key) -> Option<(u32, Attributes)> {
    vm.intrinsic(Intrinsic::GlobalLexicals).shape(vm).lookup(vm, key)
}

fn lexical_value(vm: &mut Vm, key: Key, position: u32) -> JsResult<Value> {
    vm.intrinsic(Intrinsic::GlobalLexicals).property_at(vm, position).present().ok_or_else(|| not_initialized(vm, key))
}

impl Execute for op::GetGlobal {
    #[inline(always)]
    fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        frame.set(self.dst, site(frame, self.slot).first().load_from_holder(vm)?);
        Some(false)
    }

    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        let (key, global) = (frame.feedback().name(vm, self.name), vm.intrinsic(Intrinsic::Global));
        site(frame, self.slot).cache_global(vm, Access::Load, key)?;
        let value = match lexical(vm, key) {
            Some((position, _)) => lexical_value(vm, key, position)?,
            None if global.has(vm, key)? => global.get(vm, key)?,
            None if self.in_typeof => Value::UNDEFINED,
            None => {
                let name = key.describe(vm);
                return Err(not_defined(vm, &name));
            }
        };
        finish(frame, self.dst, value)
    }
}

impl Execute for op::SetGlobal {
    #[inline(always)]
    fn fast(&self, vm: &mut Vm, frame: Frame) -> Option<bool> {
        site(frame, self.slot).first().store_to_holder(vm, frame.get(self.value)).then_some(false)
    }

    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool> {
        let (key, global) = (frame.feedback().name(vm, self.name), vm.intrinsic(Intrinsic::Global));
        if let Some((position, attributes)) = lexical(vm, key) {
            lexical_value(vm, key, position)?;
            if !attributes.writable() {
                return Err(vm.type_error(ASSIGNMENT_TO_CONSTANT));
            }
            vm.intrinsic(Intrinsic::GlobalLexicals).overwrite(vm, position, attributes, frame.get(self.value))?;
        } else if frame.info(vm).is_strict(vm) && !global.has(vm, key)? {
            let name = key.describe(vm);
            return Err(not_defined(vm, &name));
        } else {
            store_generically(vm, Access::Set, global.into(), key, frame.get(self.value))?;
        }
        site(frame, self.slot).cache_global(vm, Access::Set, key).map(|()| false)
    }
}

fn variable_attributes(is_eval: bool) -> Attributes {
    Attributes::ALL.with(Attributes::CONFIGURABLE, is_eval)
}

/// <https://tc39.es/ecma262/#sec-globaldeclarationinstantiation>
pub(super) fn declare_globals(vm: &mut Vm, declarations: Object, is_eval: bool) -> JsResult<()> {
    let (global, lexicals) = (vm.intrinsic(Intrinsic::Global), vm.intrinsic(Intrinsic::GlobalLexicals));
    let count = declarations.length_of_array_like(vm)? / 2;
    let declaration = |vm: &mut Vm, index: u64| {
        let key = declarations.get_index(vm, index * 2)?.to_key(vm)?;
        Ok((key, declarations.get_index(vm, index * 2 + 1)?.to_int32(vm)?, global.own_attributes(vm, key)?))
    };
    let is_extensible = global.is_extensible(vm)?;
    for index in 0..count {
        let (key, code, existing) = declaration(vm, index)?;
        let is_fixed = existing.is_some_and(|attributes| !attributes.configurable());
        if code != declare::BLOCK_FUNCTION && (lexical(vm, key).is_some() || (code >= declare::LET && is_fixed)) {
            let message = format!("Identifier '{}' has already been declared", key.describe(vm));
            return Err(vm.throw_error(ErrorKind::Syntax, message));
        }
    }
    for index in 0..count {
        let (key, code, existing) = declaration(vm, index)?;
        let fits_function = |it: Attributes| it.configurable() || (it.writable() && it.enumerable());
        if code <= declare::FUNCTION && !existing.map_or(is_extensible, |it| code == declare::VAR || fits_function(it))
        {
            let message = format!("Cannot declare the global '{}'", key.describe(vm));
            return Err(vm.type_error(message));
        }
    }
    for index in 0..count {
        match declaration(vm, index)? {
            (key, declare::LET, _) => lexicals.add_property(vm, key, Value::HOLE, Attributes::WRITABLE)?,
            (key, declare::CONST, _) => lexicals.add_property(vm, key, Value::HOLE, Attributes::NONE)?,
            (key, _, None) if is_extensible && lexical(vm, key).is_none() => {
                global.add_property(vm, key, Value::UNDEFINED, variable_attributes(is_eval))?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-createglobalfunctionbinding>
pub(super) fn initialize_function(vm: &mut Vm, key: Key, closure: Value, is_eval: bool) -> JsResult<()> {
    let global = vm.intrinsic(Intrinsic::Global);
    match global.place(vm, key) {
        Place::Table(_, attributes) if !attributes.configurable() => global.set(vm, key, closure),
        _ => global.define_own_value(vm, key, closure, variable_attributes(is_eval)),
    }
}
