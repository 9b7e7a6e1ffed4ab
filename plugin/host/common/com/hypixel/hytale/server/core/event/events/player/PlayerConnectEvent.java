package com.hypixel.hytale.server.core.event.events.player;

import com.hypixel.hytale.component.Holder;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;

public class PlayerConnectEvent extends PlayerRefEvent {
    public Holder<EntityStore> holder;

    public Holder<EntityStore> getHolder() {
        return holder;
    }
}
