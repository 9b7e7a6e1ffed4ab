//! Named places: the server's warps, and players' homes.

use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;
use wayhold_world::{Angle, Vector3d, Waypoint};

use crate::backups::is_zip;
use crate::{Delivery, Operator, OperatorError, Result};
use wayhold::change::{find_world, homes_of};
use wayhold::player::Position;
use wayhold::warps::{Warp, Warps};

/// A warp or a home.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NamedPlace {
    /// Look-ups ignore its case.
    pub name: String,
    /// The world's name.
    pub world: String,
    /// `None` is the world's spawn.
    pub position: Option<Position>,
    /// In degrees.
    pub yaw: Option<f32>,
    /// In degrees.
    pub pitch: Option<f32>,
    /// The server whose world it is, where several share players.
    pub server: Option<String>,
    /// Who made a warp.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creator: Option<String>,
    /// When.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub created: Option<Timestamp>,
}

fn position(point: Vector3d) -> Position {
    point.to_array().into()
}

impl From<Warp> for NamedPlace {
    fn from(Warp { name, server, world, position: point, angles, creator, created }: Warp) -> Self {
        let [pitch, yaw, _] = angles.map(|angle| angle.map(Angle::degrees));
        Self { name, world, position: Some(position(point)), yaw, pitch, server, creator: Some(creator), created }
    }
}

impl Operator {
    /// The player's named homes, oldest first. [`Change`](wayhold::change::Change) sets and removes them.
    pub async fn homes(&self, player: Uuid) -> Result<Vec<NamedPlace>> {
        let named = |(name, Waypoint { server, world, position: point, rotation, .. })| {
            let (yaw, pitch) = (Some(rotation.yaw.degrees()), Some(rotation.pitch.degrees()));
            NamedPlace { name, world, position: point.map(position), yaw, pitch, server, creator: None, created: None }
        };
        Ok(homes_of(&self.state(player, None).await?.document)?.into_iter().map(named).collect())
    }

    /// Every warp, newest first.
    pub async fn warps(&self) -> Result<Vec<NamedPlace>> {
        if self.folder().player_file().is_some_and(is_zip) {
            return Err(OperatorError::Invalid("only players are read from a backup, not warps".to_owned()));
        }
        Ok(self.warp_store().list().await?.into_iter().map(Into::into).collect())
    }

    /// Sets a warp, in place of any of that name. One at a place that names a server is shared by all servers.
    pub async fn set_warp(&self, name: &str, place: Waypoint, delivery: &Delivery) -> Result<NamedPlace> {
        let refused = |cause: &dyn ToString| OperatorError::Invalid(cause.to_string());
        let point = place.position.ok_or_else(|| refused(&"a warp needs a position"))?;
        let mut warp = Warp::new(name, &place.world, (point, place.rotation).into(), &self.author);
        match place.server {
            Some(server) => warp.server = Some(server),
            None => warp.world = find_world(&place.world, &*self.atlas()?).map_err(|error| refused(&error))?,
        }
        match self.may_write_warps(delivery)? {
            true => self.warp_store().set(&warp).await?,
            false => Warps::new(None, None).set(&Warp { server: None, ..warp.clone() }).await?,
        }
        Ok(warp.into())
    }

    /// Removes a warp, and tells where it led.
    pub async fn remove_warp(&self, name: &str, delivery: &Delivery) -> Result<NamedPlace> {
        let warp = self.warp_store().get(name).await?;
        if self.may_write_warps(delivery)? {
            self.warp_store().remove(name).await?;
        }
        Ok(warp.into())
    }

    /// A stock server rewrites `warps.json` from memory, whichever storage holds the players.
    fn may_write_warps(&self, delivery: &Delivery) -> Result<bool> {
        delivery.guard_server(self.folder())?;
        Ok(!delivery.dry_run)
    }

    pub(crate) fn warp_store(&self) -> Warps {
        Warps::new(Some(self.folder()), Some(self.storage.clone()))
    }
}
