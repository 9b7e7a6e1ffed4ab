package com.hypixel.hytale.server.core.modules.entity.teleport;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.math.vector.Transform;
import com.hypixel.hytale.server.core.universe.world.World;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import standin.Place;

/** A null world is the present one. */
public record Teleport(World world, Place place) implements Component<EntityStore> {
    public static ComponentType<EntityStore, Teleport> getComponentType() {
        return ComponentType.of(player -> null);
    }

    public static Teleport createForPlayer(World world, Transform transform) {
        return new Teleport(world, transform.place());
    }
}
