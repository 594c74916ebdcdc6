//! Constants, captured variables and globals.

use smallblock_bytecode::{Reg, Slot, op};
use smallblock_vm::ic::{Entry, Handler};
use smallblock_vm::{Cell, Frame, Function, Validity, Value, ValueArray};

use crate::compiler::Compiler;
use crate::machine::*;

impl Compiler<'_> {
    pub fn load_constant(&mut self, op: op::LoadConst) {
        let value = self.constant(op.constant);
        if value.is_string() || value.as_symbol().is_some() {
            return self.store_constant(op.dst, value);
        }
        // Unlike an atom it may move, but the array of constants does not.
        let constants = self.info.constants(self.vm).map_or(0, Cell::offset);
        self.masm.mov(W32, CELL, constants);
        self.masm.load(W64, A, field(CELL, ValueArray::item_offset(op.constant.0)));
        self.store(op.dst);
    }

    pub fn check_initialized(&mut self, op: op::CheckInitialized) {
        let uninitialized = self.defer(|this| this.call_path(None));
        self.load(A, op.value);
        self.masm.branch_value(Cond::Equal, A, Value::HOLE, uninitialized);
    }

    /// Sets `CELL`.
    fn outer_context(&mut self, depth: u16) {
        self.masm.load(W32, CELL, register(Reg::CALLEE));
        self.masm.load(W32, CELL, field(CELL, Function::CONTEXT));
        (0..depth).for_each(|_| self.masm.load(W32, CELL, field(CELL, ValueArray::item_offset(0))));
    }

    pub fn get_closure_context(&mut self, op: op::GetClosureContext) {
        self.outer_context(0);
        self.masm.mov(W64, A, u64::from(Value::CELL_TAG) << 32);
        self.masm.or(W64, A, CELL);
        self.masm.mov(W64, T, Value::UNDEFINED.bits());
        self.masm.move_if(W32, Cond::Equal, CELL, 0, A, T);
        self.store(op.dst);
    }

    pub fn get_scoped(&mut self, op: op::GetScoped) {
        self.masm.load(W32, CELL, register(op.context));
        self.masm.load(W64, A, field(CELL, Frame::variable_offset(op.index)));
        self.store(op.dst);
    }

    pub fn set_scoped(&mut self, op: op::SetScoped) {
        self.masm.load(W32, CELL, register(op.context));
        self.load(A, op.value);
        self.store_field(Some(Frame::variable_offset(op.index)));
    }

    pub fn get_outer(&mut self, op: op::GetOuter) {
        self.outer_context(op.depth);
        self.masm.load(W64, A, field(CELL, Frame::variable_offset(op.index)));
        self.store(op.dst);
    }

    pub fn get_outer_checked(&mut self, op: op::GetOuterChecked) {
        let uninitialized = self.defer(|this| this.call_path(None));
        self.outer_context(op.depth);
        self.masm.load(W64, A, field(CELL, Frame::variable_offset(op.index)));
        self.masm.branch_value(Cond::Equal, A, Value::HOLE, uninitialized);
        self.store(op.dst);
    }

    pub fn set_outer(&mut self, op: op::SetOuter) {
        self.outer_context(op.depth);
        self.load(A, op.value);
        self.store_field(Some(Frame::variable_offset(op.index)));
    }

    /// Clobbers `T`.
    pub fn require_valid(&mut self, entry: Address, otherwise: Label) {
        self.masm.load(W32, T, entry.offset(Entry::VALIDITY));
        self.masm.branch(W8, Cond::Equal, field(T, Validity::VALID), 0, otherwise);
    }

    /// Sets `CELL` to the cell that holds a global, and `U` to its slot's cage offset.
    fn global_slot(&mut self, slot: Slot, otherwise: Label) {
        self.require_valid(site(slot), otherwise);
        self.masm.load(W32, CELL, site(slot).offset(Entry::HOLDER));
        self.masm.load(W32, U, site(slot).offset(Entry::HANDLER));
        self.masm.shr(W32, U, Handler::OFFSET_SHIFT);
        self.masm.add(W32, U, CELL);
    }

    pub fn get_global(&mut self, op: op::GetGlobal) {
        if self.cache(op.slot).first_entry(self.vm).is_none() {
            return self.call_path(None);
        }
        self.with_slow_path(Some(op.dst), None, |this, slow| {
            this.global_slot(op.slot, slow);
            this.masm.load(W64, A, field(U, 0));
        });
    }

    pub fn set_global(&mut self, op: op::SetGlobal) {
        if self.cache(op.slot).first_entry(self.vm).is_none() {
            return self.call_path(None);
        }
        self.with_slow_path(None, None, |this, slow| {
            this.global_slot(op.slot, slow);
            this.load(A, op.value);
            this.store_field(None);
        });
    }
}
