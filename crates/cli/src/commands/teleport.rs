//! `tp`.

use clap::{ArgGroup, Args};
use wayhold_operator::{Aim, Delivery, OpenMode, Target, TeleportRequest};
use wayhold_world::{Coordinate, Destination, InvalidNumber, Turn};

use crate::context::{CommandResult, Context, IS_OFFLINE, PlayerCommand};
use crate::options::DeliveryOptions;
use crate::terminal::note;

const TARGETS: [&str; 8] = ["point", "spawn", "warp", "home", "death", "to", "back", "forward"];

/// Teleport a player, online or offline
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    group = ArgGroup::new("target").args(TARGETS),
    group = ArgGroup::new("somewhere").args(TARGETS).args(["server", "world"]).multiple(true).required(true),
    override_usage = "wayhold tp <PLAYER> <X> <Y> <Z> [OPTIONS]\n       \
        wayhold tp <PLAYER> <--spawn|--warp <NAME>|--home [NAME]|--death|--world <WORLD>|--to <PLAYER>|--back [N]|--forward [N]> [OPTIONS]",
    after_help = "Examples:\n  wayhold tp Ada 10 80 -5 --world hub\n  wayhold tp Ada '~' '~20' '~'\n  \
        wayhold tp Ada 250 _ -40 --safe\n  wayhold tp Ada --spawn\n  wayhold tp Ada --back"
)]
pub struct Tp {
    /// A name or a UUID
    player: String,
    /// In blocks. A Y of _ is the top block. ~ is relative to where they are; quote it, or the shell makes it a folder
    #[arg(num_args = 3, action = clap::ArgAction::Set, value_names = ["X", "Y", "Z"], value_parser = coordinate)]
    point: Option<Vec<Coordinate>>,
    /// To the spawn of their world, or of the default world if theirs is gone
    #[arg(long)]
    spawn: bool,
    /// To a warp
    #[arg(long, value_name = "NAME")]
    warp: Option<String>,
    /// To one of their homes or beds
    #[arg(long, value_name = "NAME")]
    home: Option<Option<String>>,
    /// To where they last died
    #[arg(long)]
    death: bool,
    /// To another player
    #[arg(long, value_name = "PLAYER")]
    to: Option<String>,
    /// To where they were before the last teleport, or N teleports ago
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    back: Option<u32>,
    /// Undo --back
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    forward: Option<u32>,
    /// In this world, for coordinates, --spawn or --death. By itself: to where they last stood there
    #[arg(long, allow_hyphen_values = true, conflicts_with_all = ["warp", "home", "to", "back", "forward"])]
    world: Option<String>,
    /// Which way to face, in degrees: 0 is -Z and 90 is -X
    #[arg(long, value_name = "DEGREES")]
    yaw: Option<Turn>,
    /// How far to look up, in degrees
    #[arg(long, value_name = "DEGREES")]
    pitch: Option<Turn>,
    /// On another server that shares the storage. By itself: to their last place there
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Land on the nearest safe spot
    #[arg(long)]
    safe: bool,
    /// Go to the very place, even if that is in rock or lava
    #[arg(long, conflicts_with = "safe")]
    exact: bool,
    #[command(flatten)]
    delivery: DeliveryOptions,
}

/// NaN is spelled like a number, so it is a refused destination and not wrong usage.
fn coordinate(text: &str) -> Result<Coordinate, InvalidNumber> {
    text.parse().or_else(|error| text.parse().map(Coordinate::Absolute).map_err(|_| error))
}

impl Tp {
    /// The argument parser lets at most one of these through, but for `--world` beside coordinates, `--spawn` or `--death`.
    fn target(&self) -> Target {
        if let Some(&[x, y, z]) = self.point.as_deref() {
            Destination::Point([x, y, z]).into()
        } else if let Some(warp) = &self.warp {
            Target::Warp(warp.clone())
        } else if let Some(home) = &self.home {
            Destination::Home(home.clone()).into()
        } else if self.death {
            Target::Death
        } else if let Some(other) = &self.to {
            Target::Player(other.clone())
        } else if let Some(count) = self.back {
            Destination::Back(count as usize).into()
        } else if let Some(count) = self.forward {
            Destination::Forward(count as usize).into()
        } else if self.spawn || (self.world.is_some() && self.server.is_some()) {
            Destination::Spawn(None).into()
        } else {
            Destination::LastPlace.into()
        }
    }
}

impl PlayerCommand for Tp {
    fn open_mode(&self) -> OpenMode {
        self.delivery.write.open_mode()
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult {
        let request = TeleportRequest {
            target: self.target(),
            world: self.world.clone(),
            server: self.server.clone(),
            yaw: self.yaw,
            pitch: self.pitch,
            aim: match (self.safe, self.exact) {
                (true, _) => Aim::Safe,
                (_, true) => Aim::Exact,
                _ => Aim::Careful,
            },
        };
        let player = context.player(&self.player).await?;
        let teleport =
            async |delivery: &Delivery| context.operator.changes().teleport(player, &request, delivery).await;
        let report = context.guarded(IS_OFFLINE, self.delivery.to_delivery(), teleport).await?;
        let ended = context.report(&report);
        if report.outcome.is_blocked() {
            note("hint: --safe goes to the nearest safe spot, and --exact goes to the point all the same");
        }
        ended
    }
}
