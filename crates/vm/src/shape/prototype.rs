//! Guards on prototype chains.

use smallblock_heap::Space;

use super::shape_flags::*;
use crate::cell::{cell, kind};
use crate::{Class, JsResult, Object, Vm, WeakArray, Word};

cell! {
    /// Stays valid while no object on a prototype chain gains, loses or reconfigures a property, changes its
    /// prototype, or changes a value that is not marked [`crate::Attributes::MUTABLE`].
    ///
    /// A cleared weak reference to one reads as invalid too, since the cage starts with zeros.
    Validity {
        valid: bool,
    }
}

/// Longer chains are not cached, which keeps guarding a chain cheap.
const MAX_GUARDED_DEPTH: usize = 64;

impl Object {
    /// Prepares this object to be inherited from.
    pub(crate) fn make_prototype(self, vm: &mut Vm) -> JsResult<()> {
        if self.shape(vm).has(vm, PROTOTYPE) {
            return Ok(());
        }
        let shape = self.unshare_shape(vm, CACHED_PRESENT | CACHED_ABSENT)?;
        shape.add_flags(vm, PROTOTYPE);
        let is_empty_string = shape.class(vm) == Class::String && self.slot(vm, 0) == vm.empty_string().into();
        let has_elements = self.elements(vm).is_some_and(|elements| elements.len(vm) != 0);
        if has_elements || (shape.has(vm, SLOW_HOLES) && !is_empty_string) {
            vm.inherited_elements = true;
        }
        Ok(())
    }

    /// Called before a prototype changes in a way that its guards promise against.
    pub(crate) fn invalidate_dependents(self, vm: &mut Vm) {
        let shape = self.shape(vm);
        let Some(dependents) = shape.dependents(vm) else { return };
        for index in 0..dependents.used(vm) {
            if let Some(validity) = dependents.get(vm, index).as_cell::<Validity>() {
                validity.set_valid(vm, false);
            }
        }
        shape.set_dependents(vm, None);
    }

    /// The guard of the chain that starts at this object. There is none if the chain is long or holds a proxy.
    pub fn chain_validity(self, vm: &mut Vm) -> JsResult<Option<Validity>> {
        if let Some(validity) = self.shape(vm).validity(vm).filter(|validity| validity.valid(vm)) {
            return Ok(Some(validity));
        }
        let mut chain = std::iter::successors(Some(self), |object| object.shape(vm).prototype(vm)).enumerate();
        if chain.any(|(depth, object)| {
            depth == MAX_GUARDED_DEPTH || matches!(object.class(vm), Class::Proxy | Class::Namespace)
        }) {
            return Ok(None);
        }
        self.make_prototype(vm)?;
        let validity = Validity::new(vm)?;
        let mut next = Some(self);
        while let Some(object) = next {
            let shape = object.shape(vm);
            let dependents = WeakArray::push(shape.dependents(vm), vm, Word::weak(validity))?;
            shape.set_dependents(vm, Some(dependents));
            next = shape.prototype(vm);
        }
        self.shape(vm).set_validity(vm, Some(validity));
        Ok(Some(validity))
    }
}

impl Validity {
    pub(crate) fn new(vm: &mut Vm) -> JsResult<Validity> {
        let validity: Validity = vm.allocate(kind::VALIDITY, Validity::SIZE, Space::Fixed)?;
        validity.set_valid(vm, true);
        Ok(validity)
    }
}
