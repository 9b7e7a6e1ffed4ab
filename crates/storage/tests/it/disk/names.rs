//! Finding a name without reading every file.

use std::fs::{self, File};

use jiff::Timestamp;
use uuid::Uuid;
use wayhold_storage::Storage;
use wayhold_testbed::sample;

use super::Server;

async fn named(storage: &Storage, name: &str) -> Vec<Uuid> {
    storage.named(name).await.unwrap().iter().map(|head| head.uuid).collect()
}

#[tokio::test]
async fn a_name_that_the_game_has_changed_since_history_saw_it_is_found() {
    let server = Server::new();
    let storage = server.open().await;
    let mut players = [0, 1].map(sample::uuid);
    for (index, player) in (0..).zip(players) {
        let time = Timestamp::from_second(1_700_000_000).unwrap();
        storage.import(player, sample::player(index).to_json(), time, "import", "").await.unwrap();
    }
    assert_eq!(named(&storage, "Player0").await, [players[0]]);

    fs::write(server.file(players[1], ""), sample::player(0).to_json()).unwrap();
    players.sort();
    assert_eq!(named(&storage, "Player0").await, players);
    assert!(named(&storage, "Player1").await.is_empty());
}

#[tokio::test]
async fn a_file_has_the_date_of_its_state_and_with_that_date_is_not_read_for_a_name() {
    let server = Server::new();
    let storage = server.open().await;
    let player = sample::uuid(0);
    let time = Timestamp::from_second(1_700_000_000).unwrap();
    storage.import(player, sample::player(0).to_json(), time, "import", "").await.unwrap();
    let file = server.file(player, "");
    assert_eq!(Timestamp::try_from(fs::metadata(&file).unwrap().modified().unwrap()).unwrap(), time);

    fs::write(&file, sample::player(1).to_json()).unwrap();
    File::options().write(true).open(&file).unwrap().set_modified(time.try_into().unwrap()).unwrap();
    assert!(named(&storage, "Player1").await.is_empty());
    // Whatever reads the player still sees the file as it is.
    assert_eq!(storage.load(player).await.unwrap().unwrap().document, sample::player(1));
}
