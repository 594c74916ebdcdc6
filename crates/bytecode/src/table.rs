//! The macro that turns the opcode table into types, an encoder, a decoder and a printer.

use crate::Opcode;

/// The operands of one opcode, laid out exactly as they follow the opcode byte.
pub trait Instruction: Copy {
    const OPCODE: Opcode;
    /// The encoded size, with the opcode byte.
    const SIZE: usize = 1 + size_of::<Self>();
}

#[rustfmt::skip]
macro_rules! role {
    (In, $value:expr) => { Operand::In($value) };
    (Out, $value:expr) => { Operand::Out($value) };
    (InOut, $value:expr) => { Operand::InOut($value) };
    (Regs, $value:expr) => { Operand::Regs($value) };
    (ConstId, $value:expr) => { Operand::ConstId($value) };
    (Label, $value:expr) => { Operand::Label($value) };
    (Slot, $value:expr) => { Operand::Slot($value) };
    ($other:ident, $value:expr) => { Operand::Immediate };
}

macro_rules! bytecodes {
    ($($(#[$meta:meta])* $name:ident { $($field:ident: $ty:ident),* })*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u8)]
        pub enum Opcode { $($name,)* }

        /// One struct for each opcode, with the meaning of its operands.
        pub mod op {
            use super::*;
            $(
                $(#[$meta])*
                #[derive(Clone, Copy)]
                #[repr(C, packed)]
                pub struct $name { $(pub $field: $ty),* }

                impl Instruction for $name {
                    const OPCODE: Opcode = Opcode::$name;
                }
            )*
        }

        /// A decoded instruction.
        #[derive(Clone, Copy)]
        pub enum Instr { $($name(op::$name),)* }

        impl Instr {
            /// Returns the instruction at `pc` and the position of the next.
            pub fn decode(code: &[u8], pc: usize) -> (Instr, usize) {
                const OPCODES: &[Opcode] = &[$(Opcode::$name),*];
                let mut at = pc + 1;
                let instr = match OPCODES[usize::from(code[pc])] {
                    $(Opcode::$name => Instr::$name(op::$name {
                        $($field: {
                            at += <$ty as Encode>::SIZE;
                            Encode::read(&code[at - <$ty as Encode>::SIZE..])
                        }),*
                    }),)*
                };
                (instr, at)
            }

            pub fn opcode(self) -> Opcode {
                match self {
                    $(Instr::$name(_) => Opcode::$name,)*
                }
            }

            pub fn for_each_operand(self, mut visit: impl FnMut(Operand)) {
                match self {
                    $(Instr::$name(_op) => { $(visit($crate::table::role!($ty, _op.$field));)* })*
                }
            }
        }

        impl std::fmt::Display for Instr {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                let mut separators = std::iter::once(" ").chain(std::iter::repeat(", "));
                match *self {
                    $(Instr::$name(_op) => {
                        f.write_str(stringify!($name))?;
                        $(
                            f.write_str(separators.next().unwrap_or_default())?;
                            Encode::show(_op.$field, f)?;
                        )*
                    })*
                }
                Ok(())
            }
        }

        pastey::paste! {
            impl Writer {
                $(
                    $(#[$meta])*
                    pub fn [<emit_ $name:snake>](&mut self, $($field: $ty),*) {
                        self.start(Opcode::$name);
                        $(self.operand($field, $crate::table::role!($ty, $field));)*
                    }
                )*
            }
        }
    };
}
pub(crate) use {bytecodes, role};
