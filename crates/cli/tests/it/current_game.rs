//! Folders and players as the game writes them from 0.5 to 0.7.

use std::fs;

use serde_json::{Value as Json, json};
use tempfile::TempDir;
use uuid::Uuid;
use wayhold::Value;
use wayhold::player::full_path;
use wayhold_needs::needs;
use wayhold_testbed::{files_in, locate, sample};

use crate::binary::{At, list};

const WORLDS: &str = "Player.PlayerData.PerWorldData";

/// A server whose one player has these values.
fn server_with(values: &[(&str, &str)]) -> TempDir {
    let server = sample::server(0);
    save(&server, values);
    server
}

/// The game saves the player.
fn save(server: &TempDir, values: &[(&str, &str)]) {
    let mut player = sample::split_player(0);
    player.remove_at(&full_path("DisplayName"));
    for (path, value) in [("Player.PlayerData.World", r#""default""#), (WORLDS, "{}")].iter().chain(values) {
        player.set_at(&full_path(path), value.parse::<Value>().unwrap()).unwrap();
    }
    fs::write(At(server.path()).file(sample::uuid(0)), player.to_json()).unwrap();
}

fn write(server: &TempDir, name: &str, text: impl AsRef<[u8]>) {
    let path = server.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn read(server: &TempDir, name: &str) -> Json {
    serde_json::from_slice(&fs::read(server.path().join(name)).unwrap()).unwrap()
}

/// The player's world and X.
fn place(at: At<'_>) -> (String, f64) {
    let shown = at.json("show Player0");
    (shown["world"].as_str().unwrap().to_owned(), shown["position"]["x"].as_f64().unwrap())
}

fn problems(at: At<'_>) -> Vec<String> {
    list(&at.run("check --json").json()).iter().map(|found| found["problem"].as_str().unwrap().to_owned()).collect()
}

fn bed(name: &str, x: f64) -> String {
    format!(
        r#"{{BlockPosition: {{X: 1, Y: 70, Z: 1}}, RespawnPosition: {{X: {x:?}, Y: 71.0, Z: 1.5}}, Name: "{name}"}}"#
    )
}

#[test]
fn beds_deaths_and_last_places_are_destinations() {
    let death = |x: u32, day: u32| format!("{{MarkerId: 'm', Transform: {{X: {x}.0, Y: 60.0, Z: 0.0}}, Day: {day}}}");
    let worlds = format!(
        "{{hub: {{RespawnPoints: [{}, {}], DeathPositions: [{}, {}], LastPosition: {{X: 33.0, Y: 64.0, Z: 0.0}}}}, \
         mines: {{DeathPositions: [{}]}}}}",
        bed("cabin", 10.5),
        bed("Mine", 900.5),
        death(1, 2),
        death(2, 9),
        death(3, 4)
    );
    let server = server_with(&[(WORLDS, &worlds)]);
    let at = At(server.path());
    let homes = at.json("homes Player0");
    assert_eq!(
        list(&homes).iter().map(|home| [&home["name"], &home["owner"]]).collect::<Vec<_>>(),
        [["cabin", "bed"], ["Mine", "bed"]]
    );

    let spawn = sample::SPAWN[0];
    for (words, world, x) in [
        ("--home mine", "hub", 900.5),
        ("--home", "hub", 10.5),
        ("--death", "hub", 2.0),
        ("--death --world mines", "mines", 3.0),
        ("--world hub", "hub", 33.0),
        ("--world mines", "mines", spawn),
    ] {
        save(&server, &[(WORLDS, &worlds)]);
        at.ok(&format!("tp Player0 {words}"));
        assert_eq!(place(at), (world.to_owned(), x), "{words}");
    }
    at.fails("tp Player0 --home hut", "cabin, Mine");
    at.fails("tp Player0 --death --world default", "no death");
}

#[test]
fn a_rescue_takes_the_usable_entry_of_a_return_stack_and_empties_that() {
    let entry =
        |world: Uuid, x: u32| format!("{{World: {}, ReturnPoint: {{X: {x}.0, Y: 70.0, Z: 0.0}}}}", Value::from(world));
    let (home, gone) = (entry(sample::world_uuid("hub"), 12), entry(Uuid::from_u128(7), 99));
    let spawn = sample::SPAWN[0];
    for (stack, x) in
        [(format!("[{home}, {gone}]"), 12.0), (format!("[{gone}, 5, {home}]"), 12.0), ("[{Other: 1}]".into(), spawn)]
    {
        let instance = format!("{{ReturnStack: {stack}}}");
        let server = server_with(&[("Player.PlayerData.World", "'instance-1'"), ("Instance", &instance)]);
        write(&server, "config.json", "{Defaults: {World: 'hub'}}");
        let at = At(server.path());
        at.ok("check --repair");
        assert_eq!((place(at), at.json("show Player0 Instance")), (("hub".to_owned(), x), json!({"ReturnStack": []})));
    }
}

#[test]
fn tp_and_check_agree_on_what_is_below_a_world() {
    let server = server_with(&[]);
    let at = At(server.path());
    write(&server, "universe/worlds/deep/config.json", "{ChunkStorage: {Type: 'RocksDb'}}");
    for (world, y, is_inside) in
        [("hub", 0, true), ("hub", -20, false), ("hub", -99, false), ("deep", -20, true), ("deep", -999, true)]
    {
        assert_eq!(at.run(&format!("tp Player0 1 {y} 1 --world {world}")).code == Some(0), is_inside, "{world} {y}");
        save(
            &server,
            &[("Player.PlayerData.World", &format!("'{world}'")), ("Transform.Position.Y", &format!("{y}.0"))],
        );
        assert_eq!(problems(at).is_empty(), is_inside, "{world} {y}");
    }
}

#[test]
fn a_teleporters_warp_is_marked_and_goes_only_with_a_yes() {
    let server = sample::server(0);
    let at = At(server.path());
    write(
        &server,
        "universe/warps.json",
        "{Warps: [{Id: 'Tower', World: 'hub', X: 0, Y: 9, Z: 0, Creator: '*Teleporter'}]}",
    );
    assert!(at.ok("warps").contains("teleporter"));
    at.fails("warps remove tower", "a teleporter block made it");
    at.fails("warps set tower 1 2 3", "a teleporter block made it");
    assert_eq!(at.json("warps")[0]["owner"], "teleporter");
    at.ok("warps remove tower --yes");
    assert_eq!(at.json("warps"), json!([]));
}

#[test]
fn a_player_is_found_by_the_name_that_a_mod_has_decorated() {
    let server = server_with(&[]);
    let at = At(server.path());
    at.ok("pin Player0");
    for level in [12, 13] {
        save(&server, &[("Nameplate.Text", &format!("'Lv. {level} Player0'"))]);
        assert_eq!(at.json("show player0")["name"], "Player0");
        at.ok(&format!("pin Lv.§{level}§Player0"));
    }
    save(&server, &[("Nameplate.Text", "'Player0_b'")]);
    at.fails("show Player0", "no player is named");

    let never_seen =
        server_with(&[("Nameplate.Text", "'[VIP] Ada'"), ("DisplayName", "{DisplayName: {RawText: 'Ada'}}")]);
    At(never_seen.path()).ok("show Ada");
    save(&never_seen, &[("Nameplate.Text", "'[VIP] Ada'")]);
    At(never_seen.path()).fails("show Ada", "[VIP] Ada");
}

#[test]
fn check_finds_what_leads_nowhere_and_every_file_that_cannot_be_read() {
    let server = server_with(&[(WORLDS, &format!("{{old: {{RespawnPoints: [{}]}}}}", bed("cabin", 1.0)))]);
    let at = At(server.path());
    at.ok("homes Player0 set base 1 70 1 --world mines");
    at.ok("warps set Market 1 70 1 --world mines");
    fs::remove_dir_all(server.path().join("universe/worlds/mines")).unwrap();
    write(&server, "config.json", "{Version: 5, Wayhold: {MaxHomes: 'many'}}");
    for name in ["permissions.json", "bans.json", "whitelist.json", "mods/Wayhold_Storage/commands.json"] {
        write(&server, name, "{");
    }
    let found = problems(at);
    let expected = [
        "home base",
        "bed cabin",
        "permissions.json",
        "bans.json",
        "whitelist.json",
        "MaxHomes",
        "commands.json",
        "warp Market",
        "newer game",
    ];
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(found, word)| found.contains(word)),
        "{found:#?}"
    );
}

