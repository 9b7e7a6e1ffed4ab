//! Any bytes, as a pack's zip or as each kind of file in a pack, give a table of items and no panic.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use wayhold::Storage;
use wayhold::folder::ServerFolder;
use wayhold::terrain::BlockTable;
use wayhold_operator::{Assets, Operator};

const FILES: [&str; 5] = [
    "Assets.zip",
    "mods/pack/Server/Item/Items/A.json",
    "mods/pack/Server/Item/Block/Migrations/0.json",
    "mods/pack/Server/Languages/en-US/server.lang",
    "mods/pack/Common/Icons/B.png",
];

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());

static SERVER: LazyLock<TempDir> = LazyLock::new(|| {
    let server = TempDir::new().unwrap();
    for file in FILES {
        fs::create_dir_all(server.path().join(file).parent().unwrap()).unwrap();
    }
    fs::write(server.path().join("mods/pack/manifest.json"), "{}").unwrap();
    fs::write(server.path().join("mods/pack/Server/Item/Items/B.json"), r#"{"Parent": "A", "Icon": "Icons/B.png"}"#)
        .unwrap();
    server
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for file in FILES {
        fs::write(SERVER.path().join(file), input).unwrap();
    }
    let assets = Assets::of_server(SERVER.path());
    for block in ["A", "B", "*B_State_Definitions_On"] {
        assets.kind_of(block, 0);
    }
    RUNTIME.block_on(async {
        let operator = Operator::new(ServerFolder::open(SERVER.path()).unwrap(), Storage::in_memory(), None);
        for item in operator.items().list("").await.unwrap() {
            assert!(item.max_stack >= 1 && item.max_durability >= 0.0);
            _ = operator.items().icon(&item.id).await;
        }
    });
});
