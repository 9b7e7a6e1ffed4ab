use std::fs;

use serde_json::{Value as Json, json};
use wayhold_sample_worlds::Layout;
use wayhold_sample_worlds::archive::CompressionMethod;
use wayhold_sample_worlds::bson::doc;

use super::{IRON, Meadow};
use crate::binary::{At, list};

fn xs(chests: &Json) -> Vec<i64> {
    list(chests).iter().map(|chest| chest["position"]["x"].as_i64().unwrap()).collect()
}

fn stocked(layout: Layout) -> Meadow {
    let mut meadow = Meadow::new();
    meadow.world.layout = layout;
    let inner = doc! { "Id": IRON, "Quantity": 5 };
    let bag = doc! { "Id": "Utility_Bag", "Quantity": 1, "Metadata": { "Container": { "Items": [null, inner] } } };
    let furnace = doc! { "Input": { "Capacity": 2, "Items": { "1": bag } }, "Output": { "Capacity": 2, "Items": {} } };
    meadow.world.block_entity([-60, 64, 60], "Bench_Furnace", doc! { "ProcessingBenchBlock": furnace });
    meadow.world.drop_item([8, 64, 8], IRON, 3);
    meadow.world.chest([1, 64, 1], &[]);
    meadow.world.chest([-20, 64, 2], &[("Food_Bread", 2)]);
    meadow.chest([5, 64, 7], &[(IRON, 100), (IRON, 12)]);
    meadow
}

#[test]
fn chests_are_listed_and_searched_in_every_layout() {
    for layout in [Layout::Launch, Layout::Sections] {
        let meadow = stocked(layout);
        let at = meadow.at();
        let chests = at.json("chests");
        assert_eq!(xs(&chests), [-60, -20, 5]);
        let items = json!([{"id": IRON, "quantity": 100}, {"id": IRON, "quantity": 12}]);
        let position = json!({"x": 5, "y": 64, "z": 7});
        assert_eq!(
            chests[2],
            json!({"world": "default", "position": position, "block": "Furniture_Crude_Chest_Small", "items": items})
        );
        assert_eq!(xs(&at.json("chests --item ingredient_bar_* --world DEFAULT")), [-60, 5]);
        assert_eq!(xs(&at.json("chests --near Player0")), [5, -20]);
        assert!(at.ok("chests").contains("112 Ingredient_Bar_Iron"));
        assert!(
            at.ok(&format!("find --item {IRON}")).contains("120 in the world: 117 in 2 chests, and 3 on the ground")
        );
    }
}

#[test]
fn chests_are_read_inside_a_backup() {
    let mut meadow = stocked(Layout::Chunks);
    let backups = [CompressionMethod::Stored, CompressionMethod::Deflated].map(|method| meadow.backs_up(method));
    meadow.chest([5, 64, 7], &[]);
    for backup in backups {
        assert_eq!(xs(&At(&backup).json("chests")), [-60, -20, 5]);
    }
}

#[test]
fn what_cannot_be_read_is_named_and_hides_nothing_else() {
    let meadow = stocked(Layout::Chunks);
    let at = meadow.at();
    meadow.damages_first_chunk();
    fs::write(meadow.path("universe/worlds/default/chunks/7.7.region.bin"), [7; 5000]).unwrap();
    fs::write(meadow.path("universe/worlds/default/chunks/8.8.region.bin"), []).unwrap();
    let ran = at.fails("chests --json", "the chunk at X 0, Z 0 of world default cannot be read: it is damaged");
    assert!(
        ran.err.contains("7.7.region.bin of world default cannot be read") && !ran.err.contains("8.8"),
        "{}",
        ran.err
    );
    assert_eq!(xs(&ran.json()), [-60, -20]);
    assert!(at.run(&format!("find --item {IRON}")).code == Some(0));

    meadow.keeps_chunks_in("RocksDb");
    assert!(at.fails("chests", "its ChunkStorage is RocksDb").out.contains("of those that could be checked"));
    assert!(at.run("chests --world hub").err.contains("no chunks are saved"));
    at.fails("chests --world nether", "world not found: nether");
}

#[test]
fn a_container_of_an_unknown_shape_is_never_taken_for_no_chest() {
    let mut meadow = Meadow::new();
    let stacks = doc! { "Slots": [{ "Id": IRON, "Quantity": 9 }] };
    meadow.world.block_entity([1, 64, 1], "Furniture_New_Chest", doc! { "ItemContainerBlock": stacks });
    meadow.chest([2, 64, 2], &[(IRON, 1)]);
    let ran = meadow.at().fails("chests --json", "does not know the layout of some of its containers");
    assert_eq!(xs(&ran.json()), [2]);
}
