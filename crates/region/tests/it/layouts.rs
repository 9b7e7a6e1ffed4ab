use wayhold_region::{BlockEntities, ChunkDocument, ChunkPosition, ChunkReader, Region, RegionError, RegionPosition};
use wayhold_sample_worlds::bson::spec::BinarySubtype;
use wayhold_sample_worlds::bson::{Binary, Bson, Document, doc};
use wayhold_sample_worlds::{Layout, World};

const ORIGIN: ChunkPosition = ChunkPosition { x: 0, z: 0 };

fn block_entities(chunk: &Document) -> Result<BlockEntities, RegionError> {
    ChunkDocument::parse(&chunk.to_vec().unwrap(), ORIGIN)?.block_entities()
}

/// A chunk of the newest layout, with one component of its lowest section replaced.
fn with_component(name: &str, component: impl Into<Bson>) -> Document {
    let mut world = World::flat(0..1, 0..1, 3);
    world.layout = Layout::Sections;
    let mut chunk = world.chunk(0, 0);
    let column = chunk.get_document_mut("Components").unwrap().get_document_mut("ChunkColumn").unwrap();
    let section = column.get_array_mut("Sections").unwrap()[0].as_document_mut().unwrap();
    section.get_document_mut("Components").unwrap().insert(name, component);
    chunk
}

fn bytes() -> Binary {
    Binary { subtype: BinarySubtype::Generic, bytes: vec![1, 2, 3] }
}

#[test]
fn every_layout_gives_the_same_world() {
    for layout in [Layout::Launch, Layout::Chunks, Layout::Sections] {
        let mut world = World::flat(-40..-30, -5..0, 70);
        world.layout = layout;
        world.flood(-35..-34, 70..71, -3..-2, "Lava_Source");
        world.chest([-33, 71, -2], &[("Food_Bread", 3), ("Ore_Gold", 9)]);
        world.drop_item([-34, 71, -1], "Ore_Gold", 2);

        let region = Region::open(world.region(-1, -1)).unwrap();
        let saved = region.saved_chunks(RegionPosition { x: -1, z: -1 }).unwrap();
        assert_eq!(saved, [ChunkPosition { x: -2, z: -1 }, ChunkPosition { x: -1, z: -1 }]);
        let mut reader = ChunkReader::new();
        assert!(region.read(ChunkPosition { x: -3, z: -1 }, &mut reader).unwrap().is_none());

        let chunk = region.read(saved[0], &mut reader).unwrap().unwrap();
        let blocks = chunk.blocks().unwrap();
        let column = [-1, 69, 70, 71, 319, 320].map(|y| blocks.block([-36, y, -3]).name);
        assert_eq!(column, ["Empty", "Rock_Stone", "Soil_Grass", "Empty", "Empty", "Empty"]);
        let fluids = [-36, -35].map(|x| blocks.fluid([x, 70, -3])).map(|fluid| (fluid.name, fluid.level));
        assert_eq!(fluids, [("Empty", 0), ("Lava_Source", 1)]);
        assert_eq!(
            (chunk.tints().unwrap().get(-33, -1), chunk.stored_heights().unwrap().get(-33, -1)),
            (0xff5b9e28, 0)
        );

        let found = chunk.block_entities().unwrap();
        assert_eq!((found.count, found.has_unknown_data), (1, false));
        assert_eq!((found.containers[0].position, found.containers[0].stacks.len()), ([-33, 71, -2], 2));
        let drop = &chunk.entities().unwrap()[0];
        assert_eq!((drop.position, drop.can_be_picked_up), (Some([-34.0, 71.0, -1.0]), true));
    }
}

#[test]
fn palettes_of_each_width_give_back_every_cell() {
    for (seed, kinds) in [(1, 16), (2, 17), (3, 256), (4, 700)] {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut world = World::default();
        let mut cells = Vec::new();
        for index in 0..2048 {
            let cell = [index % 32, 32 + index / 1024, index / 32 % 32];
            let name = format!("Block_{}", rng.u32(1..kinds));
            world.set(cell, &name);
            cells.push((cell, name));
        }
        let bson = world.chunk(0, 0).to_vec().unwrap();
        let blocks = ChunkDocument::parse(&bson, ORIGIN).unwrap().blocks().unwrap();
        for (cell, name) in cells {
            assert_eq!(blocks.block(cell).name, name, "seed {seed}");
        }
    }
}

