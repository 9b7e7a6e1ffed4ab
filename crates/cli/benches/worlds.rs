//! Times the commands that read a world, beside bare zstd and the Python package `hytale-region-parser`.
//!
//! `cargo bench -p wayhold-cli --bench worlds`. The peer is left out unless `python3` can import it.

use std::collections::BTreeSet;
use std::fs;
use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wayhold::region::{ChunkReader, Region, RegionPosition};
use wayhold_sample_worlds::World;
use wayhold_sample_worlds::assets::Pack;
use wayhold_testbed::{locate, sample, usage};

const FIRST_SEGMENT: usize = 32 + 4096;
const ROUNDS: usize = 7;

/// It prints the seconds that it takes to find the containers of the region that it is given.
const PEER: &str = "
import sys, time, pathlib, hytale_region_parser
started = time.perf_counter()
with hytale_region_parser.RegionFileParser(pathlib.Path(sys.argv[1])) as region:
    containers = sum(len(chunk.containers) for chunk in region.iter_chunks())
print(time.perf_counter() - started)
";

fn main() {
    let chunks = packed_chunks();
    let region = full_region(&chunks);
    let small = server_with(&region, 3);
    let large = server_with(&region, 10);
    println!("| Work | Time | Beside |\n|---|---|---|");
    scan(&chunks, small.path(), 9 * 1024);
    large_scan(large.path(), 100 * 1024);
    teleport(small.path(), "with no assets");
    assets_for(&region).write_zip(large.path().join("Assets.zip"));
    teleport(large.path(), "with 60,000 assets");
    first_screen(large.path());
}

/// Chunks of natural terrain, each with its two lengths: real ones where the game's files are present.
fn packed_chunks() -> Vec<Vec<u8>> {
    let real = fs::read(locate::game_files().join("worlds/2026-01-launch/chunks/0.2.region.bin"));
    let file = real.unwrap_or_else(|_| World::landscape(1, 0..256, 0..256).region(0, 0));
    let segments = (0..1024).map(|slot| number_at(&file, 32 + 4 * slot)).filter(|segment| *segment > 0);
    let starts = segments.map(|segment| FIRST_SEGMENT + (segment - 1) * 4096);
    starts.map(|start| file[start..start + 8 + number_at(&file, start + 4)].to_vec()).collect()
}

fn number_at(bytes: &[u8], offset: usize) -> usize {
    u32::from_be_bytes(bytes[offset..offset + 4].try_into().unwrap()) as usize
}

fn full_region(chunks: &[Vec<u8>]) -> Vec<u8> {
    wayhold_sample_worlds::packed_region_file(
        (0..1024).zip(chunks.iter().cycle()).map(|(slot, it)| ([slot % 32, slot / 32], it.clone())),
    )
}

/// A server whose default world has this region so many times each way.
fn server_with(region: &[u8], side: i32) -> tempfile::TempDir {
    let server = sample::server(1);
    let chunks = server.path().join("universe/worlds/default/chunks");
    fs::create_dir(&chunks).unwrap();
    fs::write(chunks.join("0.0.region.bin"), region).unwrap();
    for index in 1..side * side {
        fs::hard_link(
            chunks.join("0.0.region.bin"),
            chunks.join(format!("{}.{}.region.bin", index % side, index / side)),
        )
        .unwrap();
    }
    server
}

/// A pack of the game's size, which defines every block of `region`.
fn assets_for(region: &[u8]) -> Pack {
    let region = Region::open(region.to_vec()).unwrap();
    let mut names = BTreeSet::new();
    for chunk in region.saved_chunks(RegionPosition { x: 0, z: 0 }).unwrap() {
        let blocks = region.read(chunk, &mut ChunkReader::new()).unwrap().unwrap().blocks().unwrap();
        names.extend(blocks.sections().iter().flat_map(|section| section.block_names()).map(str::to_owned));
    }
    names.remove("Empty");
    names.extend((names.len()..3500).map(|number| format!("Deco_Sample_{number}")));
    let padding = r#"{"Id": "Sample", "Weight": 1}, "#.repeat(50);
    let mut pack = Pack::game();
    for name in names {
        let material = if name.starts_with("Plant_") { "Empty" } else { "Solid" };
        let definition =
            format!(r#"{{"Parent": "Metal_Safe", "Recipe": [{padding}], "BlockType": {{"Material": "{material}"}}}}"#);
        pack = pack.item(&name, &definition).file(&format!("Common/Icons/ItemsGenerated/{name}.png"), "");
    }
    (0..53_000).fold(pack, |pack, number| {
        pack.file(&format!("Server/World/Default/Zones/Zone1/Prefabs/Sample_{number}.json"), "")
    })
}

fn wayhold(server: &Path, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wayhold"));
    command.arg("--dir").arg(server).args(words.split(' ')).env_remove("WAYHOLD_STORAGE").stdout(Stdio::null());
    command
}

fn seconds(command: &mut Command) -> f64 {
    let started = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?}");
    started.elapsed().as_secs_f64()
}

