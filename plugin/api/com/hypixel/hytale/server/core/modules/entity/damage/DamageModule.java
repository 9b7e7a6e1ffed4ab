package com.hypixel.hytale.server.core.modules.entity.damage;

import com.hypixel.hytale.component.SystemGroup;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;

public class DamageModule {
    public static native DamageModule get();
    public native SystemGroup<EntityStore> getInspectDamageGroup();
}
