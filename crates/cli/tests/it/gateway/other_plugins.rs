//! Not every load is a login.

use futures_util::future::try_join_all;
use wayhold::Document;
use wayhold_needs::needs;
use wayhold_testbed::sample;

use super::host::{Host, LATER, SERVER};
use super::process::{Gateway, with_coins};
use crate::binary::wait_until;

#[needs(java, postgres)]
#[test]
fn a_copy_takes_no_lease_and_is_saved_only_over_the_revision_that_it_came_from() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "copy");
    assert_eq!(gateway.owner(ada), None);
    host.does(ada, "edit-copy save-copy edit-copy save-copy confirm edit-copy save-copy confirm");
    assert_eq!(gateway.coins(ada), 3);

    host.does(ada, "login earn earn");
    host.fails(ada, "edit-copy save-copy confirm", "is online on lobby");
    host.does(ada, "quit");
    gateway.await_release(ada);
    host.fails(ada, "save-copy confirm", "storage is at revision");
    assert_eq!(gateway.coins(ada), 5);

    host.fails(ada, "clone save-copy confirm", "kept in history");
    assert_eq!((gateway.coins(ada), gateway.refused(ada)), (5, vec![4]), "a holder from nowhere names no revision");
}

#[needs(java, postgres)]
#[test]
fn a_copy_of_an_online_player_neither_ends_their_visit_nor_undoes_their_saves() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    assert_eq!(host.does(ada, "login earn save copy"), "1", "a load comes after the saves before it");
    host.fails(ada, "earn earn save edit-copy save-copy confirm", "storage is at revision");
    host.fails(ada, "remove", "is online on lobby");
    assert_eq!(gateway.coins(ada), 3);

    assert_eq!(host.does(ada, "earn reset coins"), "3");
    assert_eq!(host.does(ada, "earn earn quit login"), "5");
}

#[needs(java, postgres)]
#[test]
fn a_plugin_can_edit_a_player_who_is_connecting() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    assert_eq!(host.does(ada, "connect copy edit-copy save-copy load enter coins"), "1");
    assert_eq!(host.does(ada, "earn save confirm dismissed"), "no");
    assert_eq!(gateway.coins(ada), 2);
}

#[needs(java, postgres)]
#[test]
fn updates_that_nobody_waits_for_all_count() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::of_build(LATER, &gateway, "lobby"));
    host.does(ada, &["update"; 20].join(" "));
    wait_until("all are stored", || gateway.coins(ada) == 20);
    assert_eq!(gateway.owner(ada), None);

    assert_eq!(host.does(ada, "remove listed"), "false");
    assert_eq!(host.does(ada, "update confirm listed"), "true");
    assert_eq!(gateway.coins(ada), 1);
}

#[needs(java, postgres)]
#[test]
fn editing_every_player_at_once_takes_no_thread_for_each() {
    let (gateway, players) = (Gateway::start(), (0..200).map(sample::uuid));
    let penniless = with_coins(Document::new(), 0);
    gateway
        .with_storage(async |it| try_join_all(players.clone().map(|player| it.save(player, penniless.clone()))).await);

    let threads = Host::start(&gateway, "lobby").does(SERVER, "edit-everybody");
    assert!(threads.parse::<usize>().unwrap() < 100, "{threads} threads");
    assert!(players.into_iter().all(|player| gateway.coins(player) == 1));
}

#[needs(java, postgres)]
#[test]
fn a_player_keeps_the_name_of_their_login_whatever_a_mod_shows_above_them() {
    let gateway = Gateway::start();
    let (ada, mut host) = (gateway.add_player(0), Host::start(&gateway, "lobby"));
    host.does(ada, "name:Ada login nameplate:Dragon");
    let is_found = || gateway.with_storage(async |storage| storage.named("ada").await).len() == 1;
    wait_until("a save has the name", || {
        host.does(ada, "earn save confirm");
        is_found()
    });
    host.does(ada, "quit");
    gateway.await_release(ada);
    assert!(is_found());
}
