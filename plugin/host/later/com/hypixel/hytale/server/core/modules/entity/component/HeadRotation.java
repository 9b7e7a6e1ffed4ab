package com.hypixel.hytale.server.core.modules.entity.component;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.math.vector.Rotation3f;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import standin.Place;

public record HeadRotation(Place place) implements Component<EntityStore> {
    public static ComponentType<EntityStore, HeadRotation> getComponentType() {
        return ComponentType.of(player -> new HeadRotation(player.place()));
    }

    public Rotation3f getRotation() {
        return new Rotation3f(place.pitch(), place.yaw(), place.roll());
    }
}
