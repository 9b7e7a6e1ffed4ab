//! What is inside the opaque fields of a backend's rows. No I/O happens here.

mod body;
mod delta;
mod draft;
mod head;
mod inbox;
mod revision;
mod summary;
mod wire;

pub(crate) use body::{Base, Text, current_text, expand};
pub(crate) use draft::{Draft, Held, Label};
pub(crate) use head::{HeadState, Transfer, name_key};
pub(crate) use inbox::TEMPORARY_ID;
pub use inbox::{ChangeStatus, InboxEntry};
pub(crate) use revision::{BACK_AFTER_ERASURE, FILE_REPLACED, batches, state_at};
pub use revision::{Origin, RevisionInfo};
pub use summary::Summary;