#[test]
fn check_says_once_that_players_are_of_a_newer_game() {
    let server = server_with(&[("Player.Version", "6")]);
    let expected = "1 of the players' files are of a newer game than Wayhold knows: Player.Version is 6, not 5";
    assert_eq!(problems(At(server.path())), [expected]);
}

#[test]
fn rekey_carries_permissions_bans_and_the_whitelist_along_and_names_the_mods_files() {
    let (old, new) = (sample::uuid(0), Uuid::from_u128(0xabc));
    let early_ban = |target| json!([{"type": "infinite", "target": target, "by": old}]);
    let later_ban = |target| json!([{"Target": target, "Metadata": {"Kept": 1}}]);
    for is_early in [true, false] {
        let server = sample::server(1);
        let at = At(server.path());
        let bans = if is_early { early_ban(old) } else { json!({"Version": 1, "Bans": later_ban(old)}) };
        write(&server, "bans.json", bans.to_string());
        write(&server, "whitelist.json", json!({"enabled": true, "list": [old]}).to_string());
        let users = json!({old: {"groups": ["hytale:Admin"]}, new: {"groups": ["Guest"], "permissions": ["a.b"]}});
        write(&server, "permissions.json", json!({"users": users}).to_string());
        write(&server, "mods/Bank/accounts.json", format!("{{Owner: {}}}", Value::from(old)));
        write(&server, &format!("mods/Quests/{old}.dat"), "");
        write(&server, "mods/Quests/other.json", sample::uuid(1).to_string());

        let before = files_in(server.path());
        at.ok(&format!("rekey Player0 {new} --dry-run"));
        assert!(files_in(server.path()) == before);
        let warnings = at.json(&format!("rekey Player0 {new}"))["warnings"].to_string();
        assert!(warnings.contains(&format!("in mods/Bank/accounts.json, mods/Quests/{old}.dat\"")), "{warnings}");
        let users = json!({new: {"groups": ["hytale:Admin", "Guest"], "permissions": ["a.b"]}});
        assert_eq!(read(&server, "permissions.json"), json!({"users": users}));
        assert_eq!(read(&server, "whitelist.json"), json!({"enabled": true, "list": [new]}));
        let (found, expected) = match is_early {
            true => (read(&server, "bans.json"), [early_ban(old), early_ban(new)]),
            false => (read(&server, "bans.json")["Bans"].take(), [later_ban(old), later_ban(new)]),
        };
        assert_eq!(found, json!([expected[0][0], expected[1][0]]));
    }
}

