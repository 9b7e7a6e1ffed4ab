package com.hypixel.hytale.server.core.entity.entities;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;

/** Its {@code saveConfig} and {@code isWaitingForClientReady} are called by reflection. */
public class Player implements Component<EntityStore> {
    public static native ComponentType<EntityStore, Player> getComponentType();
    public native Holder<EntityStore> toHolder();
}
