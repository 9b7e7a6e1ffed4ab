//! Finding the player who is meant.

use wayhold::Uuid;
use wayhold::change::Change;
use wayhold::player::Search;
use wayhold::testing::join;
use wayhold_operator::{Delivery, OperatorError};
use wayhold_testbed::sample;

use crate::harness::{gems, gems_of, host, operator, send};

#[tokio::test]
async fn a_new_name_finds_the_player_and_a_newcomer_with_the_old_one_is_never_taken_for_them() {
    let server = sample::server(1);
    let (operator, universe) = (operator(&server).await, host(&server).await);
    let visit = async |index, name| {
        let (player, _client) = join(&universe, sample::uuid(index), name).await.unwrap();
        universe.leave(&player).await.unwrap();
    };
    send(&operator, 0, gems(5), Delivery::default()).await;
    visit(1, "Player0").await;
    assert!(matches!(operator.players().resolve("player0").await, Err(OperatorError::AmbiguousPlayer { .. })));
    visit(0, "Renamed").await;
    assert_eq!(operator.players().resolve("renamed").await.unwrap(), sample::uuid(0));
    assert_eq!(operator.players().resolve("player0").await.unwrap(), sample::uuid(1));
    assert_eq!((gems_of(&operator, 0).await, gems_of(&operator, 1).await), (5, 0));
}

#[tokio::test]
async fn pages_of_a_search_hold_every_match_once() {
    let server = sample::server(25);
    let (operator, mut after, mut names) = (operator(&server).await, None, Vec::new());
    loop {
        let page = operator.players().page(after, 4, &Search::new("YER1")).await.unwrap();
        names.extend(page.players.into_iter().filter_map(|entry| entry.name));
        let Some(next) = page.next else { break };
        after = Some(next);
    }
    names.sort();
    assert_eq!(names, [1].into_iter().chain(10..20).map(sample::name).collect::<Vec<_>>());
}

#[tokio::test]
async fn the_start_of_a_uuid_names_a_player_unless_it_is_too_short() {
    let server = sample::server(2);
    let (operator, uuid) = (operator(&server).await, sample::uuid(1).to_string().to_uppercase());
    assert_eq!(operator.players().resolve(&uuid[..8]).await.unwrap(), sample::uuid(1));
    assert!(matches!(operator.players().resolve(&uuid[..7]).await, Err(OperatorError::UnknownPlayer { .. })));
}

#[tokio::test]
async fn the_start_of_a_uuid_is_read_with_or_without_dashes_and_may_be_ambiguous() {
    let server = sample::server(1);
    let operator = operator(&server).await;
    let lowest = Uuid::nil();
    let twins = [0xabcd_ef01_0000_u128, 0xabcd_ef01_ffff].map(|start| Uuid::from_u128(start << 80));
    let neighbours = [(0xabcd_ef01_u128 << 96) - 1, 0xabcd_ef02 << 96].map(Uuid::from_u128);
    for player in twins.into_iter().chain(neighbours).chain([lowest, Uuid::max()]) {
        operator.storage().save(player, sample::player(1)).await.unwrap();
    }

    let resolve = |text| operator.players().resolve(text);
    assert_eq!(resolve("abcdef01-f").await.unwrap(), twins[1]);
    assert_eq!(resolve("ABCDEF01F").await.unwrap(), twins[1]);
    assert_eq!(resolve("abcdef010").await.unwrap(), twins[0]);
    assert_eq!(resolve("00000000").await.unwrap(), lowest);
    assert_eq!(resolve("ffffffff").await.unwrap(), Uuid::max());
    let ambiguous = resolve("abcdef01").await;
    assert!(matches!(ambiguous, Err(OperatorError::AmbiguousPlayer { players, .. }) if players == twins));
    for nobody in ["--------", "+bcdef01", "abcdef03", "", "éééééééé", &"0".repeat(33)] {
        let found = operator.players().resolve(nobody).await;
        assert!(matches!(found, Err(OperatorError::UnknownPlayer { .. })), "{nobody}");
    }
}

#[tokio::test]
async fn a_name_wins_over_the_start_of_a_uuid() {
    let server = sample::server(1);
    let operator = operator(&server).await;
    let start = &sample::uuid(0).to_string()[..8];
    let mut namesake = sample::player(1);
    namesake.set_at("Components.Nameplate.Text", start).unwrap();
    operator.storage().save(sample::uuid(1), namesake).await.unwrap();
    assert_eq!(operator.players().resolve(start).await.unwrap(), sample::uuid(1));
}

#[tokio::test]
async fn a_removed_player_is_found_by_name_and_uuid_but_never_in_place_of_a_present_one() {
    let server = sample::server(1);
    let operator = operator(&server).await;
    send(&operator, 0, Change::Remove, Delivery::default()).await;
    for text in ["PLAYER0".to_owned(), sample::uuid(0).simple().to_string()] {
        assert_eq!(operator.players().resolve(&text).await.unwrap(), sample::uuid(0));
    }
    operator.storage().save(sample::uuid(1), sample::player(0)).await.unwrap();
    assert_eq!(operator.players().resolve("player0").await.unwrap(), sample::uuid(1));
}

#[test]
fn a_search_matches_any_start_of_a_uuid_from_four_digits_and_no_other_uuid() {
    let mut random = fastrand::Rng::with_seed(13);
    for _ in 0..2000 {
        let uuid = Uuid::from_u128(random.u128(..));
        let digits = random.usize(1..=32);
        let text = uuid.simple().to_string()[..digits].to_uppercase();
        // Differs in one bit, which may or may not be among those that were typed.
        let other = Uuid::from_u128(uuid.as_u128() ^ (1 << random.u32(..128)));
        for player in [uuid, other] {
            let expected = digits >= 4 && player.simple().to_string().to_uppercase().starts_with(&text);
            assert_eq!(Search::new(&text).matches(player, ""), expected, "{text} and {player}");
        }
    }
}
