//! Changing one player.

use std::num::NonZeroU32;

use axum::Json;
use axum::extract::Query;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;
use wayhold::change::Change;
use wayhold::{Angle, Coordinate, Destination, Turn, Value};
use wayhold_operator::{Aim, GiveRequest, PendingChange, Report, Target, TeleportRequest};

use super::request::{Answer, Author, DeliveryOptions, Object, Player, PlayerChange, Sent, WriteOptions};
use crate::http::{Console, HttpError};

pub(super) fn routes() -> OpenApiRouter<Console> {
    OpenApiRouter::new()
        .routes(routes!(teleport))
        .routes(routes!(set_value))
        .routes(routes!(unset_value))
        .routes(routes!(give))
        .routes(routes!(take))
        .routes(routes!(undo))
        .routes(routes!(repeat))
        .routes(routes!(repair_player))
        .routes(routes!(remove_player))
        .routes(routes!(erase_player))
        .routes(routes!(rekey_player))
        .routes(routes!(retry_inbox))
}

/// Blocks, as X, Y (up) and Z.
#[derive(Deserialize, ToSchema)]
pub(super) struct Point(pub f64, pub f64, pub f64);

impl From<Point> for [f64; 3] {
    fn from(Point(x, y, z): Point) -> Self {
        [x, y, z]
    }
}

/// Blocks, as X and Z.
#[derive(Deserialize, ToSchema)]
struct Column(f64, f64);

/// With neither, coordinates that are certainly in rock or lava are refused, and any other such place becomes the nearest
/// safe spot.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Landing {
    /// On the nearest safe spot.
    Safe,
    /// At the place, whatever is there.
    Exact,
}

// How a request spells a `Target`. A doc comment here would become part of the OpenAPI document.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = Destination)]
enum JsonTarget {
    Point(Point),
    /// On the top block at this X and Z.
    Ground(Column),
    /// This far from where they stand.
    Offset(Point),
    /// The world's spawn, or the default world's if theirs is gone.
    Spawn,
    Warp(String),
    /// A home or a bed. With `null`: `home`, else their only one, else their bed.
    Home(Option<String>),
    /// Where this other player was last saved.
    Player(String),
    /// This many teleports back.
    Back(u32),
    Forward(u32),
    /// Where they last stood on the server, or in the world.
    LastPlace,
    /// Where they last died.
    Death,
}

impl From<JsonTarget> for Target {
    fn from(target: JsonTarget) -> Self {
        match target {
            JsonTarget::Point(point) => Destination::Point(<[f64; 3]>::from(point).map(Coordinate::Absolute)).into(),
            JsonTarget::Ground(Column(x, z)) => {
                Destination::Point([x.into(), Coordinate::AboveGround(0.0), z.into()]).into()
            }
            JsonTarget::Offset(offset) => Destination::Point(<[f64; 3]>::from(offset).map(Coordinate::Relative)).into(),
            JsonTarget::Spawn => Destination::Spawn(None).into(),
            JsonTarget::Warp(name) => Self::Warp(name),
            JsonTarget::Home(name) => Destination::Home(name).into(),
            JsonTarget::Player(other) => Self::Player(other),
            JsonTarget::Back(count) => Destination::Back(count as usize).into(),
            JsonTarget::Forward(count) => Destination::Forward(count as usize).into(),
            JsonTarget::LastPlace => Destination::LastPlace.into(),
            JsonTarget::Death => Self::Death,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"to": {"point": [10, 80, -5]}, "world": "hub"}), json!({"to": "spawn"})))]
struct Teleporting {
    to: JsonTarget,
    /// For a point, a spawn, a last place or a death. The default is the player's own.
    world: Option<String>,
    /// Another server that shares the storage.
    server: Option<String>,
    /// In degrees.
    yaw: Option<f32>,
    /// In degrees.
    pitch: Option<f32>,
    landing: Option<Landing>,
}

