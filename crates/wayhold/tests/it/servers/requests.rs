//! Teleport requests between servers.

use jiff::Timestamp;
use wayhold::commands::CommandSettings;
use wayhold::storage::WallClock;

use super::*;

/// Ada (player 0) is on `a`, which has these settings, and Bo (player 1) is on `b` at X = 9.
struct Pair {
    a: Server,
    b: Server,
    ada: (PlayerRef, MockClient),
    bo: (PlayerRef, MockClient),
}

async fn pair(settings: CommandSettings) -> Pair {
    let database = Arc::new(MemoryBackend::new());
    let clock = WallClock::starting_at(Timestamp::now());
    let open = async |name| {
        let cable = Tap::on(database.clone());
        let storage = Storage::new(cable.clone(), Options { clock: clock.clone(), ..Options::default() });
        let permissions = Permissions::default().grant_default("wayhold.command.*");
        let builder = server().storage(storage).server_name(name).permissions(permissions);
        let universe = builder.command_settings(settings.clone()).open().await.unwrap();
        universe.advertise(name, 5520).await.unwrap();
        Server { universe, cable }
    };
    let (a, b) = (open("a").await, open("b").await);
    Pair { ada: a.host(0, 1.0).await, bo: b.host(1, 9.0).await, a, b }
}

impl Pair {
    async fn ada_says(&self, line: &str) -> String {
        say(&self.a.universe, &self.ada.0, line).await
    }

    async fn bo_says(&self, line: &str) -> String {
        say(&self.b.universe, &self.bo.0, line).await
    }
}

async fn heard(client: &MockClient) -> Vec<String> {
    pass(1.0).await;
    client.messages().iter().map(Message::to_string).collect()
}

const NO_REQUEST: &str = "You have no such request. It may have expired.";

#[tokio::test(start_paused = true)]
async fn an_accepted_request_takes_the_asker_to_where_the_other_stands_now() {
    let pair = pair(CommandSettings::default()).await;
    assert_eq!(pair.ada_says("/tpa player1").await, "Player1 has 60 seconds to answer.");
    assert_eq!(pair.ada_says("/tpa player1").await, "Player1 has not answered your last request yet.");
    assert_eq!(heard(&pair.bo.1).await, ["Player0 asks to come to you. Answer with /tpaccept or /tpdeny."]);

    pair.bo.0.teleport(Teleport::to([12.0, 70.0, 0.0])).await;
    assert_eq!(pair.bo_says("/tpaccept").await, "You accepted the request of Player0.");
    let (ada, _) = pair.b.receive(0, &pair.ada.1).await;
    assert_eq!(place_of(&ada).await, in_hub(12.0));
    assert_eq!(heard(&pair.ada.1).await[0], "Player1 accepted your request.");
    assert_eq!(pair.bo_says("/tpaccept").await, NO_REQUEST);
}

#[tokio::test(start_paused = true)]
async fn an_accepted_invitation_brings_the_other_player_over() {
    let pair = pair(CommandSettings::default()).await;
    pair.ada_says("/tpahere Player1").await;
    pair.bo_says("/tpaccept").await;
    pass(0.5).await;
    let (bo, _) = pair.a.receive(1, &pair.bo.1).await;
    assert_eq!(place_of(&bo).await, in_hub(1.0));
    assert_eq!(heard(&pair.ada.1).await, ["Player1 accepted your request."]);
}

#[tokio::test(start_paused = true)]
async fn a_request_between_servers_ends_by_denial_by_time_and_by_logging_out() {
    let pair = pair(CommandSettings::default()).await;
    pair.ada_says("/tpa Player1").await;
    assert_eq!(pair.bo_says("/tpdeny").await, "You declined the request of Player0.");
    assert_eq!(heard(&pair.ada.1).await, ["Player1 declined your request."]);

    pair.ada_says("/tpa Player1").await;
    pass(61.0).await;
    assert_eq!(pair.bo_says("/tpaccept").await, NO_REQUEST);

    pair.ada_says("/tpa Player1").await;
    pair.a.universe.leave(&pair.ada.0).await.unwrap();
    pass(0.1).await;
    let _back = join(&pair.a.universe, 0).await;
    assert_eq!(pair.bo_says("/tpaccept").await, NO_REQUEST);
}

#[tokio::test(start_paused = true)]
async fn askers_from_two_servers_must_be_told_apart() {
    let pair = pair(CommandSettings::default()).await;
    let (cy, _) = pair.b.host(2, 3.0).await;
    assert!(pair.ada_says("/tpa Player").await.starts_with("Player could be"));
    pair.ada_says("/tpa Player1").await;
    say(&pair.b.universe, &cy, "/tpa Player1").await;
    assert_eq!(pair.bo_says("/tpaccept").await, "Name whom you answer: Player0, Player2.");
    assert_eq!(pair.bo_says("/tpaccept player2").await, "Teleported Player2 to 9 70 0 in hub.");
}

#[tokio::test(start_paused = true)]
async fn a_request_outlasts_a_change_of_server() {
    let pair = pair(CommandSettings::default()).await;
    let (cy, _) = pair.a.host(2, 3.0).await;
    pair.ada_says("/tpa Player2").await;
    let _trip = pair.ada.0.teleport(to_b());
    let (_, client) = pair.b.receive(0, &pair.ada.1).await;
    pass(1.0).await;

    say(&pair.a.universe, &cy, "/tpaccept").await;
    let (ada, _) = pair.a.receive(0, &client).await;
    assert_eq!(place_of(&ada).await, in_hub(3.0));
}

#[tokio::test(start_paused = true)]
async fn the_traveller_warms_up_on_their_own_server_and_the_cool_down_follows_them() {
    let (warm_up, cool_down) = (Duration::from_secs(3), Duration::from_secs(60));
    let pair = pair(CommandSettings { warm_up, cool_down, ..Default::default() }).await;
    pair.ada_says("/tpa Player1").await;
    pair.bo_says("/tpaccept").await;
    pass(1.0).await;
    pair.ada.0.receive(Movement::to([4.0, 70.0, 0.0]));
    assert_eq!(
        heard(&pair.ada.1).await[1..],
        ["Stand still for 3 seconds.", "Not teleported: it was cancelled by moving"]
    );

    pair.ada_says("/tpa Player1").await;
    pair.bo_says("/tpaccept").await;
    pass(3.5).await;
    let (ada, _) = pair.b.receive(0, &pair.ada.1).await;
    pass(1.0).await;
    assert!(say(&pair.b.universe, &ada, "/server a").await.starts_with("Player0 can teleport again in 5"));
}

#[tokio::test(start_paused = true)]
async fn an_answer_arrives_though_the_other_players_world_is_slow_to_say_where_they_stand() {
    let pair = pair(CommandSettings::default()).await;
    pair.ada_says("/tpa Player1").await;
    pair.bo.0.remove_from_store().await.unwrap();
    let returns = async {
        pass(2.0).await;
        pair.b.universe.world("hub").unwrap().add_player(&pair.bo.0, None).await;
    };
    tokio::join!(pair.bo_says("/tpaccept"), returns);
    pair.b.receive(0, &pair.ada.1).await;
}
