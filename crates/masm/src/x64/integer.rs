//! Chooses the shortest instructions for integer operations.

use super::encode::{Cc, REX_W, rex_for, rex_for_byte};
use super::{Assembler, RAX, RCX, RDX, SCRATCH};
use crate::operand::{Gpr, Operand, Place, Width};

/// The operations of the `add` family, by opcode extension.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

/// Shifts, by opcode extension.
#[derive(Clone, Copy)]
pub(super) enum Shift {
    Left = 4,
    Right = 5,
    Arithmetic = 7,
}

/// The operand as a sign-extended immediate field, if it fits one.
fn small_immediate(width: Width, operand: Operand) -> Option<i32> {
    match operand {
        Operand::Imm(value) => i32::try_from(width.sign_extend(value)).ok(),
        _ => None,
    }
}

impl Assembler {
    pub(super) fn move_operand(&mut self, width: Width, dst: Gpr, src: Operand) {
        let src = match src {
            Operand::Imm(value) => return self.move_immediate(dst, width.zero_extend(value)),
            Operand::Reg(src) if src == dst && width == Width::W64 => return,
            Operand::Reg(src) => Place::Reg(src),
            Operand::Mem(src) => Place::Mem(src),
        };
        match width {
            Width::W8 => self.instruction(0, rex_for_byte(src), [0x0f, 0xb6], dst.0, src),
            Width::W16 => self.instruction(0, 0, [0x0f, 0xb7], dst.0, src),
            _ => self.instruction(0, rex_for(width), [0x8b], dst.0, src),
        }
    }

    /// Clobbers the flags if `value` is 0.
    pub(super) fn move_immediate(&mut self, dst: Gpr, value: i64) {
        if value == 0 {
            self.instruction(0, 0, [0x33], dst.0, dst.into());
        } else if let Ok(value) = u32::try_from(value) {
            self.short_form(0, 0xb8, dst);
            self.emit(value.to_le_bytes());
        } else if let Ok(value) = i32::try_from(value) {
            self.instruction(0, REX_W, [0xc7], 0, dst.into());
            self.emit(value.to_le_bytes());
        } else {
            self.short_form(REX_W, 0xb8, dst);
            self.emit(value.to_le_bytes());
        }
    }

    /// The operand's own register, or else the scratch register loaded with it.
    fn in_register(&mut self, width: Width, operand: Operand) -> Gpr {
        if let Operand::Reg(register) = operand {
            return register;
        }
        self.move_operand(width, SCRATCH, operand);
        SCRATCH
    }

    pub(super) fn in_place(&mut self, width: Width, operand: Operand) -> Place {
        match operand {
            Operand::Mem(address) => address.into(),
            _ => self.in_register(width, operand).into(),
        }
    }

    pub(super) fn store_operand(&mut self, width: Width, dst: Place, src: Operand) {
        if let Some(value) = small_immediate(width, src) {
            self.sized(width, 0xc7, 0, dst);
            self.immediate(width, value);
        } else {
            let src = self.in_register(width, src);
            self.sized(width, 0x89, src.0, dst);
        }
    }

    pub(super) fn alu(&mut self, op: Alu, width: Width, dst: Place, rhs: Operand) {
        debug_assert!(width >= Width::W32 || op == Alu::Compare || matches!(dst, Place::Mem(_)));
        if let Some(value) = small_immediate(width, rhs) {
            let is_short = width != Width::W8 && i8::try_from(value).is_ok();
            self.sized(width, if is_short { 0x83 } else { 0x81 }, op as u8, dst);
            self.immediate(if is_short { Width::W8 } else { width }, value);
        } else if let (Place::Reg(dst), Operand::Mem(rhs)) = (dst, rhs) {
            self.sized(width, (op as u8) << 3 | 3, dst.0, rhs.into());
        } else {
            let rhs = self.in_register(width, rhs);
            self.sized(width, (op as u8) << 3 | 1, rhs.0, dst);
        }
    }

