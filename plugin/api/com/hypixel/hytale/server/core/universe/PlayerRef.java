package com.hypixel.hytale.server.core.universe;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.component.Ref;
import com.hypixel.hytale.server.core.io.PacketHandler;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.UUID;

public class PlayerRef implements Component<EntityStore> {
    public static native ComponentType<EntityStore, PlayerRef> getComponentType();
    public native UUID getUuid();
    public native PacketHandler getPacketHandler();
    public native Ref<EntityStore> getReference();
    public native String getUsername();
    public native void referToServer(String host, int port, byte[] data);
}
