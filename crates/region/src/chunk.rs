//! A chunk's BSON document, and where each build of the game keeps what in it.
//!
//! | | Up to game 0.5 | Later |
//! |---|---|---|
//! | Blocks and fluids | In each section | The same, and a section can be null |
//! | Block entities, such as chests | `BlockComponentChunk` | Each section's `BlockComponent` |
//! | Entities | `EntityChunk` | Each section's `Entity` |
//! | Heights | `BlockChunk`, before the tints | `HeightmapColumn` |

use std::ops::RangeInclusive;

use bson::RawDocument;
use bson::raw::RawBsonRef;

use crate::cursor::Cursor;
use crate::error::{Result, damaged};
use crate::position::{CELLS, SECTIONS};
use crate::shapes::{integer, member};
use crate::{BlockEntities, Blocks, ChunkPosition, ColumnTable, Entity, RegionError, Section, entities};

/// One chunk, unpacked. Each method decodes only its own part, so a search for chests costs little more than unpacking.
#[derive(Debug, Clone, Copy)]
pub struct ChunkDocument<'a> {
    position: ChunkPosition,
    components: &'a RawDocument,
    sections: [SectionComponents<'a>; SECTIONS],
}

/// Those of a section's components that are read.
#[derive(Debug, Clone, Copy, Default)]
struct SectionComponents<'a> {
    blocks: Option<&'a [u8]>,
    fluids: Option<&'a [u8]>,
    block_entities: Option<RawBsonRef<'a>>,
    entities: Option<RawBsonRef<'a>>,
}

impl<'a> ChunkDocument<'a> {
    /// Finds the sections of the chunk that lies at `position`, and checks their versions.
    pub fn parse(bson: &'a [u8], position: ChunkPosition) -> Result<Self> {
        let unknown = || RegionError::Unknown("chunks without ten sections in their ChunkColumn".to_owned());
        let components = member(RawDocument::from_bytes(bson)?, "Components")?.ok_or_else(unknown)?;
        let column = member(components, "ChunkColumn")?.ok_or_else(unknown)?;
        let listed = column.get("Sections")?.and_then(RawBsonRef::as_array).ok_or_else(unknown)?;
        let mut listed = listed.into_iter();
        let mut sections = [SectionComponents::default(); SECTIONS];
        for section in &mut sections {
            match listed.next().ok_or_else(unknown)?? {
                RawBsonRef::Null => {}
                RawBsonRef::Document(holder) => *section = SectionComponents::of(holder)?,
                _ => return Err(unknown()),
            }
        }
        if listed.next().is_some() {
            return Err(unknown());
        }
        Ok(Self { position, components, sections })
    }

    /// Where it lies.
    pub fn position(&self) -> ChunkPosition {
        self.position
    }

    /// Its blocks and fluids.
    pub fn blocks(&self) -> Result<Blocks> {
        let sections = self.sections.iter().map(|section| Section::read(section.blocks, section.fluids));
        Ok(Blocks { sections: sections.collect::<Result<_>>()? })
    }

    /// Its blocks that have data of their own, and the containers among that data.
    pub fn block_entities(&self) -> Result<BlockEntities> {
        let mut found = BlockEntities::default();
        if let Some(component) = self.components.get("BlockComponentChunk")? {
            found.add_component(component, self.position, 0..SECTIONS * CELLS)?;
        }
        for (index, section) in self.sections.iter().enumerate() {
            if let Some(component) = section.block_entities {
                found.add_component(component, self.position, index * CELLS..(index + 1) * CELLS)?;
            }
        }
        found.containers.sort_by(|a, b| (a.position, &a.path).cmp(&(b.position, &b.path)));
        Ok(found)
    }

    /// Its creatures, dropped items and markers. Players are not stored in chunks.
    pub fn entities(&self) -> Result<Vec<Entity>> {
        let mut found = Vec::new();
        let of_sections = self.sections.iter().filter_map(|section| section.entities);
        for component in self.components.get("EntityChunk")?.into_iter().chain(of_sections) {
            entities::read(component, &mut found)?;
        }
        Ok(found)
    }

    /// The colour that its biome gives each column's grass and leaves, as `0xAARRGGBB`.
    pub fn tints(&self) -> Result<ColumnTable<u32>> {
        let (_, mut rest) = self.block_chunk()?;
        ColumnTable::read(&mut rest, u32::from_le_bytes)
    }

    /// The Y of each column's top block, as the game last noted it. In worlds that were built by hand, it can be stale.
    pub fn stored_heights(&self) -> Result<ColumnTable<i16>> {
        if let (Some(heights), _) = self.block_chunk()? {
            return Ok(heights);
        }
        let unknown = || RegionError::Unknown("this kind of height map".to_owned());
        let column = member(self.components, "HeightmapColumn")?.ok_or_else(unknown)?;
        let map = member(column, "Heightmap")?.ok_or_else(unknown)?;
        let table = map.get("Height")?.and_then(RawBsonRef::as_binary).ok_or_else(unknown)?;
        ColumnTable::read(&mut Cursor(table.bytes), i16::from_le_bytes)
    }

    /// The heights in `BlockChunk`, if it has them, and what follows.
    fn block_chunk(&self) -> Result<(Option<ColumnTable<i16>>, Cursor<'a>)> {
        let component = self.components.get("BlockChunk")?.ok_or_else(|| damaged("it has no BlockChunk"))?;
        let (version, data) = versioned_data("BlockChunk", component, 3..=4)?;
        let mut data = Cursor(data);
        let _needs_physics = data.u8()?;
        let heights = if version == 3 { Some(ColumnTable::read(&mut data, i16::from_le_bytes)?) } else { None };
        Ok((heights, data))
    }
}

impl<'a> SectionComponents<'a> {
    fn of(holder: &'a RawDocument) -> Result<Self> {
        let unknown = || RegionError::Unknown("sections without a Block component".to_owned());
        let mut section = Self::default();
        let mut has_others = false;
        for component in member(holder, "Components")?.ok_or_else(unknown)? {
            let (name, component) = component?;
            match name.as_str() {
                "Block" => section.blocks = Some(versioned_data("Block", component, 6..=7)?.1),
                "Fluid" => section.fluids = Some(versioned_data("Fluid", component, 0..=0)?.1),
                "BlockComponent" => section.block_entities = Some(component),
                "Entity" => section.entities = Some(component),
                "ChunkSection" | "Environment" | "BlockPhysics" => {}
                _ => has_others = true,
            }
        }
        // A later game might keep its blocks under another name, and that must not read as air.
        if section.blocks.is_none() && has_others { Err(unknown()) } else { Ok(section) }
    }
}

/// A component's version, which is 0 if it names none, and its `Data`.
fn versioned_data<'a>(name: &str, component: RawBsonRef<'a>, known: RangeInclusive<i64>) -> Result<(i64, &'a [u8])> {
    let unknown_shape = || RegionError::Unknown(format!("{name} components of this shape"));
    let component = component.as_document().ok_or_else(unknown_shape)?;
    let version = match component.get("Version")? {
        Some(version) => integer(version).ok_or_else(unknown_shape)?,
        None => 0,
    };
    if !known.contains(&version) {
        return Err(RegionError::Unknown(format!("{name} components of version {version}")));
    }
    Ok((version, component.get("Data")?.and_then(RawBsonRef::as_binary).ok_or_else(unknown_shape)?.bytes))
}
