//! Writes generated terrain into a world's folder: `landscape FOLDER`. The manual's map is drawn from it.

fn main() {
    let folder = std::env::args().nth(1).expect("usage: landscape FOLDER");
    wayhold_sample_worlds::World::landscape(7, -448..448, -192..192).write(folder);
}
