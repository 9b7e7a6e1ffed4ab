//! Regions that the game wrote, against what an independent reader found in them.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use wayhold_document::Document;
use wayhold_needs::needs;
use wayhold_region::{ChunkDocument, ChunkPosition, ChunkReader, EMPTY, Region, RegionPosition, WORLD_HEIGHT};
use wayhold_testbed::locate;

/// Calls `visit` with every chunk of every world, and with those of the world's values of one kind that lie in it.
fn for_each_chunk(kind: &str, mut visit: impl FnMut(ChunkDocument<'_>, Vec<Value>)) {
    let folder = locate::game_files().join("worlds");
    let worlds: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let mut reader = ChunkReader::new();
    let mut visited = 0;
    for (world, expected) in worlds {
        let mut by_chunk = BTreeMap::<_, Vec<_>>::new();
        for value in expected[kind].as_array().unwrap() {
            let [x, z] = [(0, "x"), (2, "z")].map(|(axis, key)| value.get(key).unwrap_or(&value["pos"][axis]));
            let [x, z] = [x, z].map(|number| number.as_f64().unwrap().floor() as i32);
            let chunk = if kind == "chunks" { ChunkPosition { x, z } } else { ChunkPosition::of_column(x, z) };
            by_chunk.entry(chunk).or_default().push(value.clone());
        }
        for file in fs::read_dir(folder.join(&world).join("chunks")).unwrap().map(Result::unwrap) {
            let position = RegionPosition::of_file(file.file_name().to_str().unwrap()).unwrap();
            let region = Region::open(fs::read(file.path()).unwrap()).unwrap();
            for chunk in region.saved_chunks(position).unwrap() {
                visit(region.read(chunk, &mut reader).unwrap().unwrap(), by_chunk.remove(&chunk).unwrap_or_default());
                visited += 1;
            }
        }
        assert!(by_chunk.is_empty(), "{world} has values in chunks that were not found");
    }
    assert!(visited > 400);
}

fn cell_of(value: &Value) -> [i32; 3] {
    serde_json::from_value(value["pos"].clone()).unwrap()
}

fn columns_of(chunk: ChunkDocument<'_>) -> impl Iterator<Item = (i32, i32)> {
    let [west, north] = chunk.position().corner();
    (0..1024).map(move |index| (west + index % 32, north + index / 32))
}

fn sorted(mut values: Vec<Value>) -> Vec<Value> {
    values.sort_by_key(|value| (value["pos"].to_string(), value["path"].to_string()));
    values
}

#[needs(game_files)]
#[test]
fn every_chunk_has_the_right_counts() {
    for_each_chunk("chunks", |chunk, expected| {
        let blocks = chunk.blocks().unwrap();
        let mut non_empty = 0;
        for section in blocks.sections().iter().filter(|section| !section.is_air()) {
            let is_block: Vec<_> = section.block_names().map(|name| name != EMPTY).collect();
            let mut cell = 0;
            while cell < 32768 {
                non_empty += usize::from(is_block[section.block_index([cell, cell >> 10, cell >> 5])]);
                cell += 1;
            }
        }
        let heights = chunk.stored_heights().unwrap();
        let found = json!({
            "x": chunk.position().x,
            "z": chunk.position().z,
            "migration": blocks.sections()[0].migration(),
            "non_empty_blocks": non_empty,
            "height_sum": columns_of(chunk).map(|(x, z)| i64::from(heights.get(x, z))).sum::<i64>(),
            "block_entities": chunk.block_entities().unwrap().count,
            "entities": chunk.entities().unwrap().len(),
        });
        assert_eq!([found], expected[..]);
    });
}

#[needs(game_files)]
#[test]
fn blocks_have_their_names_rotations_and_fillers() {
    for_each_chunk("blocks", |chunk, expected| {
        let blocks = chunk.blocks().unwrap();
        for sample in expected {
            let block = blocks.block(cell_of(&sample));
            let found =
                json!({"pos": sample["pos"], "block": block.name, "rotation": block.rotation, "filler": block.filler});
            assert_eq!(found, sample);
        }
    });
}

#[needs(game_files)]
#[test]
fn fluids_have_their_names_and_levels() {
    for_each_chunk("fluids", |chunk, expected| {
        let blocks = chunk.blocks().unwrap();
        for sample in expected {
            let fluid = blocks.fluid(cell_of(&sample));
            assert_eq!(json!({"pos": sample["pos"], "fluid": fluid.name, "level": fluid.level}), sample);
        }
    });
}

#[needs(game_files)]
#[test]
fn columns_have_their_heights_and_tints() {
    for_each_chunk("columns", |chunk, expected| {
        let blocks = chunk.blocks().unwrap();
        for sample in expected {
            let [x, z] = ["x", "z"].map(|axis| sample[axis].as_i64().unwrap() as i32);
            let found = json!({
                "x": x,
                "z": z,
                "height": chunk.stored_heights().unwrap().get(x, z),
                "top": (0..WORLD_HEIGHT).rfind(|&y| blocks.block([x, y, z]).name != EMPTY),
                "tint": format!("{:08x}", chunk.tints().unwrap().get(x, z)),
            });
            assert_eq!(found, sample);
        }
    });
}

#[needs(game_files)]
#[test]
fn every_container_is_found_with_its_stacks_and_no_other() {
    let item = |(slot, stack): &(i64, Document)| {
        let mut item = json!({"id": stack.get("Id"), "quantity": stack.get("Quantity"), "slot": slot});
        if stack.get("MaxDurability").unwrap().as_f64() != Some(0.0) {
            item["durability"] = json!(stack.get("Durability"));
            item["max_durability"] = json!(stack.get("MaxDurability"));
        }
        item
    };
    for_each_chunk("containers", |chunk, expected| {
        let block_entities = chunk.block_entities().unwrap();
        assert!(!block_entities.has_unknown_data, "{}", chunk.position());
        let found = block_entities.containers.iter().map(|container| {
            json!({
                "pos": container.position,
                "block": chunk.blocks().unwrap().block(container.position).name,
                "path": container.path,
                "capacity": container.capacity,
                "items": container.stacks.iter().map(item).collect::<Vec<_>>(),
            })
        });
        assert_eq!(sorted(found.collect()), sorted(expected));
    });
}

#[needs(game_files)]
#[test]
fn every_dropped_item_is_found() {
    for_each_chunk("dropped_items", |chunk, expected| {
        let found = chunk.entities().unwrap().into_iter().filter_map(|entity| {
            let stack = entity.stack?;
            let [id, quantity] = ["Id", "Quantity"].map(|key| stack.get(key));
            Some(json!({"id": id, "quantity": quantity, "pos": entity.position, "pickup": entity.can_be_picked_up}))
        });
        assert_eq!(sorted(found.collect()), sorted(expected));
    });
}

#[needs(game_files)]
#[test]
fn every_creature_is_found() {
    for_each_chunk("npcs", |chunk, expected| {
        let found = chunk.entities().unwrap().into_iter().filter(|entity| entity.role.is_some());
        let found = found.map(|entity| json!({"role": entity.role, "pos": entity.position}));
        let expected = expected.iter().map(|npc| json!({"role": npc["role"], "pos": npc["pos"]}));
        assert_eq!(sorted(found.collect()), sorted(expected.collect()));
    });
}

#[needs(game_files)]
#[test]
fn real_players_stand_among_the_right_blocks() {
    for_each_chunk("standing", |chunk, expected| {
        for sample in expected {
            let [x, y, z]: [f64; 3] = serde_json::from_value(sample["pos"].clone()).unwrap();
            let [x, feet, z] = [x.floor(), (y - 0.01).ceil(), z.floor()].map(|number| number as i32);
            let blocks = chunk.blocks().unwrap();
            for (key, y) in [("ground", feet - 1), ("feet", feet), ("head", feet + 1)] {
                assert_eq!(blocks.block([x, y, z]).name, sample[key]);
            }
        }
    });
}
