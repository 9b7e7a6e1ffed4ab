//! Players who are connected, but in no world.

use std::time::Duration;

use wayhold_world::*;

use crate::stage::*;

const X: [f64; 3] = [10.0, 70.0, 10.0];

fn detached() -> (Stage, Actor) {
    let mut stage = Stage::new();
    let actor = stage.join();
    actor.player.remove_from_store();
    stage.run();
    (stage, actor)
}

#[test]
fn a_teleport_ends_at_its_deadline_and_does_not_happen_later() {
    let (mut stage, actor) = detached();
    let before = stage.document(&actor);
    let trip = actor.player.teleport(Teleport::to(X).with_deadline(Duration::from_secs(5)).recorded_as("never"));
    stage.pass(4);
    assert!(trip.outcome().is_none() && stage.store("default").needs_ticks());
    stage.pass(1);
    assert_eq!(trip.outcome(), Some(TeleportOutcome::Failed(TeleportError::TimedOut)));
    assert!(!stage.store("default").needs_ticks());

    actor.player.enter();
    stage.settle(&actor);
    assert_eq!(stage.document(&actor), before);
}

#[test]
fn the_time_spent_in_no_world_counts_towards_the_deadline() {
    let (mut stage, actor) = detached();
    let trip = actor.player.teleport(Teleport::to(X).with_deadline(Duration::from_secs(5)));
    stage.pass(4);
    actor.player.enter();
    stage.pass(1);
    assert!(matches!(trip.outcome(), Some(TeleportOutcome::Unconfirmed(_, Silence::TimedOut))));
}

#[test]
fn a_teleport_that_had_landed_ends_at_its_deadline_too() {
    for world in ["default", "hub"] {
        let mut stage = Stage::new();
        let actor = stage.join();
        let trip = actor.player.teleport(Teleport::to(X).in_world(world));
        actor.player.remove_from_store();
        stage.pass(29);
        assert_eq!(trip.outcome(), None);
        stage.pass(1);
        assert!(matches!(trip.outcome(), Some(TeleportOutcome::Unconfirmed(_, Silence::TimedOut))));
        assert!(actor.player.is_connected());
    }
}

#[test]
fn a_teleport_that_was_waiting_when_the_player_left_is_not_in_their_last_state() {
    let (mut stage, mut actor) = detached();
    let before = stage.document(&actor);
    let trip = actor.player.teleport(Teleport::to(X).in_world("hub").recorded_as("never"));
    actor.player.disconnect("bye");
    assert_eq!(trip.outcome(), Some(TeleportOutcome::Failed(TeleportError::EntityGone)));

    let actor = stage.join_as(actor.departure.try_take().unwrap().unwrap().unwrap());
    assert_eq!(stage.document(&actor), before);
}

#[test]
fn a_task_does_not_wait_for_ever() {
    let (mut stage, actor) = detached();
    let mut early = actor.player.execute(|store, entity| store.add_component(entity, "early"));
    stage.pass(20);
    let mut late = actor.player.execute(|store, entity| store.get_component::<&str>(entity).copied());
    stage.pass(10);
    assert_eq!(early.try_take(), Some(Err(TaskError::NotInWorld)));

    actor.player.enter();
    stage.run();
    assert_eq!(late.try_take(), Some(Ok(None)));
}

#[test]
fn nothing_waits_once_the_worlds_have_stopped() {
    let (mut stage, actor) = detached();
    let before = actor.player.teleport(Teleport::to(X));
    stage.run();
    stage.worlds.stop("Restarting".into());
    stage.run();
    let after = actor.player.teleport(Teleport::to(X));
    assert!([before, after].iter().all(|trip| matches!(trip.outcome(), Some(TeleportOutcome::Failed(_)))));
}

#[test]
fn a_task_that_will_not_wait_fails_at_once_but_follows_a_change_of_world() {
    let (mut stage, actor) = detached();
    assert_eq!(actor.player.try_execute(|_, _| ()).try_take(), Some(Err(TaskError::NotInWorld)));

    actor.player.enter();
    actor.player.teleport(Teleport::to(X).in_world("hub"));
    let mut followed = actor.player.try_execute(|store, _| store.world().name().to_owned());
    actor.player.remove_from_store();
    let mut behind = actor.player.try_execute(|_, _| ());
    stage.run();
    assert_eq!(followed.try_take(), Some(Ok("hub".to_owned())));
    assert_eq!(behind.try_take(), Some(Err(TaskError::NotInWorld)));
}
