//! The items that a server has: as its plugin has listed them, and as its assets define them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use wayhold::blocking;
use wayhold::servers::published_items;
use wayhold_world::Name;

use crate::assets::{Definitions, ItemInfo};
use crate::context::Context;
use crate::error::{InvalidRequest, OperatorError, Result};

/// How many ids are offered for one that is not known.
const MAX_SUGGESTIONS: usize = 3;

/// The items that a server has. [`Operator::items`](crate::Operator::items) gives it.
///
/// A stock server's plugin lists them, and that counts first. The rest come from the [assets](crate::Assets).
#[derive(Clone, Copy)]
pub struct Items<'a> {
    context: &'a Context,
}

/// What an item's id or name turned out to be.
pub(crate) enum Lookup {
    Found(ItemInfo),
    /// The server has no such item. These ids are near it.
    Absent(Vec<String>),
    /// Nothing says which items the server has.
    NoTable,
}

/// One server's items.
struct Table {
    listed: Vec<ItemInfo>,
    assets: Arc<Definitions>,
}

impl<'a> Items<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// Those whose id or name contains `search` in any letter case, in the order of their ids. Empty if nothing lists any.
    pub async fn list(self, search: &str) -> Result<Vec<ItemInfo>> {
        let table = self.table(None).await?;
        let mut items = blocking(move || table.all()).await;
        let search = Name::fold(search);
        items.retain(|item| Name::fold(&item.id).contains(&*search) || Name::fold(&item.name).contains(&*search));
        Ok(items)
    }

    /// An item's icon, as the assets have it: a PNG. `None` if they have none.
    pub async fn icon(self, id: &str) -> Result<Option<Vec<u8>>> {
        let assets = self.context.assets.clone();
        let owned_id = id.to_owned();
        let icon = blocking(move || assets.definitions().icon(&owned_id)).await;
        icon.map_err(OperatorError::io(Path::new(&format!("the icon of {id}"))))
    }

    /// The id of the item that has this id or English name, in any letter case. If nothing lists the items, it is `text`.
    ///
    /// Fails with near ids if the server has no such item.
    pub async fn id_of(self, text: &str) -> Result<String> {
        match self.look_up(text, None).await? {
            Lookup::Found(item) => Ok(item.id),
            Lookup::NoTable => Ok(text.to_owned()),
            Lookup::Absent(near) => Err(InvalidRequest::UnknownItem { item: text.to_owned(), near }.into()),
        }
    }

    /// Finds an item of `server` by its id or its name, in any letter case.
    pub(crate) async fn look_up(self, text: &str, server: Option<&str>) -> Result<Lookup> {
        let table = self.table(server).await?;
        let text = text.to_owned();
        Ok(blocking(move || table.look_up(&text)).await?)
    }

    async fn table(self, server: Option<&str>) -> Result<Table> {
        let listed = published_items(&self.context.storage, server).await?.into_iter().map(ItemInfo::from).collect();
        let assets = self.context.assets.clone();
        Ok(Table { listed, assets: blocking(move || assets.definitions()).await })
    }
}

impl Table {
    fn all(&self) -> Vec<ItemInfo> {
        let mut items: BTreeMap<_, _> =
            self.assets.items().iter().map(|item| (item.id.clone(), item.clone())).collect();
        for item in &self.listed {
            let icon = items.get(&item.id).is_some_and(|defined| defined.icon);
            items.insert(item.id.clone(), ItemInfo { icon, ..item.clone() });
        }
        items.into_values().collect()
    }

    fn look_up(&self, text: &str) -> Result<Lookup, InvalidRequest> {
        if let Some(item) = self.listed.iter().find(|item| item.id == text).cloned().or_else(|| self.assets.item(text))
        {
            return Ok(Lookup::Found(item));
        }
        let items = self.all();
        if let Some(item) = items.iter().find(|item| Name::same(&item.id, text)) {
            return Ok(Lookup::Found(item.clone()));
        }
        // A template is only there to be inherited from, and often has the name of an item that does.
        let is_named = |item: &&ItemInfo| Name::same(&item.name, text.trim()) && !item.id.starts_with("Template_");
        match items.iter().filter(is_named).collect::<Vec<_>>()[..] {
            [item] => Ok(Lookup::Found(item.clone())),
            [] if self.listed.is_empty() && !self.assets.has_game() => Ok(Lookup::NoTable),
            [] => Ok(Lookup::Absent(suggestions(text, &items))),
            ref several => {
                let ids = several.iter().map(|item| item.id.clone()).collect();
                Err(InvalidRequest::AmbiguousItem { name: text.to_owned(), ids })
            }
        }
    }
}

/// The ids of the items that `text` most likely means.
fn suggestions(text: &str, items: &[ItemInfo]) -> Vec<String> {
    // Below this, two names have little more in common than a family such as `Ingredient_`.
    const LEAST_LIKENESS: f64 = 0.7;
    let typed = words_of(text);
    let likeness = |known: &str| {
        let as_typed = strsim::normalized_damerau_levenshtein(&Name::fold(text), &Name::fold(known));
        let words = words_of(known);
        let is_part = !typed.is_empty() && typed.iter().all(|word| words.contains(word));
        let by_words = if is_part { LEAST_LIKENESS + 0.2 * typed.len() as f64 / words.len() as f64 } else { 0.0 };
        as_typed.max(by_words)
    };
    let mut near: Vec<_> = items.iter().map(|item| (likeness(&item.id).max(likeness(&item.name)), &item.id)).collect();
    near.retain(|(likeness, _)| *likeness >= LEAST_LIKENESS);
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    near.into_iter().take(MAX_SUGGESTIONS).map(|(_, id)| id.clone()).collect()
}

fn words_of(text: &str) -> Vec<String> {
    text.split(['_', ' ']).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
