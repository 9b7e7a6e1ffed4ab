//! Homes, requests, warm-ups and cool-downs.

use std::time::Duration;

use wayhold::commands::{CommandSettings, Permissions};
use wayhold::*;

use crate::harness::*;

const SPAWN: [f64; 3] = [0.0, 81.0, 0.0];

fn with(settings: CommandSettings) -> UniverseBuilder {
    server()
        .command_settings(settings)
        .permissions(Permissions::default().grant_default("hytale.*").grant_default("wayhold.command.*"))
}

#[tokio::test(start_paused = true)]
async fn homes_have_a_limit_and_outlive_their_world_and_the_visit() {
    let universe = with(CommandSettings { max_homes: 2, ..Default::default() }).open().await.unwrap();
    let (ada, _) = join(&universe, 0).await;
    for line in ["/sethome", "/tp 5 70 5 --world hub", "/sethome Ada's", "/tp 6 70 6", "/sethome ADA'S", "/home"] {
        say(&universe, &ada, line).await;
    }
    assert!(say(&universe, &ada, "/sethome third").await.starts_with("You can have 2 homes."));
    universe.remove_world("hub").await.unwrap();
    assert!(say(&universe, &ada, "/home ada's").await.starts_with("Not teleported: world not found: hub"));
    assert_eq!(place_of(&ada).await, at("default", SPAWN));
    universe.leave(&ada).await.unwrap();

    let (ada, _) = join(&universe, 0).await;
    assert_eq!(
        say(&universe, &ada, "/homes").await,
        "Your homes: home (0.0 81.0 0.0 in default), Ada's (6.0 70.0 6.0 in hub)"
    );
    universe.add_world(WorldConfig::new("hub")).unwrap();
    say(&universe, &ada, "/delhome").await;
    say(&universe, &ada, "/home").await;
    assert_eq!(place_of(&ada).await, at("hub", [6.0, 70.0, 6.0]));
}

#[tokio::test(start_paused = true)]
async fn every_stored_state_has_exactly_one_of_a_home_that_is_moved_and_renamed() {
    let universe = with(CommandSettings::default()).open().await.unwrap();
    let (ada, _) = join(&universe, 0).await;
    say(&universe, &ada, "/sethome other").await;
    for line in [
        "/sethome a",
        "/tp 5 70 5",
        "/sethome a",
        "/renamehome a other",
        "/renamehome a \u{7}",
        "/renamehome a b",
        "/renamehome b B",
    ] {
        // Saves come between every two steps of the command, as a crash could.
        let saves = async {
            for _ in 0..4 {
                universe.save(&ada).await.unwrap();
                let homes = stored(&universe, 0).await.remove_component::<Homes>().unwrap();
                assert!(homes.names().count() == 2 || line == "/sethome a", "{line}");
            }
        };
        tokio::join!(say(&universe, &ada, line), saves);
    }
    assert!(say(&universe, &ada, "/homes").await.ends_with("B (5.0 70.0 5.0 in default)"));
}

#[tokio::test(start_paused = true)]
async fn a_request_moves_somebody_only_once_it_is_accepted_in_time() {
    let universe = with(CommandSettings::default()).open().await.unwrap();
    let ((ada, _), (bo, bo_client), (cy, _)) =
        (join_as(&universe, 0, "Ada").await, join_as(&universe, 1, "Bo").await, join_as(&universe, 2, "Cy").await);
    say(&universe, &bo, "/tp 5 70 5 --world hub").await;
    for ending in ["expires", "/tpdeny"] {
        say(&universe, &ada, "/tpa Bo").await;
        if ending == "expires" {
            pass(61.0).await
        } else {
            drop(say(&universe, &bo, ending).await)
        }
        assert!(say(&universe, &bo, "/tpaccept").await.starts_with("You have no such request."));
    }
    assert_eq!(bo_client.messages()[0].to_string(), "Ada asks to come to you. Answer with /tpaccept or /tpdeny.");

    say(&universe, &ada, "/tpa Bo").await;
    say(&universe, &cy, "/tpahere Bo").await;
    assert_eq!(say(&universe, &bo, "/tpaccept").await, "Name whom you answer: Ada, Cy.");
    assert_eq!(place_of(&ada).await, at("default", SPAWN));
    say(&universe, &bo, "/tpaccept ada").await;
    say(&universe, &bo, "/tpaccept").await;
    assert_eq!((place_of(&ada).await, place_of(&bo).await), (at("hub", [5.0, 70.0, 5.0]), at("default", SPAWN)));

    say(&universe, &ada, "/tpahere Bo").await;
    universe.leave(&ada).await.unwrap();
    assert!(say(&universe, &bo, "/tpaccept").await.starts_with("You have no such request."));
}

