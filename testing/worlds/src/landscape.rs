//! Terrain with some of everything: sea, beaches, woods, snow, caves with lava, and chests.

use std::ops::Range;

use fastrand::Rng;

use crate::World;

const SEA_LEVEL: i32 = 64;
const LOOT: [&str; 4] = ["Ingredient_Bar_Copper", "Ingredient_Fibre", "Food_Bread", "Ore_Gold"];

impl World {
    /// Natural terrain. The same seed gives the same world.
    pub fn landscape(seed: u64, xs: Range<i32>, zs: Range<i32>) -> Self {
        let mut world = Self::default();
        let mut rng = Rng::with_seed(seed);
        for z in zs.clone() {
            for x in xs.clone() {
                let top = height(seed, x, z);
                world.column(x, z, top, noise(seed + 9, x, z, 24));
                if !(SEA_LEVEL + 2..104).contains(&top) {
                    continue;
                }
                let has_room =
                    xs.contains(&(x - 2)) && xs.contains(&(x + 2)) && zs.contains(&(z - 2)) && zs.contains(&(z + 2));
                let is_wooded = noise(seed + 7, x, z, 64) > 0.55;
                match rng.u32(..4000) {
                    0 => world.chest([x, top + 1, z], &[(LOOT[rng.usize(..LOOT.len())], rng.i32(1..40))]),
                    1..90 if is_wooded && has_room => world.tree([x, top + 1, z]),
                    90..400 => world.set([x, top + 1, z], "Plant_Grass_Sharp"),
                    _ => {}
                }
            }
        }
        world
    }

    fn column(&mut self, x: i32, z: i32, top: i32, cave: f64) {
        let (xs, zs) = (x..x + 1, z..z + 1);
        let surface = match top - SEA_LEVEL {
            ..2 => "Soil_Sand",
            2..40 => "Soil_Grass",
            40..52 => "Rock_Stone",
            _ => "Soil_Snow",
        };
        self.fill(xs.clone(), 0..top, zs.clone(), "Rock_Stone");
        self.set([x, top, z], surface);
        self.flood(xs.clone(), top + 1..SEA_LEVEL + 1, zs.clone(), "Water_Source");
        if cave > 0.7 {
            self.fill(xs.clone(), 12..16, zs.clone(), "Empty");
        }
        if cave > 0.8 {
            self.flood(xs, 10..12, zs, "Lava_Source");
        }
    }

    fn tree(&mut self, [x, y, z]: [i32; 3]) {
        self.fill(x - 2..x + 3, y + 4..y + 6, z - 2..z + 3, "Plant_Leaves_Oak");
        self.fill(x - 1..x + 2, y + 6..y + 7, z - 1..z + 2, "Plant_Leaves_Oak");
        self.fill(x..x + 1, y..y + 5, z..z + 1, "Wood_Oak_Trunk");
    }
}

fn height(seed: u64, x: i32, z: i32) -> i32 {
    let octaves = [(256, 0.55), (96, 0.28), (40, 0.12), (12, 0.05)];
    let level: f64 = octaves.iter().map(|&(size, weight)| weight * noise(seed, x, z, size)).sum();
    (36.0 + 150.0 * level * level) as i32
}

/// From 0 to 1, with hills that are about `size` blocks apart.
fn noise(seed: u64, x: i32, z: i32, size: i32) -> f64 {
    let corner = |east: i32, south: i32| {
        let cell = [x.div_euclid(size) + east, z.div_euclid(size) + south, size];
        Rng::with_seed(cell.iter().fold(seed, |mixed, &part| Rng::with_seed(mixed ^ part as u64).u64(..))).f64()
    };
    let blend = |from: f64, to: f64, along: i32| {
        let share = f64::from(along.rem_euclid(size)) / f64::from(size);
        from + (to - from) * share * share * (3.0 - 2.0 * share)
    };
    blend(blend(corner(0, 0), corner(1, 0), x), blend(corner(0, 1), corner(1, 1), x), z)
}
