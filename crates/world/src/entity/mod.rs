//! An entity's components, and how they become a document.

mod holder;
mod query;
mod registry;
mod typed;

pub use self::holder::*;
pub use self::query::*;
pub use self::registry::*;
pub use self::typed::Versioned;
