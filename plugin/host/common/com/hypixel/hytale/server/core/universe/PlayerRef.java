package com.hypixel.hytale.server.core.universe;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.component.Ref;
import com.hypixel.hytale.component.Store;
import com.hypixel.hytale.server.core.Message;
import com.hypixel.hytale.server.core.command.system.CommandSender;
import com.hypixel.hytale.server.core.io.PacketHandler;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.HexFormat;
import java.util.UUID;
import standin.BasePlayerRef;
import standin.Connection;

public class PlayerRef extends BasePlayerRef implements Component<EntityStore>, CommandSender {
    private static final ComponentType<EntityStore, PlayerRef> TYPE = ComponentType.of(player -> player.ref);

    public final Connection connection;

    public PlayerRef(Connection connection) {
        this.connection = connection;
    }

    public static ComponentType<EntityStore, PlayerRef> getComponentType() {
        return TYPE;
    }

    @Override
    public UUID getUuid() {
        return connection.uuid;
    }

    public String getUsername() {
        return connection.name;
    }

    @Override
    public void sendMessage(Message message) {
        connection.told.add(message.text());
    }

    public void referToServer(String host, int port, byte[] data) {
        if (port < 1 || port > 65535 || data.length > 4096) {
            throw new IllegalArgumentException("not a valid referral");
        }
        connection.refer(host + " " + port + " " + HexFormat.of().formatHex(data));
    }

    public PacketHandler getPacketHandler() {
        return new PacketHandler(connection);
    }

    public Ref<EntityStore> getReference() {
        standin.World world = connection.world();
        return world == null ? null : new Ref<>(new Store<>(new EntityStore(world), world), connection);
    }
}
