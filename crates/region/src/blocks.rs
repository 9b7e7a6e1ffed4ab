//! A chunk's blocks and fluids, in ten sections from the bottom up.

use crate::cursor::Cursor;
use crate::error::Result;
use crate::palette::Palette;
use crate::position::{CELLS, cell_index};

/// The game's name for air, and for no fluid.
pub const EMPTY: &str = "Empty";

/// The blocks and fluids of one chunk. Positions are the world's: of X and Z, only the part within a chunk counts.
#[derive(Debug, Clone)]
pub struct Blocks {
    pub(crate) sections: Vec<Section>,
}

/// A cube of 32 blocks each way.
#[derive(Debug, Clone)]
pub struct Section {
    migration: u32,
    blocks: Palette<Box<str>>,
    fillers: Palette<u16>,
    rotations: Palette<u8>,
    fluids: Palette<Box<str>>,
    /// The even cell is in the low half of each byte, unlike in a palette. Empty if the game stored none.
    fluid_levels: Box<[u8]>,
}

/// What is in one cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block<'a> {
    /// Such as `Rock_Stone`, or `*Rail_State_Definitions_Slope` for one in a state.
    pub name: &'a str,
    /// In quarter turns: roll × 16 + pitch × 4 + yaw.
    pub rotation: u8,
    /// For a further cell of a block that spans several, how far that is from the block's own. Otherwise zero.
    pub filler: [i8; 3],
}

/// The fluid in one cell. It is a layer of its own: a cell full of lava has the block [`EMPTY`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fluid<'a> {
    /// Such as `Water` or `Lava_Source`.
    pub name: &'a str,
    /// Up to 8. A source is full at 1.
    pub level: u8,
}

impl Blocks {
    /// From the bottom up.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The block at a position. Below and above the world it is [`EMPTY`].
    pub fn block(&self, position: [i32; 3]) -> Block<'_> {
        match self.section_of(position) {
            Some(section) => section.block(position),
            None => Block { name: EMPTY, rotation: 0, filler: [0; 3] },
        }
    }

    /// The fluid at a position.
    pub fn fluid(&self, position: [i32; 3]) -> Fluid<'_> {
        self.section_of(position).map_or(Fluid { name: EMPTY, level: 0 }, |section| section.fluid(position))
    }

    /// About how much memory they take.
    pub fn bytes(&self) -> usize {
        self.sections.iter().map(Section::bytes).sum()
    }

    fn section_of(&self, [_, y, _]: [i32; 3]) -> Option<&Section> {
        self.sections.get(usize::try_from(y >> 5).ok()?)
    }
}

impl Section {
    /// From the `Data` of its `Block` and `Fluid` components. Without them it is air.
    pub(crate) fn read(blocks: Option<&[u8]>, fluids: Option<&[u8]>) -> Result<Self> {
        let mut section = Self {
            migration: 0,
            blocks: Palette::filled_with(EMPTY.into()),
            fillers: Palette::filled_with(0),
            rotations: Palette::filled_with(0),
            fluids: Palette::filled_with(EMPTY.into()),
            fluid_levels: Box::default(),
        };
        if let Some(data) = blocks {
            section.read_blocks(&mut Cursor(data))?;
        }
        if let Some(data) = fluids {
            let data = &mut Cursor(data);
            section.fluids = Palette::read(data, EMPTY.into(), Cursor::name)?;
            if data.u8()? != 0 {
                section.fluid_levels = data.bytes(CELLS / 2)?.into();
            }
        }
        Ok(section)
    }

    /// Versions 6 and 7 differ only in the light, which comes after all of this.
    fn read_blocks(&mut self, data: &mut Cursor<'_>) -> Result<()> {
        self.migration = u32::from_be_bytes(data.array()?);
        self.blocks = Palette::read(data, EMPTY.into(), Cursor::name)?;
        if !self.blocks.is_default() {
            let _ticking_blocks = data.u16()?;
            let ticking_words = data.u16()?;
            data.bytes(8 * usize::from(ticking_words))?;
        }
        self.fillers = Palette::read(data, 0, Cursor::u16)?;
        self.rotations = Palette::read(data, 0, Cursor::u8)?;
        Ok(())
    }

    /// How many of the game's renamings of blocks its names have been through.
    pub fn migration(&self) -> u32 {
        self.migration
    }

    /// Whether it has no block and no fluid, as far as that shows without looking at its cells.
    pub fn is_air(&self) -> bool {
        self.block_names().chain(self.fluid_names()).all(|name| name == EMPTY)
    }

    /// The names that its blocks can have.
    pub fn block_names(&self) -> impl Iterator<Item = &str> {
        self.blocks.values().iter().map(|name| &**name)
    }

    /// Which of the [`block_names`](Self::block_names) is at a position, so that each name need be looked up only once.
    #[inline]
    pub fn block_index(&self, position: [i32; 3]) -> usize {
        self.blocks.place(cell_index(position))
    }

    /// The names that its fluids can have.
    pub fn fluid_names(&self) -> impl Iterator<Item = &str> {
        self.fluids.values().iter().map(|name| &**name)
    }

    /// Which of the [`fluid_names`](Self::fluid_names) is at a position.
    #[inline]
    pub fn fluid_index(&self, position: [i32; 3]) -> usize {
        self.fluids.place(cell_index(position))
    }

    /// The block at a position. Of each coordinate, only the part within a section counts.
    pub fn block(&self, position: [i32; 3]) -> Block<'_> {
        let cell = cell_index(position);
        // Three signed numbers of five bits: X in the lowest, then Z, then Y.
        let packed = *self.fillers.get(cell);
        let filler = [0, 10, 5].map(|shift| (((packed >> shift) << 3) as i8) >> 3);
        Block { name: self.blocks.get(cell), rotation: *self.rotations.get(cell), filler }
    }

    fn fluid(&self, position: [i32; 3]) -> Fluid<'_> {
        let cell = cell_index(position);
        let levels = self.fluid_levels.get(cell / 2).copied().unwrap_or(0);
        Fluid { name: self.fluids.get(cell), level: if cell.is_multiple_of(2) { levels & 15 } else { levels >> 4 } }
    }

    fn bytes(&self) -> usize {
        let names: usize = self.block_names().chain(self.fluid_names()).map(str::len).sum();
        let palettes = self.blocks.bytes() + self.fillers.bytes() + self.rotations.bytes() + self.fluids.bytes();
        size_of::<Self>() + names + palettes + self.fluid_levels.len()
    }
}