    pub(super) fn compare(&mut self, width: Width, lhs: Place, rhs: Operand) {
        match (lhs, rhs) {
            // Sets every flag that a condition reads just as the longer `cmp` would.
            (Place::Reg(register), Operand::Imm(0)) => self.sized(width, 0x85, register.0, lhs),
            _ => self.alu(Alu::Compare, width, lhs, rhs),
        }
    }

    /// Sets the zero flag from `lhs & mask`.
    pub(super) fn test(&mut self, width: Width, lhs: Place, mask: Operand) {
        if let Some(mask) = small_immediate(width, mask) {
            let width = if u8::try_from(mask).is_ok() { Width::W8 } else { width };
            self.sized(width, 0xf7, 0, lhs);
            self.immediate(width, mask);
        } else {
            let mask = self.in_register(width, mask);
            self.sized(width, 0x85, mask.0, lhs);
        }
    }

    pub(super) fn multiply(&mut self, width: Width, dst: Gpr, rhs: Operand) {
        if let Some(value) = small_immediate(width, rhs) {
            let is_short = i8::try_from(value).is_ok();
            self.instruction(0, rex_for(width), [if is_short { 0x6b } else { 0x69 }], dst.0, dst.into());
            self.immediate(if is_short { Width::W8 } else { width }, value);
        } else {
            let rhs = self.in_place(width, rhs);
            self.instruction(0, rex_for(width), [0x0f, 0xaf], dst.0, rhs);
        }
    }

    /// `result` is where `idiv` leaves the wanted half: `RAX` for the quotient, `RDX` for the remainder.
    pub(super) fn divide(&mut self, width: Width, dst: Gpr, rhs: Operand, result: Gpr) {
        self.move_operand(width, SCRATCH, rhs);
        let preserved = [RAX, RDX].into_iter().filter(|&register| register != dst);
        preserved.clone().for_each(|register| self.push(register));
        self.move_operand(Width::W64, RAX, dst.into());
        // `cdq` or `cqo`.
        self.short_form(rex_for(width), 0x99, RAX);
        self.sized(width, 0xf7, 7, SCRATCH.into());
        self.move_operand(Width::W64, dst, result.into());
        preserved.rev().for_each(|register| self.pop(register));
    }

    pub(super) fn shift(&mut self, op: Shift, width: Width, dst: Gpr, count: Operand) {
        if let Operand::Imm(count) = count {
            match count as u8 & (width.bits() - 1) as u8 {
                0 => self.move_operand(width, dst, dst.into()),
                1 => self.sized(width, 0xd1, op as u8, dst.into()),
                count => {
                    self.sized(width, 0xc1, op as u8, dst.into());
                    self.emit([count]);
                }
            }
        } else if self.features.bmi2 {
            let count = self.in_register(Width::W8, count);
            let prefix = match op {
                Shift::Left => 1,
                Shift::Arithmetic => 2,
                Shift::Right => 3,
            };
            self.vex(width, prefix, 0xf7, dst, dst.into(), count);
        } else {
            // The count must be in `cl`, so the scratch register stands in for `rcx` meanwhile.
            self.move_operand(Width::W64, SCRATCH, RCX.into());
            self.move_operand(Width::W8, RCX, count);
            self.sized(width, 0xd3, op as u8, if dst == RCX { SCRATCH } else { dst }.into());
            self.move_operand(Width::W64, RCX, SCRATCH.into());
        }
    }

    pub(super) fn count_leading_zeros(&mut self, width: Width, dst: Gpr, src: Gpr) {
        if self.features.lzcnt {
            return self.instruction(0xf3, rex_for(width), [0x0f, 0xbd], dst.0, src.into());
        }
        // `bsr` gives the index of the highest set bit, and nothing for 0.
        let last_bit = i64::from(width.bits() - 1);
        self.instruction(0, rex_for(width), [0x0f, 0xbd], dst.0, src.into());
        self.skip_if(Cc::NotEqual, |masm| masm.move_immediate(dst, 2 * last_bit + 1));
        self.alu(Alu::Xor, Width::W32, dst.into(), last_bit.into());
    }

    pub(super) fn push(&mut self, register: Gpr) {
        self.short_form(0, 0x50, register);
    }

    pub(super) fn pop(&mut self, register: Gpr) {
        self.short_form(0, 0x58, register);
    }
}