#[test]
fn rekey_moves_nobody_while_their_ban_cannot_be_read() {
    let server = sample::server(1);
    write(&server, "bans.json", "[{target: 5}]");
    At(server.path()).fails(&format!("rekey Player0 {}", Uuid::from_u128(2)), "bans.json");
    assert_eq!(At(server.path()).json("list")[0]["uuid"], json!(sample::uuid(0)));
}

#[test]
fn commands_find_the_server_from_one_level_up_and_serve_sets_up_no_other_folder() {
    let download = tempfile::tempdir().unwrap();
    let at = At(download.path());
    write(&download, "Assets.zip", "");
    at.fails("serve", "is not empty (Assets.zip is in it)");
    assert_eq!(files_in(download.path()).len(), 1);

    sample::write_server(&download.path().join("Server"), 2);
    assert_eq!(list(&at.json("list")).len(), 2);
    at.ok("tp Player0 5 80 5");
    assert_eq!(place(At(&download.path().join("Server"))).1, 5.0);
}

#[needs(game_files)]
#[test]
fn the_samples_of_the_present_game_have_only_the_problem_that_they_were_given() {
    let found = problems(At(&locate::game_files().join("current/server")));
    assert!(matches!(&found[..], [stranded] if stranded.starts_with("stranded in the missing world")), "{found:#?}");
}

#[test]
fn a_name_is_learned_from_a_backup_and_follows_a_rekey() {
    let server = server_with(&[("Nameplate.Text", "'Lv. 3 Player0'")]);
    let at = At(server.path());
    let backup = sample::server(1);
    at.ok(&format!("import {} --history-only --date 2026-01-01", crate::binary::word(backup.path())));
    at.ok(&format!("rekey Player0 {}", Uuid::from_u128(9)));
    assert_eq!(at.json("show Player0")["uuid"], json!(Uuid::from_u128(9)));
}

#[test]
fn a_spawn_with_no_height_is_left_to_the_game() {
    let server = server_with(&[]);
    let config = "{SpawnProvider: {Id: 'Global', SpawnPoint: {X: 1.0, Y: -2147483648.0, Z: 1.0}}}";
    write(&server, "universe/worlds/default/config.json", config);
    At(server.path()).ok("tp Player0 --spawn");
    assert_eq!(At(server.path()).json("show Player0")["position"], Json::Null);
}

#[test]
fn without_the_worlds_a_repair_moves_nobody_for_being_low() {
    let server = server_with(&[("Transform.Position.Y", "-500.0")]);
    let at = At(server.path());
    fs::remove_dir_all(server.path().join("universe/worlds")).unwrap();
    assert!(at.run("check --repair").out.contains("unless that is cubic"));
    assert_eq!(at.json("show Player0")["position"]["y"], -500.0);
}

#[test]
fn check_finds_a_home_that_tp_would_refuse() {
    let server = server_with(&[]);
    let at = At(server.path());
    at.ok("homes Player0 set pit 0 -10 0");
    at.fails("tp Player0 --home pit", "below the world");
    assert_eq!(problems(at), ["their home pit is below the world default"]);
}
