package com.hypixel.hytale.server.core.inventory;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.server.core.inventory.container.ItemContainer;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;

public record InventoryComponent(ItemContainer getInventory) implements Component<EntityStore> {
    public static ComponentType<EntityStore, InventoryComponent> typeOf(String id) {
        return ComponentType.of(player -> new InventoryComponent(ItemContainer.at(player, id + ".Inventory")));
    }
}
