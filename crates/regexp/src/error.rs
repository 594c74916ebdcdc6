//! Why a pattern is rejected or a match abandoned.

use std::fmt;

use crate::Flags;

/// What is wrong with a pattern, in the words that V8 uses.
pub(crate) type Reason = &'static str;

pub(crate) const TOO_LARGE: Reason = "Regular expression too large";

/// An invalid pattern or invalid flags. It displays as the message of a JavaScript `SyntaxError`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    message: String,
}

impl SyntaxError {
    pub(crate) fn in_flags(flags: &str) -> Self {
        Self { message: format!("Invalid flags supplied to RegExp constructor '{flags}'") }
    }

    pub(crate) fn in_pattern(pattern: &[u16], flags: Flags, reason: Reason) -> Self {
        const MAX_QUOTED: usize = 1024;
        let quoted = String::from_utf16_lossy(&pattern[..pattern.len().min(MAX_QUOTED)]);
        let ellipsis = if pattern.len() > MAX_QUOTED { "..." } else { "" };
        Self { message: format!("Invalid regular expression: /{quoted}{ellipsis}/{flags}: {reason}") }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for SyntaxError {}

/// A search that ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchError {
    /// The interrupt callback asked to stop.
    Interrupted,
    /// The backtrack stack reached its limit, or could not be grown.
    StackOverflow,
}

impl fmt::Display for MatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Interrupted => "Regular expression interrupted",
            Self::StackOverflow => "Maximum call stack size exceeded",
        })
    }
}

impl std::error::Error for MatchError {}
