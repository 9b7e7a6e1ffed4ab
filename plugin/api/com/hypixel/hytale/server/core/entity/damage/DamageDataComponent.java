package com.hypixel.hytale.server.core.entity.damage;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.time.Instant;

public class DamageDataComponent implements Component<EntityStore> {
    public static native ComponentType<EntityStore, DamageDataComponent> getComponentType();
    public native Instant getLastDamageTime();
}
