//! Array buffers: bytes in the cage when they are few, and outside it otherwise.

use smallblock_heap::Space;

use crate::cell::{cell, kind};
use crate::{Bytes, Cell, Class, JsResult, Object, Shape, Vm};

cell! {
    ArrayBuffer extends Object {
        detached: bool,
        /// Its length can change, up to `capacity`, which is allocated from the start so that the bytes never move.
        resizable: bool,
        shared: bool,
        /// Owns the bytes: they are its content if they are few, and its entry in the external table otherwise.
        storage: Option<Bytes>,
        /// The first byte's distance from the cage's base, wrapping.
        displacement: u64,
        byte_length: u64,
        capacity: u64,
    }
}

impl ArrayBuffer {
    /// The most bytes in a buffer.
    pub const MAX_LENGTH: u64 = 1 << 33;
    const MAX_IN_CAGE: u64 = 1024;

    /// A buffer of zeros, resizable if it has a `maximum`.
    pub fn new(vm: &mut Vm, prototype: Object, length: u64, maximum: Option<u64>) -> JsResult<ArrayBuffer> {
        let capacity = maximum.unwrap_or(length);
        if capacity > Self::MAX_LENGTH || length > capacity || !vm.can_afford(capacity as usize) {
            return Err(vm.range_error("Array buffer allocation failed"));
        }
        let (storage, displacement) = if capacity <= Self::MAX_IN_CAGE {
            let storage = Bytes::new(vm, capacity as u32, Space::Fixed)?;
            (storage, u64::from(storage.start()))
        } else {
            let owner = Bytes::new(vm, 0, Space::Young)?;
            let mut words = vec![0u64; capacity.div_ceil(8) as usize];
            let address = words.as_mut_ptr().expose_provenance();
            vm.heap.add_external(owner.reference(), Box::new(words), capacity as usize);
            (owner, address.wrapping_sub(vm.heap.base().addr()) as u64)
        };
        let shape = Shape::root(vm, Some(prototype), Class::ArrayBuffer, 0, 0)?;
        let buffer: ArrayBuffer = Object::allocate(vm, shape, kind::ARRAY_BUFFER, Self::SIZE)?;
        buffer.set_resizable(vm, maximum.is_some());
        buffer.set_storage(vm, Some(storage));
        buffer.set_displacement(vm, displacement);
        buffer.set_byte_length(vm, length);
        buffer.set_capacity(vm, capacity);
        Ok(buffer)
    }

    pub fn detach(self, vm: &mut Vm) {
        self.set_detached(vm, true);
        self.set_storage(vm, None);
        self.set_displacement(vm, 0);
        self.set_byte_length(vm, 0);
        self.set_capacity(vm, 0);
    }

    /// Changes a resizable buffer's length, within its capacity.
    pub fn resize(self, vm: &mut Vm, length: u64) {
        assert!(self.resizable(vm) && length <= self.capacity(vm));
        if let Some(dropped) = self.bytes_mut(vm).get_mut(length as usize..) {
            dropped.fill(0);
        }
        self.set_byte_length(vm, length);
    }

    #[inline(always)]
    pub(super) fn pointer(vm: &Vm, displacement: u64) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(vm.heap.base().expose_provenance().wrapping_add(displacement as usize))
    }

    #[inline]
    pub fn bytes(self, vm: &Vm) -> &[u8] {
        // SAFETY: `storage` owns `capacity` bytes there, and only a collection, which needs `&mut Vm`, frees them.
        unsafe { std::slice::from_raw_parts(Self::pointer(vm, self.displacement(vm)), self.byte_length(vm) as usize) }
    }

    #[inline]
    pub fn bytes_mut(self, vm: &mut Vm) -> &mut [u8] {
        let (start, len) = (Self::pointer(vm, self.displacement(vm)), self.byte_length(vm) as usize);
        // SAFETY: as in `bytes`, and `&mut Vm` makes the borrow exclusive.
        unsafe { std::slice::from_raw_parts_mut(start, len) }
    }

    /// Copies `count` bytes from `source`, which may be this buffer.
    pub fn copy_from(self, vm: &mut Vm, to: usize, source: ArrayBuffer, from: usize, count: usize) {
        assert!(to.checked_add(count) <= Some(self.bytes(vm).len()) && to <= to.wrapping_add(count));
        assert!(source.bytes(vm).get(from..).is_some_and(|rest| count <= rest.len()));
        let at = |buffer: ArrayBuffer, offset| Self::pointer(vm, buffer.displacement(vm)).wrapping_add(offset);
        // SAFETY: both ranges were just checked, and `copy` allows them to overlap.
        unsafe { std::ptr::copy(at(source, from), at(self, to), count) }
    }
}