/// Teleport a player, online or offline
#[utoipa::path(post, path = "/api/players/{player}/teleport", tag = "Changes", params(Player, DeliveryOptions), request_body = Teleporting, responses(Sent))]
async fn teleport(change: PlayerChange, Object(asked): Object<Teleporting>) -> Result<Sent, HttpError> {
    let turn_to = |degrees| Turn::To(Angle::from_degrees(degrees));
    let request = TeleportRequest {
        target: asked.to.into(),
        world: asked.world,
        server: asked.server,
        yaw: asked.yaw.map(turn_to),
        pitch: asked.pitch.map(turn_to),
        aim: match asked.landing {
            Some(Landing::Safe) => Aim::Safe,
            Some(Landing::Exact) => Aim::Exact,
            None => Aim::Careful,
        },
    };
    change.operator.changes().teleport(change.player, &request, &change.delivery).await?.try_into()
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"path": "EntityStats.Stats.Health.Value", "value": 100})))]
struct Setting {
    /// Dotted, below `Components`.
    path: String,
    /// A whole number that replaces a double becomes one.
    #[schema(value_type = serde_json::Value)]
    value: Value,
}

/// Set one value of a player
#[utoipa::path(post, path = "/api/players/{player}/set", tag = "Changes", params(Player, DeliveryOptions), request_body = Setting, responses(Sent))]
async fn set_value(change: PlayerChange, Object(Setting { path, value }): Object<Setting>) -> Result<Sent, HttpError> {
    change.send(Change::Set { path, value }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"path": "Player.Inventory.HotBar.Items.3"})))]
struct Unsetting {
    /// Dotted, below `Components`.
    path: String,
}

/// Take one value out of a player
#[utoipa::path(post, path = "/api/players/{player}/unset", tag = "Changes", params(Player, DeliveryOptions), request_body = Unsetting, responses(Sent))]
async fn unset_value(change: PlayerChange, Object(Unsetting { path }): Object<Unsetting>) -> Result<Sent, HttpError> {
    change.send(Change::Unset { path }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"item": "Ingredient_Bar_Iron", "count": 64})))]
struct Giving {
    /// An id, or an English name if the server has a table of items.
    item: String,
    /// The default is 1.
    #[schema(value_type = Option<u32>, minimum = 1)]
    count: Option<NonZeroU32>,
    /// The most to put into one slot. The default is the game's. With no table of items it is 1 for equipment, and else 100.
    #[schema(value_type = Option<u32>, minimum = 1)]
    stack: Option<NonZeroU32>,
    /// That of a new one, and 0 if it does not wear. The default is the game's, or is copied from a stored stack.
    durability: Option<u32>,
    /// Gives the item although the server's table of items lacks it.
    unlisted: Option<bool>,
}

/// Give a player items
///
/// A gift that does not fit waits for room.
#[utoipa::path(post, path = "/api/players/{player}/give", tag = "Changes", params(Player, DeliveryOptions), request_body = Giving, responses(Sent))]
async fn give(change: PlayerChange, Object(asked): Object<Giving>) -> Result<Sent, HttpError> {
    let Giving { item, count, stack, durability, unlisted } = asked;
    let request = GiveRequest {
        item,
        count: count.map_or(1, NonZeroU32::get),
        stack,
        durability,
        unlisted: unlisted == Some(true),
    };
    change.operator.changes().give(change.player, &request, &change.delivery).await?.try_into()
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"item": "Ore_Iron", "count": 200})))]
struct Taking {
    item: String,
    /// The default is all that they have.
    #[schema(value_type = Option<u32>, minimum = 1)]
    count: Option<NonZeroU32>,
}

/// Take items away from a player, from every container and bag
#[utoipa::path(post, path = "/api/players/{player}/take", tag = "Changes", params(Player, DeliveryOptions), request_body = Taking, responses(Sent))]
async fn take(change: PlayerChange, Object(Taking { item, count }): Object<Taking>) -> Result<Sent, HttpError> {
    change.operator.changes().take(change.player, &item, count, &change.delivery).await?.try_into()
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"id": "order-1042"})))]
struct Undoing {
    /// The change's id. The default is the last change that has not been undone.
    id: Option<String>,
}

