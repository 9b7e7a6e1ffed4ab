package com.hypixel.hytale.server.core.universe.world;

import com.hypixel.hytale.server.core.universe.world.spawn.ISpawnProvider;
import java.util.UUID;

public class WorldConfig {
    public native UUID getUuid();
    public native boolean isSavingPlayers();
    public native boolean isDeleteOnRemove();
    public native boolean isDeleteOnUniverseStart();
    public native ISpawnProvider getSpawnProvider();
}
