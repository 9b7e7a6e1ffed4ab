//! Moves between two worlds, beside general entity libraries.

use std::sync::Mutex;
use std::time::Instant;

use bevy_ecs::prelude::{Bundle, Component, Entity, World as BevyWorld};
use wayhold::*;
use wayhold_bench::{Line, documents, interleave, seconds_each};

use crate::entities::{Body, Head, Speed, destination, is_allowed, stores};

const TRAVELLERS: usize = 1000;

/// One of a player's other components, as the pointer to its data that it would be in any of the three.
#[derive(Component)]
struct Cold<const KIND: usize>(#[expect(dead_code, reason = "it is only moved")] Document);

/// A real player has about 17 components.
#[derive(Bundle)]
struct BevyPlayer(Hot, Others);
type Hot = (Body, Head, Speed);
type Others = (
    Cold<0>,
    Cold<1>,
    Cold<2>,
    Cold<3>,
    Cold<4>,
    Cold<5>,
    Cold<6>,
    Cold<7>,
    Cold<8>,
    Cold<9>,
    Cold<10>,
    Cold<11>,
    Cold<12>,
    Cold<13>,
);

fn others(part: &Document) -> Others {
    fn cold<const KIND: usize>(part: &Document) -> Cold<KIND> {
        Cold(part.clone())
    }
    let p = part;
    (
        cold(p),
        cold(p),
        cold(p),
        cold(p),
        cold(p),
        cold(p),
        cold(p),
        cold(p),
        cold(p),
        cold(p),
        cold(p),
        cold(p),
        cold(p),
        cold(p),
    )
}

pub fn lines() -> Vec<Line> {
    let players = documents();
    let players = || players.iter().cycle().take(TRAVELLERS);
    vec![
        line("cross-world", wayhold_moves(players()), hecs_moves(players()), bevy_moves(players())),
        line(
            "cross-world-teleport",
            wayhold_teleports(players()),
            hecs_teleports(players()),
            bevy_teleports(players()),
        ),
    ]
}

fn line(
    name: &str,
    mut ours: impl FnMut() -> usize,
    mut hecs: impl FnMut() -> usize,
    mut bevy: impl FnMut() -> usize,
) -> Line {
    let [ours, hecs, bevy] = interleave(
        9,
        [&mut || seconds_each(&mut ours), &mut || seconds_each(&mut hecs), &mut || seconds_each(&mut bevy)],
    );
    if hecs < bevy {
        Line::timed(name, "`hecs`, faster than `bevy_ecs`", [ours, hecs])
    } else {
        Line::timed(name, "`bevy_ecs`, faster than `hecs`", [ours, bevy])
    }
}

fn populated<'a>(players: impl Iterator<Item = &'a Document>) -> ([Store; 2], Vec<Ref>) {
    let (mut stores, registry) = (stores(["a", "b"]), ComponentRegistry::new());
    let entities = players
        .map(|player| stores[0].add_entity(registry.deserialize(player.clone()).unwrap(), AddReason::Load))
        .collect();
    (stores, entities)
}

/// The peers' work: take the entity out, set its position, and put it into the other world.
fn wayhold_moves<'a>(players: impl Iterator<Item = &'a Document>) -> impl FnMut() -> usize {
    let (mut stores, mut entities) = populated(players);
    move || {
        for (index, entity) in entities.iter_mut().enumerate() {
            let mut holder = stores[0].remove_entity(*entity, RemoveReason::Unload).unwrap();
            holder.put_component(TransformComponent::from(destination(index)));
            *entity = stores[1].add_entity(holder, AddReason::Load);
        }
        stores.swap(0, 1);
        TRAVELLERS
    }
}

/// All of a teleport: checked, passed through the target's mailbox, and noted in the player's own data.
fn wayhold_teleports<'a>(players: impl Iterator<Item = &'a Document>) -> impl FnMut() -> usize {
    let (mut stores, mut entities) = populated(players);
    move || {
        let target = stores[1].world().clone();
        for (index, entity) in entities.drain(..).enumerate() {
            stores[0].add_component(entity, Teleport::create_for_player(destination(index)).in_world(&target)).unwrap();
        }
        stores[1].run_tasks(Instant::now());
        entities.extend(stores[1].query::<(TransformComponent,)>().map(|(entity, _)| entity));
        stores.swap(0, 1);
        entities.len()
    }
}

