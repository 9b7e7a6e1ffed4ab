use wayhold_region::{ChunkDocument, ChunkPosition, ChunkReader, Region, RegionError};
use wayhold_sample_worlds::bson::doc;
use wayhold_sample_worlds::{Layout, World};

const ORIGIN: ChunkPosition = ChunkPosition { x: 0, z: 0 };
const FIRST_SEGMENT: usize = 32 + 4096;

fn small_world(layout: Layout) -> World {
    let mut world = World::flat(0..4, 0..4, 3);
    world.layout = layout;
    world.flood(0..1, 3..4, 0..1, "Water_Source");
    world.chest([1, 4, 1], &[("Food_Bread", 3)]);
    world.drop_item([2, 4, 2], "Ore_Gold", 1);
    world
}

fn decode(chunk: ChunkDocument<'_>) -> Result<(), RegionError> {
    let results =
        [chunk.block_entities().err(), chunk.entities().err(), chunk.tints().err(), chunk.stored_heights().err()];
    let blocks = chunk.blocks()?;
    for y in [0, 3, 4, 31, 319] {
        blocks.block([31, y, 31]);
        blocks.fluid([0, y, 0]);
    }
    results.into_iter().flatten().next().map_or(Ok(()), Err)
}

fn read(file: Vec<u8>) -> Result<(), RegionError> {
    Region::open(file)?.read(ORIGIN, &mut ChunkReader::new())?.map_or(Ok(()), decode)
}

#[test]
fn a_file_that_is_cut_short_is_damaged() {
    let file = small_world(Layout::Chunks).region(0, 0);
    read(file.clone()).unwrap();
    for length in [0, 19, 31, 34, FIRST_SEGMENT, FIRST_SEGMENT + 9, file.len() - 1] {
        assert_eq!(read(file[..length].to_vec()).unwrap_err().to_string(), "it is damaged: the file ends too early");
    }
}

#[test]
fn lengths_are_refused_before_anything_is_allocated_for_them() {
    for offset in [FIRST_SEGMENT, FIRST_SEGMENT + 4] {
        let mut file = small_world(Layout::Chunks).region(0, 0);
        file[offset..offset + 4].fill(0xff);
        let error = read(file).unwrap_err().to_string();
        assert_eq!(error, "it is damaged: it claims 4294967295 bytes, and a chunk has at most 16777216");
    }
}

#[test]
fn a_cell_that_has_changed_is_caught_by_the_counts() {
    let mut bson = small_world(Layout::Chunks).chunk(0, 0).to_vec().unwrap();
    let names = bson.windows(10).position(|window| window == b"Rock_Stone").unwrap();
    bson[names + 5000] ^= 1;
    let error = ChunkDocument::parse(&bson, ORIGIN).unwrap().blocks().unwrap_err();
    assert_eq!(error.to_string(), "it is damaged: a palette's counts do not match its cells");
}

#[test]
fn deep_nesting_is_refused() {
    let mut components = doc! {};
    for _ in 0..130 {
        components = doc! { "Inner": components };
    }
    let mut world = World::default();
    world.block_entity([0, 0, 0], "Deco_Box", components);
    assert!(read(world.region(0, 0)).unwrap_err().to_string().contains("nested more than 128 deep"));
}

#[test]
fn long_names_and_keys_are_not_multiplied() {
    let mut world = World::default();
    world.set([0, 0, 0], &"Rock_".repeat(300));
    assert!(read(world.region(0, 0)).unwrap_err().to_string().contains("name has more than 1024 bytes"));

    let containers = vec![doc! { "Capacity": 1, "Items": {} }; 100];
    world.block_entity([0, 0, 0], "Deco_Box", doc! { "Key".repeat(100_000): containers });
    assert!(read(world.region(0, 0)).unwrap_err().to_string().contains("far too long"));
}

#[test]
fn no_damage_makes_it_panic() {
    for (seed, layout) in [(1, Layout::Chunks), (2, Layout::Sections)] {
        let mut rng = fastrand::Rng::with_seed(seed);
        let world = small_world(layout);
        let (file, bson) = (world.region(0, 0), world.chunk(0, 0).to_vec().unwrap());
        // Most bytes are cells of air, where damage is dull.
        let lively: Vec<_> = (8..bson.len()).filter(|&at| bson[at - 8..=at] != [0; 9]).collect();
        let mut refused = 0;
        for _ in 0..1000 {
            let mut damaged = file.clone();
            damaged[if rng.bool() { rng.usize(..40) } else { rng.usize(FIRST_SEGMENT..file.len()) }] = rng.u8(..);
            refused += usize::from(read(damaged).is_err());

            let mut damaged = bson.clone();
            damaged[lively[rng.usize(..lively.len())]] = rng.u8(..);
            refused += usize::from(ChunkDocument::parse(&damaged, ORIGIN).and_then(decode).is_err());
        }
        assert!(refused > 1000, "seed {seed}: {refused}");
    }
}
