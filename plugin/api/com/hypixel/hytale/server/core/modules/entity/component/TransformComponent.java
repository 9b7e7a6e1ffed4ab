package com.hypixel.hytale.server.core.modules.entity.component;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;

/** What its {@code getPosition} returns differs between builds, so that is called by reflection. */
public class TransformComponent implements Component<EntityStore> {
    public static native ComponentType<EntityStore, TransformComponent> getComponentType();
}
