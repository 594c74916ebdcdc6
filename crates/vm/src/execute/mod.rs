//! What each instruction does, written once for all tiers.
//!
//! The interpreter inlines [`Execute::fast`] and calls [`slow_path`]. Machine code has inline paths of its own, and calls
//! [`full_path`] for everything else. Both read their operands from the bytecode and the frame, so a call to one
//! passes nothing but a position.

mod arithmetic;
mod create;
mod elements;
mod flow;
mod globals;
mod properties;
mod runtime;

use smallblock_bytecode::{Instruction, Reg};

pub use crate::operators::{Binary, Comparison};
use crate::{Frame, JsResult, Value, Vm};

/// How an instruction ended.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Status {
    Next,
    Jump,
    Thrown,
}

/// Both methods return whether to take the instruction's jump.
pub trait Execute: Instruction {
    /// The common cases that neither throw, call nor allocate.
    #[inline(always)]
    fn fast(&self, _: &mut Vm, _: Frame) -> Option<bool> {
        None
    }

    /// More cases that neither throw, call nor allocate, but are too bulky for the interpreter to inline.
    #[inline(always)]
    fn leaf(&self, _: &mut Vm, _: Frame) -> Option<bool> {
        None
    }

    /// Every case.
    fn slow(self, vm: &mut Vm, frame: Frame) -> JsResult<bool>;
}

/// Runs the instruction of `frame` that ends at the cage offset `pc`.
pub type Path = extern "C" fn(vm: &mut Vm, pc: u32, frame: Frame) -> Status;

#[inline(never)]
pub(crate) extern "C" fn slow_path<I: Execute>(vm: &mut Vm, pc: u32, frame: Frame) -> Status {
    path_after(vm, pc, frame, I::leaf)
}

pub extern "C" fn full_path<I: Execute>(vm: &mut Vm, pc: u32, frame: Frame) -> Status {
    path_after(
        vm,
        pc,
        frame,
        #[inline(always)]
        |op: &I, vm, frame| match op.fast(vm, frame) {
            None => op.leaf(vm, frame),
            done => done,
        },
    )
}

/// Keeping the general case in a function of its own spares `attempt` its prologue.
#[inline(always)]
fn path_after<I: Execute>(
    vm: &mut Vm,
    pc: u32,
    frame: Frame,
    attempt: impl Fn(&I, &mut Vm, Frame) -> Option<bool>,
) -> Status {
    // SAFETY: the instruction's operands end at `pc`, and bytecode neither moves nor changes.
    let operands: &I = unsafe { &*vm.address(pc - size_of::<I>() as u32) };
    match attempt(operands, vm, frame) {
        Some(false) => Status::Next,
        Some(true) => Status::Jump,
        None => general_path::<I>(vm, pc, frame),
    }
}

#[inline(never)]
extern "C" fn general_path<I: Execute>(vm: &mut Vm, pc: u32, frame: Frame) -> Status {
    (vm.frame, vm.pc) = (frame, pc);
    match instruction_before::<I>(vm, pc).slow(vm, frame) {
        Ok(false) => Status::Next,
        Ok(true) => Status::Jump,
        Err(_) => Status::Thrown,
    }
}

#[inline(always)]
pub(crate) fn instruction_before<I: Instruction>(vm: &Vm, pc: u32) -> I {
    vm.read(pc - size_of::<I>() as u32)
}

/// The `dst` of the instruction that ends at `pc`, which must be one that can call.
#[inline(always)]
pub(crate) fn destination_before(vm: &Vm, pc: u32) -> Reg {
    Reg(u16::from_le_bytes(vm.read(pc - 2)))
}

/// Stores an instruction's result, and goes on to the next.
#[inline(always)]
fn finish(frame: Frame, dst: Reg, value: impl Into<Value>) -> JsResult<bool> {
    frame.set(dst, value);
    Ok(false)
}

/// Implements [`Execute`] for instructions that have only a general form, which gives the value of `dst`.
macro_rules! produce {
    ($($name:ident => |$op:ident, $vm:ident, $frame:ident| $value:expr;)*) => {$(
        impl $crate::execute::Execute for smallblock_bytecode::op::$name {
            #[inline(always)]
            fn slow(self, $vm: &mut Vm, $frame: Frame) -> JsResult<bool> {
                let $op = self;
                let value = $value;
                $crate::execute::finish($frame, self.dst, value)
            }
        }
    )*};
}
use produce;