fn hecs_worlds<'a>(players: impl Iterator<Item = &'a Document>) -> ([hecs::World; 2], Vec<hecs::Entity>) {
    let mut world = hecs::World::new();
    let mut entities = Vec::new();
    for player in players {
        let entity = world.spawn(others(player));
        world.insert(entity, Hot::default()).unwrap();
        entities.push(entity);
    }
    ([world, hecs::World::new()], entities)
}

fn hecs_moves<'a>(players: impl Iterator<Item = &'a Document>) -> impl FnMut() -> usize {
    let ([mut from, mut to], mut entities) = hecs_worlds(players);
    move || {
        for (index, entity) in entities.iter_mut().enumerate() {
            from.query_one_mut::<&mut Body>(*entity).unwrap().0 = destination(index).into();
            *entity = to.spawn(from.take(*entity).unwrap());
        }
        std::mem::swap(&mut from, &mut to);
        TRAVELLERS
    }
}

/// Checked, and passed through a mailbox. Unlike Wayhold, the peers note nothing in the player's own data.
fn hecs_teleports<'a>(players: impl Iterator<Item = &'a Document>) -> impl FnMut() -> usize {
    let ([mut from, mut to], mut entities) = hecs_worlds(players);
    let mailbox = Mutex::new(hecs::CommandBuffer::new());
    move || {
        for (index, entity) in entities.drain(..).enumerate() {
            let place = destination(index);
            assert!(is_allowed(place));
            let (body, head, speed) = from.query_one_mut::<(&mut Body, &mut Head, &mut Speed)>(entity).unwrap();
            body.0 = TransformComponent::new(place.position, place.rotation.upright());
            head.0 = place.rotation;
            speed.0 = Vector3d::ZERO;
            mailbox.lock().unwrap().spawn(from.take(entity).unwrap());
        }
        mailbox.lock().unwrap().run_on(&mut to);
        entities.extend(to.iter().map(|entity| entity.entity()));
        std::mem::swap(&mut from, &mut to);
        entities.len()
    }
}

fn bevy_worlds<'a>(players: impl Iterator<Item = &'a Document>) -> ([BevyWorld; 2], Vec<Entity>) {
    let mut world = BevyWorld::new();
    let entities = players.map(|player| world.spawn(BevyPlayer(Hot::default(), others(player))).id()).collect();
    ([world, BevyWorld::new()], entities)
}

fn take_from(world: &mut BevyWorld, entity: Entity) -> BevyPlayer {
    let mut leaving = world.entity_mut(entity);
    let player = leaving.take().unwrap();
    leaving.despawn();
    player
}

fn bevy_moves<'a>(players: impl Iterator<Item = &'a Document>) -> impl FnMut() -> usize {
    let ([mut from, mut to], mut entities) = bevy_worlds(players);
    move || {
        for (index, entity) in entities.iter_mut().enumerate() {
            let mut player = take_from(&mut from, *entity);
            player.0.0.0 = destination(index).into();
            *entity = to.spawn(player).id();
        }
        std::mem::swap(&mut from, &mut to);
        TRAVELLERS
    }
}

/// As [`hecs_teleports`].
fn bevy_teleports<'a>(players: impl Iterator<Item = &'a Document>) -> impl FnMut() -> usize {
    let ([mut from, mut to], mut entities) = bevy_worlds(players);
    let mailbox = Mutex::new(Vec::new());
    move || {
        for (index, entity) in entities.drain(..).enumerate() {
            let place = destination(index);
            assert!(is_allowed(place));
            let mut player = take_from(&mut from, entity);
            let body = TransformComponent::new(place.position, place.rotation.upright());
            player.0 = (Body(body), Head(place.rotation), Speed::default());
            mailbox.lock().unwrap().push(player);
        }
        entities.extend(to.spawn_batch(mailbox.lock().unwrap().drain(..)));
        std::mem::swap(&mut from, &mut to);
        entities.len()
    }
}
