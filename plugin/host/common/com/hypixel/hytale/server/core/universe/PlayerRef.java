package com.hypixel.hytale.server.core.universe;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.component.Ref;
import com.hypixel.hytale.component.Store;
import com.hypixel.hytale.server.core.io.PacketHandler;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.UUID;
import standin.Connection;

public class PlayerRef implements Component<EntityStore> {
    private static final ComponentType<EntityStore, PlayerRef> TYPE = new ComponentType<>();

    public final Connection connection;

    public PlayerRef(Connection connection) {
        this.connection = connection;
    }

    public static ComponentType<EntityStore, PlayerRef> getComponentType() {
        return TYPE;
    }

    public UUID getUuid() {
        return connection.uuid;
    }

    public PacketHandler getPacketHandler() {
        return new PacketHandler(connection);
    }

    public Ref<EntityStore> getReference() {
        World world = connection.world();
        return world == null ? null : new Ref<>(new Store<>(new EntityStore(world)));
    }
}
