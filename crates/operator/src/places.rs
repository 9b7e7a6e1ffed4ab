//! Named places: the server's warps, and players' homes.

use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;
use wayhold::change::homes_of;
use wayhold::destinations::{self, find_world};
use wayhold::player::{StoredPosition, beds_of};
use wayhold::warps::{Warp, Warps};
use wayhold_world::{Angle, Waypoint};

use crate::consent::Affected;
use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::{InvalidRequest, Result};
use crate::files::is_archive;
use crate::foreign_servers::warps_of;
use crate::players::Players;

/// A warp or a home.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NamedPlace {
    /// Look-ups ignore its case.
    pub name: String,
    /// The world's name.
    pub world: String,
    /// `None` is the world's spawn.
    pub position: Option<StoredPosition>,
    /// In degrees.
    pub yaw: Option<f32>,
    /// In degrees.
    pub pitch: Option<f32>,
    /// The server whose world it is, where several share players.
    pub server: Option<String>,
    /// What in the game's world owns it, if anything does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<PlaceOwner>,
    /// Who made a warp.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creator: Option<String>,
    /// When.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub created: Option<Timestamp>,
}

/// The block that a place belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum PlaceOwner {
    /// Among a player's homes.
    Bed,
    /// Among the warps.
    Teleporter,
}

impl NamedPlace {
    fn of_warp(warp: Warp) -> Self {
        let [pitch, yaw, _roll] = warp.angles;
        Self {
            owner: if warp.is_of_a_teleporter() { Some(PlaceOwner::Teleporter) } else { None },
            name: warp.name,
            world: warp.world,
            position: Some(warp.position.to_array().into()),
            yaw: yaw.map(Angle::degrees),
            pitch: pitch.map(Angle::degrees),
            server: warp.server,
            creator: Some(warp.creator),
            created: warp.created,
        }
    }

    fn of_home(name: String, place: Waypoint) -> Self {
        Self {
            name,
            world: place.world,
            position: place.position.map(|point| point.to_array().into()),
            yaw: Some(place.rotation.yaw.degrees()),
            pitch: Some(place.rotation.pitch.degrees()),
            server: place.server,
            owner: None,
            creator: None,
            created: None,
        }
    }
}

/// Warps, homes, and where players stand. [`Operator::places`](crate::Operator::places) gives it.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    context: &'a Context,
}

impl<'a> Places<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// Where a player was last saved, and which way they looked.
    pub async fn of_player(self, player: Uuid) -> Result<Waypoint> {
        let state = Players::new(self.context).state(player, None).await?;
        let place = destinations::place_of_stored(state.document, &*self.context.atlas()?)?;
        Ok(place.ok_or(InvalidRequest::PlayerWithoutPosition(player))?)
    }

    /// The player's named homes, oldest first, and then their beds. A [`Change`](wayhold::change::Change) sets and removes
    /// homes.
    pub async fn homes(self, player: Uuid) -> Result<Vec<NamedPlace>> {
        let state = Players::new(self.context).state(player, None).await?;
        let homes = homes_of(&state.document)?.into_iter().map(|(name, place)| NamedPlace::of_home(name, place));
        let of_bed = |(name, place)| NamedPlace { owner: Some(PlaceOwner::Bed), ..NamedPlace::of_home(name, place) };
        Ok(homes.chain(beds_of(&state.document)?.into_iter().map(of_bed)).collect())
    }

    /// Every warp, newest first.
    pub async fn warps(self) -> Result<Vec<NamedPlace>> {
        if self.context.folder().player_file().is_some_and(is_archive) {
            return Err(InvalidRequest::WarpsOfBackup.into());
        }
        Ok(self.context.warps().list().await?.into_iter().map(NamedPlace::of_warp).collect())
    }

    /// The warps that players of one server can use, newest first: its own as far as it tells them, and the shared ones.
    pub async fn warps_of(self, server: &str) -> Result<Vec<NamedPlace>> {
        Ok(warps_of(self.context, server).await?.list().await?.into_iter().map(NamedPlace::of_warp).collect())
    }

    /// Sets a warp, in place of any of that name. One at a place that names a server is shared by all servers.
    pub async fn set_warp(self, name: &str, place: Waypoint, delivery: &Delivery) -> Result<NamedPlace> {
        let context = self.context;
        let position = place.position.ok_or(InvalidRequest::WarpWithoutPosition)?;
        let mut warp = Warp::new(name, &place.world, (position, place.rotation).into(), &context.author);
        match place.server {
            // Only that server knows its worlds.
            Some(server) => warp.server = Some(server),
            None => warp.world = find_world(&place.world, &*context.atlas()?).map_err(InvalidRequest::WarpWorld)?,
        }
        if let Ok(replaced) = context.warps().get(name).await {
            spare_a_teleporter(&replaced, delivery)?;
        }
        // A stock server rewrites `warps.json` from memory, whichever storage holds the players.
        delivery.refuse_stock_server(context.folder())?;
        if delivery.dry_run {
            // A list in memory refuses the same names and places as the real one.
            Warps::new(None, None).set(&Warp { server: None, ..warp.clone() }).await?;
        } else {
            context.warps().set(&warp).await?;
        }
        Ok(NamedPlace::of_warp(warp))
    }

    /// Removes a warp, and tells where it led. That of a teleporter block needs the delivery's [`Consent`](crate::Consent).
    pub async fn remove_warp(self, name: &str, delivery: &Delivery) -> Result<NamedPlace> {
        let warps = self.context.warps();
        let warp = warps.get(name).await?;
        spare_a_teleporter(&warp, delivery)?;
        delivery.refuse_stock_server(self.context.folder())?;
        if !delivery.dry_run {
            warps.remove(name).await?;
        }
        Ok(NamedPlace::of_warp(warp))
    }
}

fn spare_a_teleporter(warp: &Warp, delivery: &Delivery) -> Result<()> {
    if delivery.dry_run || !warp.is_of_a_teleporter() {
        return Ok(());
    }
    let message = "a teleporter block made it, and others lead to it".to_owned();
    let affected = Affected { uuid: Uuid::nil(), name: Some(warp.name.clone()), server: None, message };
    delivery.consent.require("break a teleporter", vec![affected])
}
