//! The `Wayhold_*` components belong to the gateway. The game only carries along what they were at the login.

use wayhold::document::DocumentError;
use wayhold::{ComponentRegistry, Document, Holder};

pub(super) fn is_own(component: &str) -> bool {
    component.starts_with("Wayhold_")
}

/// Gives `player` the own components of `source`, in place of those that they have.
pub(super) fn lay_over(player: &mut Document, source: &Document) {
    let own_of = |document: &Document| -> Document {
        let components = document.get_document("Components").into_iter().flat_map(Document::iter);
        components.filter(|(name, _)| is_own(name)).map(|(name, value)| (name.to_owned(), value.clone())).collect()
    };
    let carried = own_of(player);
    let wanted = own_of(source);
    // Most saves end here, and keep the game's own text.
    if carried == wanted {
        return;
    }
    let components = player.ensure_document("Components");
    for name in carried.keys().filter(|name| !wanted.contains_key(name)) {
        components.remove(name);
    }
    for (name, value) in wanted.iter() {
        components.insert(name, value.clone());
    }
}

/// Changes a stored player through their typed components.
pub(super) fn change_typed<T>(
    player: &mut Document,
    change: impl FnOnce(&mut Holder) -> T,
) -> Result<T, DocumentError> {
    let registry = ComponentRegistry::new();
    let mut holder = registry.deserialize(player.clone())?;
    let result = change(&mut holder);
    *player = registry.serialize(&holder)?;
    Ok(result)
}
