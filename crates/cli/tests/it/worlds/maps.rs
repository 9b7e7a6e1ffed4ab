use std::fs::{self, File};
use std::io::BufReader;

use wayhold_sample_worlds::World;
use wayhold_sample_worlds::assets::Pack;

use super::Meadow;
use crate::binary::{Ran, word};

const GRASS: [u8; 4] = [0x5b, 0x9e, 0x28, 255];

struct Picture {
    ran: Ran,
    pixels: Vec<u8>,
}

impl Picture {
    fn draw(meadow: &Meadow, options: &str) -> Self {
        let path = meadow.path("map.png");
        let ran = meadow.at().run(&format!("map {} --json {options}", word(&path)));
        let mut reader = png::Decoder::new(BufReader::new(File::open(path).unwrap())).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        assert_eq!([&ran.json()["width"], &ran.json()["height"]], [frame.width, frame.height]);
        Self { ran, pixels }
    }

    fn at(&self, x: i64, z: i64) -> [u8; 4] {
        let map = self.ran.json();
        let [step, width] = ["blocks_per_pixel", "width"].map(|key| map[key].as_i64().unwrap());
        let [column, row] =
            [(x, "min_x"), (z, "min_z")].map(|(at, key)| (at - map["area"][key].as_i64().unwrap()) / step);
        self.pixels[4 * (row * width + column) as usize..][..4].try_into().unwrap()
    }
}

#[test]
fn a_map_shows_each_column_from_above_and_nothing_where_none_is_saved() {
    let mut meadow = Meadow::new();
    meadow.world.flood(-40..-30, 63..64, 20..30, "Lava");
    meadow.world.set([40, 63, -50], "Metal_Safe");
    meadow.world.set([10, 64, 10], "Plant_Grass_Sharp");
    meadow.world.set([100, 63, 0], "Soil_Grass");
    meadow.saves_world();
    Pack::game().write_zip(meadow.path("Assets.zip"));

    let picture = Picture::draw(&meadow, "");
    assert_eq!((picture.ran.code, &picture.ran.json()["width"]), (Some(0), &192.into()));
    assert_eq!([picture.at(-64, -64), picture.at(10, 10), picture.at(-1, 0)], [GRASS; 3]);
    assert_eq!([picture.at(-35, 25), picture.at(40, -50)], [[0xf0, 0x58, 0x14, 255], [0x10, 0x20, 0x30, 255]]);
    assert_eq!(picture.at(80, 0)[3], 0);

    let part = Picture::draw(&meadow, "--area 41 -49 38 -51");
    assert_eq!((part.pixels.len(), part.at(40, -50)), (4 * 4 * 3, picture.at(40, -50)));
}

#[test]
fn a_large_world_is_drawn_at_several_blocks_to_a_pixel() {
    let meadow = Meadow::new();
    World::flat(20_000..20_032, 0..32, 3).write(meadow.path("universe/worlds/default"));
    let picture = Picture::draw(&meadow, "");
    assert_eq!(picture.ran.json()["blocks_per_pixel"], 8);
    assert_eq!([picture.at(-8, -8), picture.at(20_008, 8)], [GRASS; 2]);
}

#[test]
fn what_cannot_be_read_is_drawn_as_that_and_named() {
    let meadow = Meadow::new();
    meadow.damages_first_chunk();
    let picture = Picture::draw(&meadow, "");
    assert!(picture.ran.code == Some(1) && picture.ran.err.contains("the chunk at X 0, Z 0"), "{}", picture.ran.err);
    assert_eq!([picture.at(10, 10), picture.at(-10, -10)], [[0xc0, 0x50, 0xc0, 255], GRASS]);

    let config = fs::read(meadow.path("config.json")).unwrap();
    meadow.at().fails(&format!("map {}", word(&meadow.path("config.json"))), "must end in .png");
    assert_eq!(fs::read(meadow.path("config.json")).unwrap(), config);
    meadow.at().fails(&format!("map {} --world hub", word(&meadow.path("hub.png"))), "no chunks of it are saved");
    assert!(!meadow.path("hub.png").exists());
}
