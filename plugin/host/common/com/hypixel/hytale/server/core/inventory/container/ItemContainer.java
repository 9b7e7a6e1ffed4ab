package com.hypixel.hytale.server.core.inventory.container;

import com.hypixel.hytale.codec.ExtraInfo;
import com.hypixel.hytale.server.core.inventory.ItemStack;
import com.hypixel.hytale.server.core.inventory.transaction.ItemStackSlotTransaction;
import java.util.Objects;
import org.bson.BsonDocument;
import standin.Connection;
import standin.Json;

/** The container at {@code path} in a player's components. */
public record ItemContainer(Connection player, String path) {
    /** Null if the player has none there. */
    public static ItemContainer at(Connection player, String path) {
        return Json.get(player.components, path + ".Capacity") == null ? null : new ItemContainer(player, path);
    }

    public short getCapacity() {
        return Short.parseShort(Json.get(player.components, path + ".Capacity"));
    }

    public ItemStack getItemStack(short slot) {
        String json = Json.get(player.components, pathOf(slot));
        return json == null ? null : ItemStack.CODEC.decode(BsonDocument.parse(json), new ExtraInfo());
    }

    public ItemStackSlotTransaction setItemStackForSlot(short slot, ItemStack stack, boolean filter) {
        player.world().requireThisThread();
        Json.set(player.components, pathOf(slot), ItemStack.isEmpty(stack) ? null : stack.json());
        player.changed = true;
        return new ItemStackSlotTransaction();
    }

    private String pathOf(short slot) {
        return path + ".Items." + Objects.checkIndex(slot, getCapacity());
    }
}
