//! What a stock server's own folder and plugin tell of its terrain and its items.

use std::fs;

use wayhold_needs::needs;
use wayhold_sample_worlds::World;

use super::host::{LATER, SERVER};
use super::own_files::own_file;
use super::own_gateway::with_only_the_jar;
use crate::binary::{At, list, wait_until};

#[needs(java)]
#[test]
fn an_online_player_is_not_sent_into_rock_and_gifts_go_by_the_servers_own_items() {
    let mut host = with_only_the_jar(LATER);
    let folder = host.folder.clone();
    let at = At(folder.path());
    // The stand-in's own ground is at this height too.
    World::flat(0..32, 0..32, 63).write(host.path("universe/worlds/default"));
    fs::write(host.path("items.txt"), "Mod_Ruby,=Big Ruby,5,0\nMod_Axe,untranslated,1,70\n").unwrap();
    let ada = own_file(&host, 0, "json", 7);
    host.does(ada, "start login go:default move:1,64,1");
    wait_until("the items are listed", || at.run("give Player0 Mod_Rubby -n").code == Some(1));

    at.fails("tp Player0 10 5 5", "the destination is in Rock_Stone; the nearest safe spot is 10.5 64 5.5");
    assert_eq!(host.place_of(ada), "default 1 64 1");
    at.ok("tp Player0 10 5 5 --safe");
    assert_eq!(host.place_of(ada), "default 10.5 64 5.5");

    at.ok("give Player0 big§ruby 7");
    host.does(ada, "quit");
    host.does(SERVER, "shutdown");
    at.fails("give Player0 Mod_Ax --yes", "did you mean Mod_Axe");
    at.ok("give Player0 Mod_Axe --yes");
    let shown = at.json("show Player0");
    let gifts = list(&shown["items"]).iter().filter(|stack| stack["id"].as_str().unwrap().starts_with("Mod_"));
    let gifts: Vec<_> = gifts.map(|stack| format!("{} {}", stack["quantity"], stack["max_durability"])).collect();
    assert_eq!(gifts, ["5 0.0", "2 0.0", "1 70.0"]);
}