/// Take back one change, and keep what has happened since
#[utoipa::path(post, path = "/api/players/{player}/undo", tag = "Changes", params(Player, DeliveryOptions), request_body = Option<Undoing>, responses(Sent))]
async fn undo(change: PlayerChange, asked: Option<Object<Undoing>>) -> Result<Sent, HttpError> {
    let id = asked.and_then(|Object(asked)| asked.id);
    change.operator.changes().undo(change.player, id.as_deref(), &change.delivery).await?.try_into()
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"id": "order-1042"})))]
struct Repeating {
    /// The change's id, as the inbox lists it.
    id: String,
}

/// Make a change again that has failed, or that the game has overwritten
///
/// It happens once, so it takes no `id` of its own.
#[utoipa::path(post, path = "/api/players/{player}/repeat", tag = "Changes", params(Player, DeliveryOptions), request_body = Repeating, responses(Sent))]
async fn repeat(change: PlayerChange, Object(Repeating { id }): Object<Repeating>) -> Result<Sent, HttpError> {
    change.operator.changes().repeat(change.player, &id, &change.delivery).await?.try_into()
}

/// Mend what is safe to mend in one player
#[utoipa::path(
    post,
    path = "/api/players/{player}/repair",
    tag = "Changes",
    params(Player, DeliveryOptions),
    responses(Sent)
)]
async fn repair_player(change: PlayerChange) -> Result<Sent, HttpError> {
    change.send(Change::Repair).await
}

/// Remove a player, and keep their history
#[utoipa::path(
    post,
    path = "/api/players/{player}/remove",
    tag = "Changes",
    params(Player, DeliveryOptions),
    responses(Sent)
)]
async fn remove_player(change: PlayerChange) -> Result<Sent, HttpError> {
    change.send(Change::Remove).await
}

/// Erase a player with their history
///
/// This cannot be undone.
#[utoipa::path(post, path = "/api/players/{player}/erase", tag = "Changes", params(Player, WriteOptions), responses((status = OK, body = Report, description = "They are gone.")))]
async fn erase_player(
    Author(operator): Author,
    Query(options): Query<WriteOptions>,
    Player(player): Player,
) -> Answer<Report> {
    Ok(Json(operator.identities().erase(player, &options.into()).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Rekeying {
    /// The UUID that they log in with now.
    to: Uuid,
}

/// Move a player and their history to another UUID
#[utoipa::path(post, path = "/api/players/{player}/rekey", tag = "Changes", params(Player, WriteOptions), request_body = Rekeying, responses((status = OK, body = Report, description = "They have moved.")))]
async fn rekey_player(
    Author(operator): Author,
    Query(options): Query<WriteOptions>,
    Player(player): Player,
    Object(asked): Object<Rekeying>,
) -> Answer<Report> {
    Ok(Json(operator.identities().rekey(player, asked.to, &options.into()).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Retrying {
    /// The id of a change to cancel or discard first. With this, no change that has failed is sent again.
    cancel: Option<String>,
}

/// Try what waits for a player again, and what has failed
#[utoipa::path(post, path = "/api/players/{player}/retry", tag = "Changes", params(Player, WriteOptions), request_body = Retrying, responses((status = OK, body = Vec<PendingChange>, description = "What still waits.")))]
async fn retry_inbox(
    Author(operator): Author,
    Query(options): Query<WriteOptions>,
    Player(player): Player,
    Object(asked): Object<Retrying>,
) -> Answer<Vec<PendingChange>> {
    operator.inbox(player).retry(asked.cancel.as_deref(), &options.into()).await?;
    Ok(Json(operator.inbox(player).list().await?))
}