#[test]
fn containers_are_found_by_their_shape() {
    let stack = doc! { "Id": "Ore_Gold", "Quantity": 2 };
    let components = doc! {
        "AModsSilo": { "Tanks": [{ "Capacity": 9_i64, "Items": [null, &stack] }], "Energy": { "Capacity": 500 } },
        "BenchBlock": { "UpgradeItems": [&stack] },
    };
    let component = doc! { "Version": 1, "AnyKey": { "33": { "Components": components } } };
    let found = block_entities(&with_component("BlockComponent", component)).unwrap();
    assert!(!found.has_unknown_data);
    let listed: Vec<_> = found.containers.iter().map(|it| (it.position, it.path.as_str(), it.stacks[0].0)).collect();
    assert_eq!(listed, [([1, 0, 1], "AModsSilo.Tanks.0", 1), ([1, 0, 1], "BenchBlock.UpgradeItems", 0)]);
}

#[test]
fn block_entities_of_another_shape_are_never_taken_for_no_chests() {
    let holding =
        |container: Bson| doc! { "Blocks": { "5": { "Components": { "Chest": { "ItemContainer": container } } } } };
    for component in [
        doc! { "Data": bytes() },
        doc! { "Blocks": [{ "Index": 5, "Components": {} }] },
        doc! { "Blocks": { "5,0,0": { "Components": {} } } },
        doc! { "Blocks": { "32768": { "Components": {} } } },
        doc! { "Blocks": { "5": { "Data": bytes() } } },
        holding(bytes().into()),
        holding(doc! { "Capacity": 9, "Items": bytes() }.into()),
        holding(doc! { "Capacity": 9, "Items": { "0": { "Item": "Ore_Gold" } } }.into()),
        holding(doc! { "Size": 9, "Slots": [{ "Id": "Ore_Gold", "Quantity": 2 }] }.into()),
    ] {
        assert!(block_entities(&with_component("BlockComponent", &component)).unwrap().has_unknown_data, "{component}");
    }
    assert!(!block_entities(&with_component("BlockComponent", doc! { "Blocks": {} })).unwrap().has_unknown_data);
}

#[test]
fn other_versions_and_layouts_are_unknown_and_never_air() {
    let renamed = doc! { "Components": { "Voxels": { "Data": bytes() } } };
    for chunk in [
        with_component("Block", doc! { "Version": 8, "Data": bytes() }),
        with_component("Block", doc! { "Version": 5, "Data": bytes() }),
        with_component("Block", doc! { "Version": 7, "Cells": [] }),
        with_component("Fluid", doc! { "Version": 1, "Data": bytes() }),
        doc! { "Components": { "ChunkColumn": { "Sections": vec![Bson::Null; 11] } } },
        doc! { "Components": { "ChunkColumn": { "Sections": vec![renamed; 10] } } },
        doc! { "Components": { "BlockChunk": { "Version": 2, "Data": bytes() } } },
    ] {
        assert!(matches!(block_entities(&chunk), Err(RegionError::Unknown(_))), "{chunk}");
    }

    let mut file = World::flat(0..1, 0..1, 3).region(0, 0);
    file[23] = 2;
    assert_eq!(Region::open(file).unwrap_err().to_string(), "Wayhold does not know region files of version 2");
}

#[test]
fn only_the_names_that_the_game_gives_are_regions() {
    assert_eq!(RegionPosition::of_file("-3.12.region.bin"), Some(RegionPosition { x: -3, z: 12 }));
    for name in ["0.0.region.bin.old", "0.0 (1).region.bin", "01.0.region.bin", "0.region.bin", "9999999.0.region.bin"]
    {
        assert_eq!(RegionPosition::of_file(name), None, "{name}");
    }
}
