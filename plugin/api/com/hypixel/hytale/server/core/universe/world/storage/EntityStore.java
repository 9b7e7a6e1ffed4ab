package com.hypixel.hytale.server.core.universe.world.storage;

import com.hypixel.hytale.component.ComponentRegistry;
import com.hypixel.hytale.server.core.universe.world.World;

public class EntityStore {
    public static final ComponentRegistry<EntityStore> REGISTRY = new ComponentRegistry<>();

    public native World getWorld();
}
