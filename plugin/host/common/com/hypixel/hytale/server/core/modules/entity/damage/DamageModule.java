package com.hypixel.hytale.server.core.modules.entity.damage;

import com.hypixel.hytale.component.SystemGroup;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;

public class DamageModule {
    public static DamageModule get() {
        return new DamageModule();
    }

    public SystemGroup<EntityStore> getInspectDamageGroup() {
        return new SystemGroup<>();
    }
}
