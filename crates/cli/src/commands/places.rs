//! `warps` and `homes`.

use clap::{Args, Subcommand};
use wayhold::change::Change;
use wayhold_operator::{Delivery, NamedPlace, OpenMode, PlaceOwner};
use wayhold_world::{Rotation, Transform, Waypoint};

use crate::context::{CommandResult, Context, PlayerCommand, exit_code};
use crate::options::{DeliveryOptions, WriteOptions};
use crate::terminal::{line, table};
use crate::text::or_dash;

const WILL_RELOAD: &str = "Will you run /warp reload there before anybody changes a warp?";

#[derive(Subcommand)]
enum Action {
    /// List them. This is the default
    List,
    /// Set one, in place of any of that name
    #[command(allow_negative_numbers = true)]
    Set(Spot),
    /// Remove one
    Remove { name: String },
}

#[derive(Args)]
struct Spot {
    name: String,
    /// In blocks [default for a home: where the player stands]
    #[arg(num_args = 3, action = clap::ArgAction::Set, value_names = ["X", "Y", "Z"])]
    point: Option<Vec<f64>>,
    /// Where this player stands, in place of coordinates
    #[arg(long, value_name = "PLAYER", conflicts_with = "point")]
    at: Option<String>,
    /// [default: the player's world for a home, and the default world for a warp]
    #[arg(long, allow_hyphen_values = true, requires = "point")]
    world: Option<String>,
    /// Which way to face: 0 is -Z and 90 is -X
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, requires = "point")]
    yaw: f32,
    /// How far to look up
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, requires = "point")]
    pitch: f32,
    /// The server whose world it is. Such a warp is shared by all servers
    #[arg(long, value_name = "NAME", requires = "point")]
    server: Option<String>,
}

impl Spot {
    /// `None` if neither coordinates nor a player were given.
    async fn place(&self, context: &Context<'_>, usual_world: Option<String>) -> anyhow::Result<Option<Waypoint>> {
        if let Some(player) = &self.at {
            let player = context.player(player).await?;
            return Ok(Some(context.operator.places().of_player(player).await?));
        }
        let Some(&[x, y, z]) = self.point.as_deref() else { return Ok(None) };
        let rotation = Rotation::from_degrees(self.pitch, self.yaw, 0.0);
        anyhow::ensure!(
            rotation.is_finite() && [x, y, z].iter().all(|blocks| blocks.is_finite()),
            "the place is not finite"
        );
        let default_world = || context.operator.folder().settings().default_world.clone();
        let world = self.world.clone().or(usual_world).unwrap_or_else(default_world);
        Ok(Some(Waypoint {
            server: self.server.clone(),
            ..Waypoint::new(world, Transform::new([x, y, z], rotation), "")
        }))
    }
}

fn open_mode(action: Option<&Action>, write: &WriteOptions) -> OpenMode {
    if matches!(action, None | Some(Action::List)) { OpenMode::Read } else { write.open_mode() }
}

fn list(context: &Context<'_>, places: &[NamedPlace], if_none: &str) -> CommandResult {
    let row = |place: &NamedPlace| {
        let yaw = or_dash(place.yaw.map(|yaw| format!("{yaw:.0}")));
        let owner = or_dash(place.owner.map(|owner| if owner == PlaceOwner::Bed { "bed" } else { "teleporter" }));
        [place.name.clone(), place.world.clone(), or_dash(place.position), yaw, or_dash(place.server.as_ref()), owner]
    };
    context.print(places, || match places {
        [] => line(if_none),
        _ => table(["name", "world", "position", "yaw", "server", "owner"], places.iter().map(row)),
    })?;
    exit_code(true)
}

/// List, set and remove the server's warps
#[derive(Args)]
#[command(
    after_help = "Examples:\n  wayhold warps\n  wayhold warps set market 20 70 -8 --world hub\n  wayhold warps remove market"
)]
pub struct Warps {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    write: WriteOptions,
}

impl PlayerCommand for Warps {
    fn open_mode(&self) -> OpenMode {
        open_mode(self.action.as_ref(), &self.write)
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let (verb, warp) = match &self.action {
            None | Some(Action::List) => {
                return list(context, &context.operator.places().warps().await?, "no warps");
            }
            Some(Action::Set(spot)) => {
                let place =
                    spot.place(context, None).await?.ok_or(anyhow::anyhow!("a warp needs X Y Z, or --at PLAYER"))?;
                let set = async |delivery: &Delivery| {
                    context.operator.places().set_warp(&spot.name, place.clone(), delivery).await
                };
                ("set", context.guarded(WILL_RELOAD, self.write.to_delivery(), set).await?)
            }
            Some(Action::Remove { name }) => {
                let remove = async |delivery: &Delivery| context.operator.places().remove_warp(name, delivery).await;
                ("removed", context.guarded(WILL_RELOAD, self.write.to_delivery(), remove).await?)
            }
        };
        let dry_run = if self.write.dry_run { " (dry run: nothing was changed)" } else { "" };
        context.print(&warp, || {
            line(format_args!("warp {} {verb}: {} ({}){dry_run}", warp.name, warp.world, or_dash(warp.position)))
        })?;
        exit_code(true)
    }
}

/// List, set and remove a player's homes
#[derive(Args)]
#[command(
    after_help = "Examples:\n  wayhold homes Ada\n  wayhold homes Ada set base 120 75 -40\n  wayhold homes Ada remove base"
)]
pub struct Homes {
    /// A name or a UUID
    player: String,
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    delivery: DeliveryOptions,
}

impl PlayerCommand for Homes {
    fn open_mode(&self) -> OpenMode {
        open_mode(self.action.as_ref(), &self.delivery.write)
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let player = context.player(&self.player).await?;
        let change = match &self.action {
            None | Some(Action::List) => {
                return list(context, &context.operator.places().homes(player).await?, "no homes");
            }
            Some(Action::Set(spot)) => {
                let world = context.operator.players().show(player, None).await?.entry.world;
                Change::SetHome { name: spot.name.clone(), place: spot.place(context, world).await? }
            }
            Some(Action::Remove { name }) => Change::RemoveHome { name: name.clone() },
        };
        context.send(player, change, self.delivery.to_delivery()).await
    }
}
