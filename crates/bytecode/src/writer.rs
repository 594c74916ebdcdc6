//! The encoder. Its `emit_*` methods come from the opcode table.

use crate::operand::{Encode, Operand};
use crate::positions::PositionWriter;
use crate::{Handler, Label, Opcode, Position, Slot, SlotKind};

/// Finished bytecode with its side tables.
#[derive(Clone, PartialEq, Debug)]
pub struct Assembled {
    pub code: Vec<u8>,
    pub handlers: Vec<Handler>,
    pub positions: Vec<u8>,
    pub feedback_words: u16,
}

struct PendingJump {
    instruction: u32,
    operand: u32,
    label: Label,
}

#[derive(Default)]
pub struct Writer {
    code: Vec<u8>,
    instruction_start: u32,
    labels: Vec<Option<u32>>,
    jumps: Vec<PendingJump>,
    handlers: Vec<(u32, u32, Label)>,
    positions: PositionWriter,
    position: Option<Position>,
    feedback_words: u16,
}

impl Writer {
    pub fn pc(&self) -> u32 {
        self.code.len() as u32
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as i32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.pc());
    }

    pub fn slot(&mut self, kind: SlotKind) -> Slot {
        // The largest kind of site is reserved at the start, for `Slot::OVERFLOW`.
        let first = self.feedback_words.max(SlotKind::Keyed.words());
        first.checked_add(kind.words()).map_or(Slot::OVERFLOW, |end| {
            self.feedback_words = end;
            Slot(first)
        })
    }

    /// Protects the instructions from `start` to `end`. Add inner ranges first.
    pub fn handler(&mut self, start: u32, end: u32, target: Label) {
        self.handlers.push((start, end, target));
    }

    /// Sets the source position of the instructions that follow.
    pub fn position(&mut self, at: u32) {
        self.position_with_subject(at, 0..0);
    }

    /// Like [`Writer::position`], with the text that an error may quote: the callee of a call or `new`, or the source
    /// of an iteration or destructuring.
    pub fn position_with_subject(&mut self, at: u32, subject: std::ops::Range<u32>) {
        self.position = Some(Position { at, subject_start: subject.start, subject_end: subject.end });
    }

    #[inline]
    pub(crate) fn start(&mut self, opcode: Opcode) {
        self.instruction_start = self.pc();
        if let Some(position) = self.position.take() {
            self.positions.push(self.instruction_start, position);
        }
        self.code.push(opcode as u8);
    }

    #[inline]
    pub(crate) fn operand(&mut self, value: impl Encode, role: Operand) {
        if let Operand::Label(label) = role {
            self.jumps.push(PendingJump { instruction: self.instruction_start, operand: self.pc(), label });
        }
        value.write(&mut self.code);
    }

    /// # Panics
    /// If a label was used and never bound.
    pub fn finish(mut self) -> Assembled {
        let resolve = |label: Label| self.labels[label.0 as usize].expect("every used label is bound");
        for jump in &self.jumps {
            let distance = resolve(jump.label).wrapping_sub(jump.instruction);
            self.code[jump.operand as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        let handlers = self.handlers.iter().map(|&(start, end, to)| Handler { start, end, target: resolve(to) });
        Assembled {
            handlers: handlers.collect(),
            code: self.code,
            positions: self.positions.bytes,
            feedback_words: self.feedback_words.max(SlotKind::Keyed.words()),
        }
    }
}
