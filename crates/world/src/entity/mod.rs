//! An entity's components, and how they become a document.

pub(crate) mod holder;
pub(crate) mod query;
pub(crate) mod registry;
pub(crate) mod typed;
