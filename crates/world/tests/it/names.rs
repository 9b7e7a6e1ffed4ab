use std::collections::HashSet;

use wayhold_document::Value;
use wayhold_world::*;

use crate::stage::*;

#[test]
fn names_match_exactly_when_their_lower_case_does() {
    // With the letters whose lower case is ASCII, is longer, or depends on the place in the word.
    let letters: Vec<char> = "aAkK\u{212a}iI\u{130}\u{307}ßẞΣσς_".chars().collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut spelling = || -> String { (0..rng.usize(..3)).map(|_| letters[rng.usize(..letters.len())]).collect() };
    for _ in 0..20_000 {
        let [first, second] = [spelling(), spelling()];
        let order = first.to_lowercase().cmp(&second.to_lowercase());
        let names = [Name::new(&*first), Name::new(&*second)];
        assert_eq!(names[0].cmp(&names[1]), order, "{names:?}");
        assert_eq!([Name::same(&first, &second), names[0] == names[1], names[0] == second], [order.is_eq(); 3]);
        assert_eq!(HashSet::from(names).len() == 1, order.is_eq());
    }
}

#[test]
fn a_name_is_stored_as_it_was_spelled() {
    let stored = Value::from_typed(&Name::new("Lobby")).unwrap();
    assert_eq!(stored, "Lobby".into());
    assert_eq!(stored.to_typed::<Name>().unwrap().as_str(), "Lobby");
    assert_eq!(Name::find("lobby", ["LOBBY", "lobby"]), Some("lobby"));
    assert_eq!(Name::find("Lobby", ["LOBBY", "lobby"]), Some("LOBBY"));
}

#[test]
fn a_server_is_the_same_in_any_letter_case() {
    let worlds = StoredWorlds::new("default", []);
    let mut player = sample_holder(0);
    let position = player.position();
    for server in ["Lobby", "lobby", "games", "LOBBY"] {
        player.enter_server(server, None, &worlds).unwrap();
        assert_eq!(player.server(), Some(server));
        assert_eq!(player.position(), if server == "games" { None } else { position });
    }

    let mut stage = Stage::new();
    let actor = stage.join_as(player);
    let outcome = stage.teleport(&actor, Teleport::to([1.0, 70.0, 1.0]).on_server("Lobby"));
    assert!(matches!(outcome, TeleportOutcome::Arrived(_)), "{outcome:?}");
}
