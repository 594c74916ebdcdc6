//! Sharing memory between isolates.

use std::sync::Arc;

use smallblock_vm::{self as vm, ArrayBuffer, Intrinsic};

use crate::context::{attempt, produce};
use crate::{Context, FromJs, IntoJs, Result, Value};

/// The bytes of a `SharedArrayBuffer`. Take them from one isolate with [`Value::to`] and give them to another, on any
/// thread. They are freed with their last holder.
#[derive(Clone)]
pub struct SharedMemory(Arc<vm::SharedMemory>);

impl FromJs for SharedMemory {
    fn from_js(cx: &mut impl Context, value: &Value) -> Result<SharedMemory> {
        attempt(cx, |vm| {
            let value = value.raw(vm)?;
            let memory = value.as_object().and_then(|object| object.as_array_buffer(vm)?.shared_memory(vm).cloned());
            memory.map(SharedMemory).ok_or_else(|| vm.type_error_about("", value, " is not a SharedArrayBuffer"))
        })
    }
}

/// A new `SharedArrayBuffer` over the same bytes.
impl IntoJs for SharedMemory {
    fn into_js(self, cx: &mut impl Context) -> Result<Value> {
        produce(cx, |vm| ArrayBuffer::sharing(vm, vm.intrinsic(Intrinsic::SharedArrayBufferPrototype), self.0))
    }
}
