//! The three things that storage knows about a player's document.

use wayhold_document::{Document, Value};

/// A head is rewritten with every save, so a name that a mod has made huge is cut to this many bytes in lists.
const MAX_TEXT_BYTES: usize = 1024;

/// The component in which [`Summary::note_account`] keeps a name.
const ACCOUNT: &str = "Wayhold_Account";

/// What a list shows of a document.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// See [`name_in`](Self::name_in). A name that storage has seen stays while a mod decorates it. Two players can share one.
    pub name: Option<String>,
    /// The name of the player's world.
    pub world: Option<String>,
    /// X, Y and Z, as stored: they need not be finite.
    pub position: Option<[f64; 3]>,
}

impl Summary {
    /// Looks these three things up in a player's document.
    pub fn of(player: &Document) -> Self {
        let cut = |text: &str| text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned();
        Self {
            name: Self::name_in(player).map(cut),
            world: Self::world_in(player).map(cut),
            position: Self::position_in(player),
        }
    }

    /// The name above the player's head, unless the document shows that a mod has made that of another.
    pub fn name_in(player: &Document) -> Option<&str> {
        let text = |path| component(player, path)?.as_str();
        let displayed = || text(&["DisplayName", "DisplayName", "RawText"]);
        let Some(shown) = Self::nameplate_in(player) else { return displayed() };
        // An account can be renamed, so the name from a login counts only while the nameplate bears it out.
        if let Some(told) = text(&[ACCOUNT, "Name"])
            && (text(&[ACCOUNT, "ShownAs"]) == Some(shown) || decorates(shown, told))
        {
            return Some(told);
        }
        if is_account_name(shown) {
            return Some(shown);
        }
        Some(displayed().filter(|displayed| decorates(shown, displayed)).unwrap_or(shown))
    }

    /// The text above the player's head, which mods can change.
    pub fn nameplate_in(player: &Document) -> Option<&str> {
        component(player, &["Nameplate", "Text"])?.as_str()
    }

    /// Notes in `player` the name that they logged in with, if their nameplate shows another text.
    #[doc(hidden)]
    pub fn note_account(player: &mut Document, name: &str, shown_as: &str) {
        if name != shown_as {
            let account = Document::new().with("Version", 1).with("Name", name).with("ShownAs", shown_as);
            if component(player, &[ACCOUNT]).and_then(Value::as_document) != Some(&account) {
                player.ensure_document("Components").insert(ACCOUNT, account);
            }
        } else if component(player, &[ACCOUNT]).is_some() {
            player.ensure_document("Components").remove(ACCOUNT);
        }
    }

    /// Keeps the name of the `earlier` state, if this one's only decorates or hides it.
    pub(crate) fn following(mut self, earlier: &Self) -> Self {
        if let (Some(shown), Some(known)) = (&self.name, &earlier.name)
            && (decorates(shown, known) || shown.trim().is_empty())
        {
            self.name = Some(known.clone());
        }
        self
    }

    /// The name of the player's world.
    pub fn world_in(player: &Document) -> Option<&str> {
        component(player, &["Player", "PlayerData", "World"])?.as_str()
    }

    /// The UUID that the document claims.
    #[cfg(feature = "sqlite")]
    pub(crate) fn uuid_in(player: &Document) -> Option<uuid::Uuid> {
        [["UUID", "UUID"], ["Player", "UUID"]].iter().find_map(|path| component(player, path)?.as_uuid())
    }

    /// The player's position. A coordinate that is missing, or is no number, is NaN.
    pub fn position_in(player: &Document) -> Option<[f64; 3]> {
        let point = component(player, &["Transform", "Position"])?.as_document()?;
        Some(["X", "Y", "Z"].map(|axis| point.get(axis).and_then(Value::as_f64).unwrap_or(f64::NAN)))
    }
}

/// As the game's accounts have them.
fn is_account_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Such as `Lv. 12 Ada` for `Ada`.
fn decorates(shown: &str, name: &str) -> bool {
    !is_account_name(shown) && is_account_name(name) && shown.contains(name)
}

fn component<'a>(player: &'a Document, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(player.get("Components")?, |value, key| value.get(key))
}
