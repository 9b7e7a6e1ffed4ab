package com.hypixel.hytale.server.core.entity.entities;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.concurrent.CompletableFuture;
import standin.Connection;
import standin.Server;

public record Player(Connection connection) implements Component<EntityStore> {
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
    public CompletableFuture<?> saveConfig(World world, Holder<EntityStore> holder, boolean required) {
        return Server.save(connection.uuid, holder);
    }
}
