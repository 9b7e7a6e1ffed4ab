package com.hypixel.hytale.server.core.universe.world;

import com.hypixel.hytale.server.core.universe.world.spawn.ISpawnProvider;
import java.util.UUID;

public record WorldConfig(
        UUID getUuid, boolean isSavingPlayers, boolean isDeleteOnRemove, ISpawnProvider getSpawnProvider) {
    public boolean isDeleteOnUniverseStart() {
        return false;
    }
}
