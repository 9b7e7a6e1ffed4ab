package com.hypixel.hytale.server.core.modules.entity.teleport;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;

public class PendingTeleport implements Component<EntityStore> {
    public static ComponentType<EntityStore, PendingTeleport> getComponentType() {
        return ComponentType.of(player -> player.owesAnswer() ? new PendingTeleport() : null);
    }
}
