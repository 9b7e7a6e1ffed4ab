package com.hypixel.hytale.server.core.entity.damage;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.time.Instant;

public record DamageDataComponent(Instant getLastDamageTime) implements Component<EntityStore> {
    public static ComponentType<EntityStore, DamageDataComponent> getComponentType() {
        return ComponentType.of(player -> new DamageDataComponent(player.lastDamage));
    }
}
