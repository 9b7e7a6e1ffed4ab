//! `tp`.

use clap::{ArgGroup, Args};
use wayhold_operator::{Target, Trip};
use wayhold_world::{Coordinate, InvalidNumber, Turn};

use crate::context::{Context, Ended};
use crate::options::Sending;

const TARGETS: [&str; 7] = ["point", "spawn", "warp", "home", "to", "back", "forward"];

/// Teleport a player, online or offline
#[derive(Args)]
#[command(
    allow_negative_numbers = true,
    group = ArgGroup::new("target").args(TARGETS),
    group = ArgGroup::new("somewhere").args(TARGETS).arg("server").multiple(true).required(true),
    override_usage = "wayhold tp <PLAYER> <X> <Y> <Z> [OPTIONS]\n       \
        wayhold tp <PLAYER> <--spawn|--warp <NAME>|--home [NAME]|--to <PLAYER>|--back [N]|--forward [N]> [OPTIONS]",
    after_help = "Examples:\n  wayhold tp Ada 10 80 -5 --world hub\n  wayhold tp Ada '~' '~20' '~'\n  \
        wayhold tp Ada --spawn\n  wayhold tp Ada --back"
)]
pub struct Tp {
    /// A name or a UUID
    player: String,
    /// In blocks. ~ is relative to where they are; quote it, or the shell makes it a folder
    #[arg(num_args = 3, action = clap::ArgAction::Set, value_names = ["X", "Y", "Z"], value_parser = coordinate)]
    point: Option<Vec<Coordinate>>,
    /// To the spawn of their world, or of the default world if theirs is gone
    #[arg(long)]
    spawn: bool,
    /// To a warp
    #[arg(long, value_name = "NAME")]
    warp: Option<String>,
    /// To one of their homes, or their bed
    #[arg(long, value_name = "NAME")]
    home: Option<Option<String>>,
    /// To another player
    #[arg(long, value_name = "PLAYER")]
    to: Option<String>,
    /// To where they were before the last teleport, or N teleports ago
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    back: Option<u32>,
    /// Undo --back
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    forward: Option<u32>,
    /// In this world, for coordinates or --spawn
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
    #[command(flatten)]
    pub how: Sending,
}

/// NaN is spelled like a number, so it is a refused destination and not wrong usage.
fn coordinate(text: &str) -> Result<Coordinate, InvalidNumber> {
    text.parse().or_else(|error| text.parse().map(Coordinate::Absolute).map_err(|_| error))
}

impl Tp {
    pub async fn run(&self, it: &Context<'_>) -> Ended {
        let targets = [
            self.point.as_deref().and_then(|point| point.try_into().ok()).map(Target::Point),
            self.warp.clone().map(Target::Warp),
            self.home.clone().map(Target::Home),
            self.to.clone().map(Target::Player),
            self.back.map(|count| Target::Back(count as usize)),
            self.forward.map(|count| Target::Forward(count as usize)),
            (self.spawn || self.world.is_some()).then_some(Target::Spawn),
        ];
        let target = targets.into_iter().flatten().next().unwrap_or(Target::LastPlace);
        let trip =
            Trip { target, world: self.world.clone(), server: self.server.clone(), yaw: self.yaw, pitch: self.pitch };
        let player = it.operator.resolve(&self.player).await?;
        it.send(player, it.operator.teleport(trip).await?, self.how.delivery()).await
    }
}