#[tokio::test(start_paused = true)]
async fn only_a_teleport_that_happens_starts_the_cool_down() {
    let (warm_up, cool_down) = (Duration::from_secs(3), Duration::from_secs(60));
    let builder = with(CommandSettings { warm_up, cool_down, ..Default::default() });
    let no_zero = |event: &TeleportEvent| {
        if event.to.as_ref().unwrap().transform.position.x == 0.0 { Err("not there".to_owned()) } else { Ok(()) }
    };
    let universe = builder.systems(|systems| _ = systems.before_teleport(no_zero)).open().await.unwrap();
    let (ada, _) = join(&universe, 0).await;

    let walks = async {
        pass(1.0).await;
        ada.receive(Movement::to([2.0, 81.0, 0.0]));
    };
    assert_eq!(tokio::join!(say(&universe, &ada, "/tp 5 70 5"), walks).0, "Not teleported: it was cancelled by moving");
    assert_eq!(say(&universe, &ada, "/tp 0 70 0").await, "Not teleported: not there");
    assert_eq!(ada.holder().await.unwrap().get_component::<TeleportHistory>(), None);

    let started = universe.now();
    assert_eq!(say(&universe, &ada, "/tp 5 70 5").await, "Teleported Player0 to 5 70 5 in default.");
    assert_eq!((universe.now() - started).as_secs(), 3);
    universe.leave(&ada).await.unwrap();
    let (ada, _) = join(&universe, 0).await;
    assert_eq!(say(&universe, &ada, "/back").await, "Player0 can teleport again in 60 seconds.");
    assert!(say(&universe, commands::Sender::Console, "tp Player0 9 70 9").await.starts_with("Teleported"));
    pass(60.0).await;
    assert!(say(&universe, &ada, "/back").await.starts_with("Teleported"));
}

#[tokio::test(start_paused = true)]
async fn a_warm_up_towards_a_player_who_leaves_still_ends_once() {
    let universe =
        with(CommandSettings { warm_up: Duration::from_secs(3), ..Default::default() }).open().await.unwrap();
    let ((ada, _), (bo, _)) = (join_as(&universe, 0, "Ada").await, join_as(&universe, 1, "Bo").await);
    bo.teleport(Teleport::to([5.0, 70.0, 5.0])).await;
    let leaves = async {
        pass(1.0).await;
        universe.leave(&bo).await.unwrap();
    };
    assert_eq!(tokio::join!(say(&universe, &ada, "/tp Bo"), leaves).0, "Teleported Ada to 5 70 5 in default.");
}

#[tokio::test]
async fn a_misspelled_setting_is_named() {
    let folder = wayhold_testbed::sample::server(0);
    std::fs::write(folder.path().join("config.json"), "{wayhold: {maxhomes: 5, WarmUp: 3}}").unwrap();
    let error = server().folder(folder.path()).open().await.unwrap_err().to_string();
    assert!(error.contains("config.json: Wayhold.WarmUp: there is no such setting"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn whoever_asked_to_travel_hears_why_they_stay() {
    let universe =
        with(CommandSettings { cool_down: Duration::from_secs(60), ..Default::default() }).open().await.unwrap();
    let ((ada, client), (bo, _)) = (join_as(&universe, 0, "Ada").await, join_as(&universe, 1, "Bo").await);
    for (sender, line) in [(&ada, "/tp 5 70 5"), (&ada, "/tpa Bo"), (&bo, "/tpaccept")] {
        say(&universe, sender, line).await;
    }
    assert_eq!(client.messages().pop().unwrap().to_string(), "Ada can teleport again in 60 seconds.");
}

#[tokio::test(start_paused = true)]
async fn the_cool_down_starts_even_if_whoever_accepted_the_request_logs_out() {
    let (warm_up, cool_down) = (Duration::from_secs(3), Duration::from_secs(60));
    let universe = with(CommandSettings { warm_up, cool_down, ..Default::default() }).open().await.unwrap();
    let ((ada, _), (bo, _)) = (join_as(&universe, 0, "Ada").await, join_as(&universe, 1, "Bo").await);
    bo.teleport(Teleport::to([5.0, 70.0, 5.0])).await;
    say(&universe, &ada, "/tpa Bo").await;
    bo.receive(ClientEvent::Chat("/tpaccept".into()));
    pass(1.0).await;
    universe.leave(&bo).await.unwrap();
    pass(3.0).await;

    assert_eq!(place_of(&ada).await, at("default", [5.0, 70.0, 5.0]));
    assert!(say(&universe, &ada, "/back").await.starts_with("Ada can teleport again in"));
}
