package com.hypixel.hytale.server.core.modules.entity.damage;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;

public class DeathComponent implements Component<EntityStore> {
    public static ComponentType<EntityStore, DeathComponent> getComponentType() {
        return ComponentType.of(player -> player.dead ? new DeathComponent() : null);
    }
}
