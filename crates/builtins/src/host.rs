//! The one native behind every function that an embedder defines.

use smallblock_vm::{Native, NativeFn, natives};

/// The [`smallblock_vm::Vm::extension`] that runs closures of [`smallblock_vm::Intrinsic::HostFunction`].
#[derive(Default)]
pub struct HostDispatcher(pub Option<NativeFn>);

pub(crate) const NATIVES: &[Native] = natives! {
    "@HostFunction", 0 => |vm, args| match vm.extension::<HostDispatcher>().0 {
        Some(dispatch) => dispatch(vm, args),
        None => Err(vm.type_error("The host function is not available in this isolate")),
    };
};
