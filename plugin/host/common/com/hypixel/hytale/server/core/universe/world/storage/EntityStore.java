package com.hypixel.hytale.server.core.universe.world.storage;

import com.hypixel.hytale.component.ComponentRegistry;
import com.hypixel.hytale.server.core.universe.world.World;

public record EntityStore(World getWorld) {
    public static final ComponentRegistry<EntityStore> REGISTRY = new ComponentRegistry<>();
}
