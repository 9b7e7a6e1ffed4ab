//! Teleports within a world, beside `bevy_ecs`.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::{Component, Entity, World as BevyWorld};
use bevy_ecs::world::{DeferredWorld, EntityMut};
use wayhold::*;
use wayhold_bench::{Line, documents, interleave, seconds_each};
use wayhold_testbed::sample;

use crate::entities::{Body, Head, Speed, destination, is_allowed, stores};

const ENTITIES: usize = 100_000;
const PLAYERS: usize = 10_000;

const DEADLINE: Duration = Duration::from_secs(30);

pub fn lines() -> Vec<Line> {
    vec![of_entities(), of_players()]
}

#[derive(Component, Clone, Copy)]
#[component(storage = "SparseSet", on_add = teleport_entity)]
struct BevyTeleport(Transform);

fn teleport_entity(mut world: DeferredWorld, context: HookContext) {
    let mut entity = world.entity_mut(context.entity);
    let BevyTeleport(to) = *entity.get().unwrap();
    if is_allowed(to) {
        put_at(&mut entity, to);
    }
    world.commands().entity(context.entity).remove::<BevyTeleport>();
}

fn put_at(entity: &mut EntityMut, to: Transform) {
    entity.get_mut::<Body>().unwrap().0 = TransformComponent::new(to.position, to.rotation.upright());
    entity.get_mut::<Head>().unwrap().0 = to.rotation;
    entity.get_mut::<Speed>().unwrap().0 = Vector3d::ZERO;
}

fn of_entities() -> Line {
    let ([mut store], mut bevy) = (stores(["default"]), BevyWorld::new());
    let npc =
        || Holder::new().with(TransformComponent::default()).with(HeadRotation::default()).with(Velocity::default());
    let mut ours: Vec<_> = (0..ENTITIES).map(|_| store.add_entity(npc(), AddReason::Spawn)).collect();
    let mut theirs: Vec<_> =
        (0..ENTITIES).map(|_| bevy.spawn((Body::default(), Head::default(), Speed::default())).id()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut ours);
    fastrand::Rng::with_seed(1).shuffle(&mut theirs);

    let mut with_wayhold = || {
        seconds_each(|| {
            for (index, entity) in ours.iter().enumerate() {
                store.add_component(*entity, Teleport::create_for_player(destination(index))).unwrap();
            }
            ENTITIES
        })
    };
    let mut with_bevy = || {
        seconds_each(|| {
            for (index, entity) in theirs.iter().enumerate() {
                bevy.entity_mut(*entity).insert(BevyTeleport(destination(index)));
            }
            ENTITIES
        })
    };
    let costs = interleave(9, [&mut with_wayhold, &mut with_bevy]);
    assert_eq!(store.holder(ours[7]).unwrap().position(), Some(bevy.get::<Body>(theirs[7]).unwrap().0.position));
    assert!(bevy.get::<BevyTeleport>(theirs[7]).is_none());
    Line::timed("teleport", "`bevy_ecs`, a hook on a sparse set", costs)
}

/// Stands for the clients of one side. It keeps each one's answer until that is fetched.
#[derive(Clone, Default)]
struct Clients(Arc<Mutex<Vec<(usize, ClientEvent)>>>);

impl Clients {
    fn sink(&self, index: usize) -> impl ClientSink + use<> {
        let answers = self.0.clone();
        move |event| {
            let answer = match event {
                ServerEvent::JoinWorld { .. } => ClientEvent::Ready { chunks: true, gameplay: false },
                ServerEvent::Entered { .. } => ClientEvent::Ready { chunks: true, gameplay: true },
                ServerEvent::Teleport { id, pose, .. } => Movement::acknowledging(id, pose.position).into(),
                _ => return,
            };
            answers.lock().unwrap().push((index, answer));
        }
    }

    /// Hands each answer to `receive`, and tells how many there were.
    fn answer(&self, mut receive: impl FnMut(usize, ClientEvent)) -> usize {
        let mut answers = self.0.lock().unwrap();
        let count = answers.len();
        for (index, answer) in answers.drain(..) {
            receive(index, answer);
        }
        count
    }
}

/// Everybody is teleported, in random order. Then every client answers, and the world takes the answers.
fn of_players() -> Line {
    let mut order: Vec<_> = (0..PLAYERS).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    let mut ours = wayhold_players(&order);
    let mut theirs = bevy_players(&order);
    let costs = interleave(9, [&mut || seconds_each(&mut ours), &mut || seconds_each(&mut theirs)]);
    Line::timed("teleport-player", "`bevy_ecs`, a hook and a queue of answers", costs)
}

