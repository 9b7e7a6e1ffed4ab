//! `warps` and `homes`.

use std::io;

use clap::{Args, Subcommand};
use wayhold::change::Change;
use wayhold_operator::{Access, Delivery, NamedPlace};
use wayhold_world::{Rotation, Transform, Waypoint};

use crate::context::{Context, Ended, exit_code};
use crate::options::{Changing, Sending};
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
    async fn place(&self, it: &Context<'_>, usual_world: Option<String>) -> anyhow::Result<Option<Waypoint>> {
        if let Some(player) = &self.at {
            return Ok(Some(it.operator.place_of(it.operator.resolve(player).await?).await?));
        }
        let Some(&[x, y, z]) = self.point.as_deref() else { return Ok(None) };
        let rotation = Rotation::from_degrees(self.pitch, self.yaw, 0.0);
        anyhow::ensure!(rotation.is_finite() && [x, y, z].iter().all(|it| it.is_finite()), "the place is not finite");
        let default_world = || it.operator.folder().settings().default_world.clone();
        let world = self.world.clone().or(usual_world).unwrap_or_else(default_world);
        Ok(Some(Waypoint {
            server: self.server.clone(),
            ..Waypoint::new(world, Transform::new([x, y, z], rotation), "")
        }))
    }
}

fn access(action: Option<&Action>, changing: &Changing) -> Access {
    if matches!(action, None | Some(Action::List)) { Access::Read } else { changing.access() }
}

fn list(it: &Context<'_>, places: &[NamedPlace], none: &str) -> io::Result<()> {
    let row = |place: &NamedPlace| {
        let yaw = or_dash(place.yaw.map(|yaw| format!("{yaw:.0}")));
        [place.name.clone(), place.world.clone(), or_dash(place.position), yaw, or_dash(place.server.as_ref())]
    };
    it.print(places, || match places {
        [] => line(none),
        _ => table(["name", "world", "position", "yaw", "server"], places.iter().map(row)),
    })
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
    changing: Changing,
}

impl Warps {
    pub fn access(&self) -> Access {
        access(self.action.as_ref(), &self.changing)
    }

    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let (verb, warp) = match &self.action {
            None | Some(Action::List) => {
                return list(it, &it.operator.warps().await?, "no warps").map(|()| exit_code(true))?;
            }
            Some(Action::Set(spot)) => {
                let place = spot.place(it, None).await?.ok_or(anyhow::anyhow!("a warp needs X Y Z, or --at PLAYER"))?;
                let set = async |how: &Delivery| it.operator.set_warp(&spot.name, place.clone(), how).await;
                ("set", it.guarded(WILL_RELOAD, self.changing.delivery(), set).await?)
            }
            Some(Action::Remove { name }) => {
                let remove = async |how: &Delivery| it.operator.remove_warp(name, how).await;
                ("removed", it.guarded(WILL_RELOAD, self.changing.delivery(), remove).await?)
            }
        };
        let dry_run = if self.changing.dry_run { " (dry run: nothing was changed)" } else { "" };
        it.print(&warp, || {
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
    how: Sending,
}

impl Homes {
    pub fn access(&self) -> Access {
        access(self.action.as_ref(), &self.how.changing)
    }

    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let player = it.operator.resolve(&self.player).await?;
        let change = match &self.action {
            None | Some(Action::List) => {
                return list(it, &it.operator.homes(player).await?, "no homes").map(|()| exit_code(true))?;
            }
            Some(Action::Set(spot)) => {
                let world = it.operator.show(player, None).await?.entry.world;
                Change::SetHome { name: spot.name.clone(), place: spot.place(it, world).await? }
            }
            Some(Action::Remove { name }) => Change::RemoveHome { name: name.clone() },
        };
        it.send(player, change, self.how.delivery()).await
    }
}
