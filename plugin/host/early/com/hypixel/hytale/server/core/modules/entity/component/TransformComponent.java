package com.hypixel.hytale.server.core.modules.entity.component;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.math.vector.Vector3d;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import standin.Place;

public record TransformComponent(Place place) implements Component<EntityStore> {
    public static ComponentType<EntityStore, TransformComponent> getComponentType() {
        return ComponentType.of(player -> new TransformComponent(player.place()));
    }

    public Vector3d getPosition() {
        return new Vector3d(place.x(), place.y(), place.z());
    }
}
