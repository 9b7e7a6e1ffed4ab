//! Changes to entities, as far as a client needs them to learn where it stands.

use bytes::BufMut;

use super::ModelTransform;
use crate::codec::{Codec, List, Optional, Plain, Reader, Writer, structure};
use crate::{Error, WireProblem};

structure! {
    for dialect;

    /// What changed in the client's view.
    pub struct EntityUpdates {
        /// The network ids of entities that are gone.
        removed: Option<Vec<i32>> = Optional(List(Plain)),
        /// The entities that are new or changed.
        updates: Option<Vec<EntityUpdate>> = Optional(List(Plain)),
    }

    /// What changed about one entity.
    pub struct EntityUpdate {
        /// The entity. The client's own is given by [`SetClientId`](super::SetClientId).
        network_id: i32 = Plain,
        /// The kinds of component that are gone.
        removed: Option<Vec<u8>> = Optional(List(Plain)),
        /// The components that are new or changed.
        updates: Option<Vec<ComponentUpdate>> = Optional(List(Plain)),
    }
}

/// One component of an entity. The game has many more kinds; a packet with one of those cannot be decoded.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum ComponentUpdate {
    /// Where the entity is.
    Transform(ModelTransform),
}

const TRANSFORM_KIND: u8 = 9;

/// At launch a component has room for the fields of every kind. These are the bytes around a transform's.
mod union {
    pub const TRANSFORM_BITS: [u8; 3] = [0, 1, 0];
    pub const FIELDS_BEFORE: usize = 8;
    pub const FIELDS_AFTER: usize = 98;
    pub const OFFSETS: usize = 13 * 4;
}

impl Codec<ComponentUpdate> for Plain {
    fn write(&self, value: &ComponentUpdate, out: &mut Writer<'_>) -> Result<(), Error> {
        let ComponentUpdate::Transform(transform) = value;
        if out.dialect.tagged_components {
            out.bytes.put_u8(TRANSFORM_KIND);
            return self.write(transform, out);
        }
        out.bytes.put_slice(&union::TRANSFORM_BITS);
        out.bytes.put_u8(TRANSFORM_KIND);
        out.bytes.put_bytes(0, union::FIELDS_BEFORE);
        self.write(transform, out)?;
        out.bytes.put_bytes(0, union::FIELDS_AFTER);
        out.bytes.put_bytes(0xff, union::OFFSETS);
        Ok(())
    }

    fn read(&self, input: &mut Reader<'_>) -> Result<ComponentUpdate, Error> {
        let tagged = input.dialect.tagged_components;
        let bits = if tagged { union::TRANSFORM_BITS } else { input.array()? };
        let [kind] = input.array()?;
        if (bits, kind) != (union::TRANSFORM_BITS, TRANSFORM_KIND) {
            return Err(WireProblem::UnknownValue(kind.into()).into());
        }
        input.take(if tagged { 0 } else { union::FIELDS_BEFORE })?;
        let transform = self.read(input)?;
        input.take(if tagged { 0 } else { union::FIELDS_AFTER + union::OFFSETS })?;
        Ok(ComponentUpdate::Transform(transform))
    }
}
