//! Searches input with a compiled program.

mod interpreter;
mod pool;
mod start;
mod subject;

use self::interpreter::Choice;
use self::subject::Subject;
use crate::{Code, MatchError};

/// Both offsets of a capture that did not take part in the match.
pub const UNSET: u32 = u32::MAX;

const DEFAULT_STACK_LIMIT: usize = 96 << 20;
/// A stack of more entries than this is freed after its search.
const RETAINED_CHOICES: usize = 1 << 14;

/// A string to search, of fewer than `u32::MAX` code units.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

/// The scratch space for searches. One matcher serves any number of programs.
pub struct Matcher {
    registers: Vec<u32>,
    /// All of its length is room; the interpreter keeps the height.
    stack: Vec<Choice>,
    max_choices: usize,
}

impl Default for Matcher {
    fn default() -> Self {
        Self::new()
    }
}

impl Matcher {
    pub const fn new() -> Self {
        Self { registers: Vec::new(), stack: Vec::new(), max_choices: DEFAULT_STACK_LIMIT / size_of::<Choice>() }
    }

    /// Bounds the backtrack stack, which is 96 MiB by default.
    pub fn set_stack_limit(&mut self, bytes: usize) {
        self.max_choices = (bytes / size_of::<Choice>()).min(u32::MAX as usize);
        self.stack.truncate(self.max_choices);
    }

    /// Finds the first match at or after `start`, or only at `start` if `sticky`.
    ///
    /// The result holds a start and an end offset for each capture, the whole match first, or [`UNSET`] twice.
    /// In Unicode mode a `start` inside a surrogate pair means the start of that pair. `interrupt` is called
    /// periodically during a long search, and stops it by returning true.
    #[inline]
    pub fn search(
        &mut self,
        code: Code<'_>,
        input: Input<'_>,
        start: usize,
        sticky: bool,
        interrupt: &mut dyn FnMut() -> bool,
    ) -> Result<Option<&[u32]>, MatchError> {
        let found = match input {
            Input::Latin1(units) => self.search_in(code, Subject::<_, false>(units), start, sticky, interrupt),
            Input::Utf16(units) if code.header().unicode == 0 => {
                self.search_in(code, Subject::<_, false>(units), start, sticky, interrupt)
            }
            Input::Utf16(units) => self.search_in(code, Subject::<_, true>(units), start, sticky, interrupt),
        };
        if self.stack.len() > RETAINED_CHOICES {
            self.stack = Vec::new();
        }
        Ok(found?.then(|| &self.registers[..2 * code.capture_count()]))
    }
}
