//! The x86-64 back end, for the System V ABI. It keeps `r11` and `xmm15` for itself.

mod encode;
mod float;
mod integer;
mod operations;

use crate::operand::{Fpr, Gpr, Label};

const RAX: Gpr = Gpr(0);
const RCX: Gpr = Gpr(1);
const RDX: Gpr = Gpr(2);
const RBX: Gpr = Gpr(3);
const RSP: Gpr = Gpr(4);
const RBP: Gpr = Gpr(5);
const RSI: Gpr = Gpr(6);
const RDI: Gpr = Gpr(7);
const SCRATCH: Gpr = Gpr(11);
const FLOAT_SCRATCH: Fpr = Fpr(15);

const UNBOUND: u32 = u32::MAX;

/// The optional instructions that code may use.
#[derive(Clone, Copy, Default)]
struct Features {
    bmi2: bool,
    lzcnt: bool,
    sse41: bool,
}

impl Features {
    #[cfg(target_arch = "x86_64")]
    fn detect() -> Features {
        Features {
            bmi2: is_x86_feature_detected!("bmi2"),
            lzcnt: is_x86_feature_detected!("lzcnt"),
            sse41: is_x86_feature_detected!("sse4.1"),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn detect() -> Features {
        Features::default()
    }
}

/// Emits bytes directly, in one pass. Backward jumps are short when they can be; forward jumps are always long.
pub struct Assembler {
    code: Vec<u8>,
    /// The offset of each label, or `UNBOUND`.
    labels: Vec<u32>,
    /// 32-bit fields, each to hold the distance from its own end to a label, plus what it already holds.
    label_uses: Vec<(u32, Label)>,
    /// The same, for offsets in the arena.
    arena_uses: Vec<(u32, u32)>,
    features: Features,
}

impl Assembler {
    /// An assembler that uses only what every x86-64 has.
    pub fn without_extensions() -> Assembler {
        Assembler {
            code: Vec::with_capacity(1024),
            labels: Vec::with_capacity(64),
            label_uses: Vec::with_capacity(64),
            arena_uses: Vec::new(),
            features: Features::default(),
        }
    }
}
