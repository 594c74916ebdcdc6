//! The table from bytecode to source text, delta-encoded because it is large and rarely read.

/// Where in the source an instruction comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Position {
    /// What a stack trace points at.
    pub at: u32,
    /// The text that an error message may quote, such as a callee or the thing iterated. Empty if there is none.
    pub subject_start: u32,
    pub subject_end: u32,
}

#[derive(Default)]
pub(crate) struct PositionWriter {
    pub bytes: Vec<u8>,
    pc: u32,
    last: Position,
}

impl PositionWriter {
    pub fn push(&mut self, pc: u32, position: Position) {
        if position == self.last {
            return;
        }
        let subject_length = position.subject_end - position.subject_start;
        self.write((pc - self.pc) << 1 | u32::from(subject_length != 0));
        self.write(zigzag(position.at, self.last.at));
        if subject_length != 0 {
            self.write(zigzag(position.subject_start, position.at));
            self.write(subject_length);
        }
        (self.pc, self.last) = (pc, position);
    }

    fn write(&mut self, mut value: u32) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }
}

fn zigzag(value: u32, from: u32) -> u32 {
    let delta = value.wrapping_sub(from) as i32;
    ((delta << 1) ^ (delta >> 31)) as u32
}

fn unzigzag(code: u32, from: u32) -> u32 {
    from.wrapping_add((code >> 1) ^ (code & 1).wrapping_neg())
}

/// The position of the instruction that holds the byte `pc`.
pub fn find_position(table: &[u8], pc: u32) -> Position {
    let mut bytes = table.iter();
    let mut read = || {
        let mut value = 0;
        for shift in (0..32).step_by(7) {
            let byte = bytes.next()?;
            value |= u32::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                break;
            }
        }
        Some(value)
    };
    let (mut entry_pc, mut found) = (0, Position::default());
    while let Some(head) = read() {
        entry_pc += head >> 1;
        if entry_pc > pc {
            break;
        }
        found = Position { at: unzigzag(read().unwrap_or(0), found.at), ..Position::default() };
        if head & 1 != 0 {
            found.subject_start = unzigzag(read().unwrap_or(0), found.at);
            found.subject_end = found.subject_start + read().unwrap_or(0);
        }
    }
    found
}