/// Runs the sides in turn, and gives each one's median.
fn medians<const SIDES: usize>(rounds: usize, mut sides: [&mut dyn FnMut() -> f64; SIDES]) -> [f64; SIDES] {
    let samples: Vec<_> = (0..rounds).map(|_| sides.each_mut().map(|side| side())).collect();
    std::array::from_fn(|side| {
        let mut times: Vec<_> = samples.iter().map(|round| round[side]).collect();
        times.sort_by(f64::total_cmp);
        times[rounds / 2]
    })
}

fn scan(chunks: &[Vec<u8>], server: &Path, count: usize) {
    let mut decompressor = zstd::bulk::Decompressor::new().unwrap();
    let mut buffer = Vec::with_capacity(4 << 20);
    let mut bare_zstd = || {
        let started = Instant::now();
        for chunk in chunks.iter().cycle().take(1024).cycle().take(count) {
            decompressor.decompress_to_buffer(&chunk[8..], &mut buffer).unwrap();
        }
        started.elapsed().as_secs_f64() / count as f64
    };
    let ours = |threads| seconds(wayhold(server, "chests --json").env("RAYON_NUM_THREADS", threads)) / count as f64;
    let mut peer = || {
        let region = server.join("universe/worlds/default/chunks/0.0.region.bin");
        let printed = Command::new("python3").args(["-c", PEER]).arg(region).output().map(|output| output.stdout);
        String::from_utf8(printed.unwrap_or_default()).unwrap().trim().parse().unwrap_or(f64::NAN) / 1024.0
    };
    let [zstd, one_core, two_cores, peer] =
        medians(ROUNDS, [&mut bare_zstd, &mut || ours("1"), &mut || ours("2"), &mut peer]);
    println!(
        "| `chests`, one core | {:.0} µs a chunk | {:.2} of bare zstd, at {:.0} µs |",
        one_core * 1e6,
        zstd / one_core,
        zstd * 1e6
    );
    println!(
        "| `chests`, two cores | {:.0} µs a chunk | {:.1} times the peer, at {:.0} µs |",
        two_cores * 1e6,
        peer / two_cores,
        peer * 1e6
    );
}

fn large_scan(server: &Path, count: usize) {
    for words in ["chests --json", "find --item Ore_*", &format!("map {}", server.join("map.png").display())] {
        let started = Instant::now();
        let mut process = wayhold(server, words).spawn().unwrap();
        let mut peak = 0.0;
        while process.try_wait().unwrap().is_none() {
            peak = usage::peak_memory(process.id()).unwrap_or(peak);
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        assert!(process.wait().unwrap().success());
        let name = words.split(' ').next().unwrap();
        println!("| `{name}`, {count} chunks | {:.1} s | {peak:.0} MiB |", started.elapsed().as_secs_f64());
    }
}

fn teleport(server: &Path, label: &str) {
    let time = |option: &str| {
        let [x, y, z] = [fastrand::u32(100..900), fastrand::u32(5..200), fastrand::u32(100..900)];
        seconds(&mut wayhold(server, &format!("tp {} {x} {y} {z} {option}", sample::uuid(0))))
    };
    fastrand::seed(1);
    let [exact, safe] = medians(101, [&mut || time("--exact"), &mut || time("--safe")]);
    println!("| `tp --safe`, {label} | {:.1} ms | {:.1} ms more than `--exact` |", safe * 1e3, (safe - exact) * 1e3);
}

/// 6 by 4 tiles cover a screen of 1,536 by 1,024 pixels. A browser asks for six at a time.
fn first_screen(server: &Path) {
    for level in [0, 1, 2] {
        let mut watch = wayhold(server, "watch --json --http 127.0.0.1:0").stdout(Stdio::piped()).spawn().unwrap();
        let ready = BufReader::new(watch.stdout.as_mut().unwrap());
        let ready: serde_json::Value =
            serde_json::Deserializer::from_reader(ready).into_iter().next().unwrap().unwrap();
        let [address, token] = ["http", "token"].map(|key| ready[key].as_str().unwrap());
        let draw_screen = || {
            let started = Instant::now();
            std::thread::scope(|scope| {
                for x in 0..6 {
                    scope.spawn(move || {
                        for z in 0..4 {
                            let request =
                                ureq::get(format!("http://{address}/api/worlds/default/tiles/{level}/{x}/{z}"));
                            let request =
                                request.header("authorization", format!("Bearer {token}")).config().proxy(None).build();
                            request.call().unwrap().body_mut().read_to_vec().unwrap();
                        }
                    });
                }
            });
            started.elapsed().as_secs_f64()
        };
        let [first, again] = [draw_screen(), draw_screen()];
        println!(
            "| A screen of map, {} chunks | {first:.2} s | {again:.2} s the second time |",
            (24 * 64) << (2 * level)
        );
        watch.kill().unwrap();
        watch.wait().unwrap();
    }
}
