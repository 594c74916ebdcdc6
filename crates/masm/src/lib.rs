//! A CPU-neutral [`MacroAssembler`], its x86-64 back end, and the executable memory that code is installed in.
//! It knows nothing of JavaScript.
//!
//! Invariants:
//!
//! - An operation changes only its destination. Each back end keeps hidden scratch registers, so any operation takes
//!   any registers and any immediate. Condition flags are never visible between operations.
//! - Code is position independent within the [`Arena`], and is never patched once installed.
//! - No mapping is both writable and executable.
//!
//! ```
//! # #[cfg(target_arch = "x86_64")] {
//! use smallblock_masm::{MacroAssembler, Native, Width, install};
//!
//! let mut masm = Native::new();
//! masm.add(Width::W64, Native::ARG[0], 40);
//! masm.mov(Width::W64, Native::RETURN, Native::ARG[0]);
//! masm.ret();
//! let code = install(masm).unwrap();
//! // SAFETY: the code above follows the C ABI for this signature.
//! let add_forty: extern "C" fn(u64) -> u64 = unsafe { std::mem::transmute(code.address()) };
//! assert_eq!(add_forty(2), 42);
//! # }
//! ```

mod arena;
mod assembler;
mod operand;
pub mod x64;

pub use arena::{Arena, Code, arena, install};
pub use assembler::MacroAssembler;
pub use operand::{Address, Cond, FloatCond, Fpr, Gpr, Label, Operand, Place, Scale, Test, Width};

/// The back end for the CPU that this crate was built for.
#[cfg(target_arch = "x86_64")]
pub type Native = x64::Assembler;
