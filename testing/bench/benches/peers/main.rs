//! `cargo bench -p wayhold-bench --features peers [-- NAME…]`

mod codec;
mod cross_world;
mod databases;
mod embedded;
mod entities;
mod gateway;
mod long_history;
mod teleports;
mod tuned;

fn main() {
    wayhold_bench::run(&[
        ("codec codec-1kb codec-500kb", codec::lines),
        ("teleport teleport-player", teleports::lines),
        ("cross-world cross-world-teleport", cross_world::lines),
        ("save-disk save-sqlite save-tuned", embedded::many_writers),
        ("save-looting save-1kb save-500kb", embedded::other_players),
        ("save-one-writer save-plain-disk", embedded::one_writer),
        ("history-size history-size-looting", embedded::history_size),
        ("load-long-history change-long-history blame-long-history", long_history::lines),
        ("save-postgres save-postgres-tuned", databases::save_postgres),
        ("save-mysql", databases::save_mysql),
        ("join-postgres", databases::join_postgres),
        ("gateway", gateway::lines),
    ]);
}
