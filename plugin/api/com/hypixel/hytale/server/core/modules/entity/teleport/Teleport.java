package com.hypixel.hytale.server.core.modules.entity.teleport;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.math.vector.Transform;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;

public class Teleport implements Component<EntityStore> {
    public static native ComponentType<EntityStore, Teleport> getComponentType();
    public static native Teleport createForPlayer(World world, Transform place);
}