fn wayhold_players(order: &[usize]) -> impl FnMut() -> usize {
    let [mut store] = stores(["default"]);
    let clients = Clients::default();
    let worlds = store.worlds().clone();
    let mut players = Vec::new();
    for (index, document) in documents().iter().cycle().take(PLAYERS).enumerate() {
        let holder = worlds.rules().registry.deserialize(document.clone()).unwrap();
        let (uuid, name) = (sample::uuid(index as u64), sample::name(index as u64));
        let (player, _) = PlayerRef::new(&worlds, uuid, &name, holder, clients.sink(index));
        store.world().add_player(&player, destination(0));
        players.push(player);
    }
    store.tick(Instant::now());
    while clients.answer(|index, answer| players[index].receive(answer)) > 0 {
        store.tick(Instant::now());
    }
    let entities: Vec<_> = order.iter().map(|&index| players[index].reference().unwrap()).collect();
    move || {
        let arrived_before = worlds.teleport_counts().arrived;
        for (index, entity) in entities.iter().enumerate() {
            store.add_component(*entity, Teleport::create_for_player(destination(index))).unwrap();
        }
        clients.answer(|index, answer| players[index].receive(answer));
        store.tick(Instant::now());
        assert_eq!(worlds.teleport_counts().arrived - arrived_before, PLAYERS as u64);
        PLAYERS
    }
}

#[derive(Component)]
struct BevyClient {
    sink: Box<dyn ClientSink>,
    next_id: u8,
    /// Each teleport that is not confirmed, with its deadline.
    pending: VecDeque<(TeleportId, Vector3d, Instant)>,
}

/// With its deadline.
#[derive(Component, Clone, Copy)]
#[component(storage = "SparseSet", on_add = teleport_player)]
struct BevyPlayerTeleport(Transform, Instant);

fn teleport_player(mut world: DeferredWorld, context: HookContext) {
    let mut entity = world.entity_mut(context.entity);
    let BevyPlayerTeleport(to, deadline) = *entity.get().unwrap();
    if is_allowed(to) {
        put_at(&mut entity, to);
        let mut client = entity.get_mut::<BevyClient>().unwrap();
        let id = TeleportId(client.next_id);
        client.next_id = id.0.wrapping_add(1);
        client.pending.push_back((id, to.position, deadline));
        let pose = Pose { position: to.position, body: to.rotation.upright(), look: to.rotation };
        client.sink.send(ServerEvent::Teleport { id, pose, reset_velocity: true });
    }
    world.commands().entity(context.entity).remove::<BevyPlayerTeleport>();
}

/// Checks an acknowledgement, and takes the position in it. Tells whether it confirms a teleport in time.
fn acknowledge(world: &mut BevyWorld, entity: Entity, movement: &Movement, now: Instant) -> bool {
    let mut entity = world.entity_mut(entity);
    let Some((id, sent, deadline)) = entity.get_mut::<BevyClient>().unwrap().pending.pop_front() else { return false };
    let Some(position) = movement.position else { return false };
    entity.get_mut::<Body>().unwrap().0.position = position;
    movement.acknowledges == Some(id) && position.distance_squared(sent) <= 0.001 && now < deadline
}

fn bevy_players(order: &[usize]) -> impl FnMut() -> usize {
    let mut world = BevyWorld::new();
    let clients = Clients::default();
    let mut players = Vec::new();
    for index in 0..PLAYERS {
        let client = BevyClient { sink: Box::new(clients.sink(index)), next_id: 0, pending: VecDeque::new() };
        players.push(world.spawn((Body::default(), Head::default(), Speed::default(), client)).id());
    }
    let entities: Vec<_> = order.iter().map(|&index| players[index]).collect();
    // An answer comes on its connection's thread, as it does for Wayhold.
    let mailbox = Mutex::new(Vec::new());
    move || {
        let now = Instant::now();
        for (index, entity) in entities.iter().enumerate() {
            world.entity_mut(*entity).insert(BevyPlayerTeleport(destination(index), now + DEADLINE));
        }
        clients.answer(|index, answer| mailbox.lock().unwrap().push((players[index], answer)));
        let now = Instant::now();
        for (entity, answer) in mailbox.lock().unwrap().drain(..) {
            let ClientEvent::Movement(movement) = answer else { panic!("{answer:?}") };
            assert!(acknowledge(&mut world, entity, &movement, now));
        }
        PLAYERS
    }
}
