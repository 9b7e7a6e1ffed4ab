//! Asset packs with a few made-up definitions, laid out as the game's `Assets.zip` and mods' packs are.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::archive::{CompressionMethod, write_zip};

/// A pack's files, by their paths.
#[derive(Debug, Clone)]
pub struct Pack(BTreeMap<String, Vec<u8>>);

impl Pack {
    /// One that has only its manifest.
    pub fn named(name: &str) -> Self {
        let manifest = format!(r#"{{"Group": "Sample", "Name": "{name}", "IncludesAssetPack": true}}"#);
        Self(BTreeMap::new()).file("manifest.json", manifest)
    }

    /// Stands in for the game's own.
    pub fn game() -> Self {
        let names = "# Names\r\nitems.Ingredient_Bar_Iron.name = Iron Ingot\r\nitems.Weapon_Sword_Iron.name = Iron Sword\r\n\
            items.Potion_Health.name = Health \\\r\n  Potion\r\nitems.Food_Bread.name = \"Bread\"\r\n\
            items.Container_Bucket_Water.name = Water Bucket\r\n";
        let bucket = r#"{"MaxStack": 1, "State": {"Filled_Water": {"MaxDurability": 1,
            "TranslationProperties": {"Name": "server.items.Container_Bucket_Water.name"}}}}"#;
        let door = r#"{"BlockType": {"Material": "Solid", "State": {"Definitions": {"Open": {"Material": "Empty"}}}}}"#;
        Self::named("Game")
            .file("Server/Languages/en-US/server.lang", names)
            .file("Server/Item/Block/Migrations/11.json", r#"{"DirectMigrations": {"Old_Safe": "Metal_Safe"}}"#)
            .file("Common/Icons/ItemsGenerated/Ingot.png", icon([200, 200, 210]))
            .file("Common/Icons/ItemsGenerated/Sword.png", icon([150, 160, 190]))
            .item("Ingredient_Bar_Iron", r#"{"Icon": "Icons/ItemsGenerated/Ingot.png"}"#)
            .item(
                "Template_Weapon_Sword",
                r#"{"Weapon": {}, "MaxDurability": 80, "Icon": "Icons/ItemsGenerated/Sword.png"}"#,
            )
            .item("Weapon_Sword_Iron", r#"{"Parent": "Template_Weapon_Sword", "MaxDurability": 120}"#)
            .item("Potion_Health", r#"{"MaxStack": 5}"#)
            .item("Food_Bread", r#"{"MaxStack": 25}"#)
            .item("Container_Bucket", bucket)
            .item("Metal_Safe", r##"{"BlockType": {"Material": "Solid", "ParticleColor": "#102030"}}"##)
            .item("Metal_Safe_Door", door)
            .item("Rock_Illusion", r#"{"Parent": "Metal_Safe", "BlockType": {"Material": "Empty"}}"#)
            .item("Soil_Embers", r#"{"Parent": "Metal_Safe", "BlockType": {"Interactions": {"Collision": "Burn"}}}"#)
    }

    /// With this file too.
    #[must_use]
    pub fn file(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.0.insert(path.to_owned(), content.into());
        self
    }

    /// With an item's definition.
    #[must_use]
    pub fn item(self, id: &str, json: &str) -> Self {
        self.file(&format!("Server/Item/Items/Sample/{id}.json"), json)
    }

    /// Writes it as a zip, or as a jar.
    pub fn write_zip(self, path: impl AsRef<Path>) {
        write_zip(path.as_ref(), self.0, CompressionMethod::Deflated);
    }

    /// Writes it unpacked.
    pub fn write_folder(self, folder: impl AsRef<Path>) {
        for (name, bytes) in self.0 {
            let path = folder.as_ref().join(name);
            fs::create_dir_all(path.parent().expect("a file has a folder")).expect("a writable folder");
            fs::write(path, bytes).expect("a writable folder");
        }
    }
}

/// A PNG of one colour.
pub fn icon(colour: [u8; 3]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 16, 16);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().expect("a valid size");
    writer.write_image_data(&colour.repeat(16 * 16)).expect("all of the pixels");
    writer.finish().expect("a writable buffer");
    bytes
}
