package com.hypixel.hytale.server.core.entity.entities;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.Message;
import com.hypixel.hytale.server.core.command.system.CommandSender;
import com.hypixel.hytale.server.core.inventory.Inventory;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import standin.Connection;
import standin.Server;

public record Player(Connection connection) implements Component<EntityStore>, CommandSender {
    public static ComponentType<EntityStore, Player> getComponentType() {
        return ComponentType.of(Player::new);
    }

    public boolean isWaitingForClientReady() {
        return !connection.ready;
    }

    public Holder<EntityStore> toHolder() {
        connection.world().requireThisThread();
        return connection.holder();
    }

    /** It does not ask whether the world saves players. */
    public CompletableFuture<?> saveConfig(World world, Holder<EntityStore> holder) {
        return Server.save(connection.uuid, holder);
    }

    public Inventory getInventory() {
        return new Inventory(connection);
    }

    @Override
    public UUID getUuid() {
        return connection.uuid;
    }

    @Override
    public void sendMessage(Message message) {
        connection.told.add(message.text());
    }
}
