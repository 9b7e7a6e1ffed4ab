//! Why bytes are not a packet, or a packet cannot become bytes.

use std::fmt;

/// A [`WireProblem`], and the field that has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    problem: WireProblem,
    /// Innermost first, since it grows while the error travels outwards.
    path: Vec<&'static str>,
}

/// What is wrong with a frame or a value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WireProblem {
    /// The payload ends before this field does.
    #[error("the packet ends too early")]
    Truncated,
    /// A frame, payload, string or list is above its limit.
    #[error("a size of {size} is above the limit of {limit}")]
    TooLarge {
        /// Bytes, or items for a list.
        size: u64,
        /// The most allowed.
        limit: usize,
    },
    /// Structures are nested deeper than [`MAX_DEPTH`](crate::MAX_DEPTH).
    #[error("nested more than {} levels deep", crate::MAX_DEPTH)]
    TooDeep,
    /// A length, id, offset or radius is below zero.
    #[error("{0} is negative")]
    Negative(i32),
    /// A number stands for nothing in this enum.
    #[error("{0} is not one of the known values")]
    UnknownValue(usize),
    /// A varint has more than five bytes, or is above 2^31 - 1.
    #[error("the varint is too long")]
    BadVarint,
    /// A map has the same key twice.
    #[error("a key is repeated")]
    RepeatedKey,
    /// Offsets point at the same bytes over and over, which would make a small packet decode to a huge one.
    #[error("the fields overlap")]
    Overlapping,
    /// Variable data does not follow in the order of its fields, which build 258 demands.
    #[error("its data is not in the order of its fields")]
    OutOfOrder,
    /// Text for a field that only takes ASCII.
    #[error("only ASCII is allowed")]
    NotAscii,
    /// A compressed payload cannot be read.
    #[error("bad Zstandard frame: {0}")]
    Compression(String),
    /// The packet belongs to other dialects.
    #[error("the dialect {0} has no such packet")]
    NotInDialect(&'static str),
}

impl Error {
    /// What is wrong.
    pub fn problem(&self) -> &WireProblem {
        &self.problem
    }

    pub(crate) fn within(mut self, name: &'static str) -> Self {
        self.path.push(name);
        self
    }

    pub(crate) fn check_size(size: usize, limit: usize) -> Result<usize, Self> {
        if size > limit { Err(WireProblem::TooLarge { size: size as u64, limit }.into()) } else { Ok(size) }
    }

    pub(crate) fn check_sign(number: i32) -> Result<usize, Self> {
        usize::try_from(number).map_err(|_| WireProblem::Negative(number).into())
    }
}

impl From<WireProblem> for Error {
    fn from(problem: WireProblem) -> Self {
        Self { problem, path: Vec::new() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, name) in self.path.iter().enumerate().rev() {
            write!(f, "{name}{}", if depth == 0 { ": " } else { "." })?;
        }
        self.problem.fmt(f)
    }
}

impl std::error::Error for Error {}
