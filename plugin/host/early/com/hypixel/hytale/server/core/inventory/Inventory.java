package com.hypixel.hytale.server.core.inventory;

import com.hypixel.hytale.server.core.inventory.container.ItemContainer;
import standin.Connection;

/** All containers in one place, as before they became components. */
public record Inventory(Connection player) {
    public ItemContainer getHotbar() {
        return ItemContainer.at(player, "Player.Inventory.HotBar");
    }

    public ItemContainer getStorage() {
        return ItemContainer.at(player, "Player.Inventory.Storage");
    }

    public ItemContainer getArmor() {
        return ItemContainer.at(player, "Player.Inventory.Armor");
    }

    public ItemContainer getUtility() {
        return ItemContainer.at(player, "Player.Inventory.Utility");
    }

    public ItemContainer getBackpack() {
        return ItemContainer.at(player, "Player.Inventory.Backpack");
    }

    public ItemContainer getTools() {
        return ItemContainer.at(player, "Player.Inventory.Tool");
    }
}
